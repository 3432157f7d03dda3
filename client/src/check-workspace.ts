import { commands, ProgressLocation, window, workspace } from 'vscode';
import type { Requests } from '../../server/src/lsp/protocol';
import { counted, inNotification } from './plain-text';
import type { Server } from './server';

type Totals = Requests['applylens/checkWorkspace'][1];

/** Puts the findings of every manifest in the Problems panel. */
export async function checkWorkspace(server: Server): Promise<void> {
  if (!workspace.workspaceFolders?.length) return void window.showInformationMessage('Open a folder to check first.');
  const totals = await checkWithProgress(server);
  if (!totals) return;
  if (totals.findings + totals.notChecked > 0) await commands.executeCommand('workbench.panel.markers.view.focus');
  void (totals.notChecked > 0 ? window.showWarningMessage : window.showInformationMessage)(summary(totals));
}

/** Undefined if the user cancels. */
async function checkWithProgress(server: Server): Promise<Totals | undefined> {
  const options = { location: ProgressLocation.Notification, title: 'Checking manifests', cancellable: true };
  return window.withProgress(options, async (bar, cancel) => {
    let shown = 0;
    const { token, listener } = server.progress(({ message = '', percentage = shown }) => {
      bar.report({ message: inNotification(message), increment: percentage - shown });
      shown = percentage;
    });
    try {
      const totals = await server.request('applylens/checkWorkspace', { workDoneToken: token }, cancel);
      return cancel.isCancellationRequested ? undefined : totals;
    } catch (error) {
      if (cancel.isCancellationRequested) return undefined;
      throw error;
    } finally {
      listener.dispose();
    }
  });
}

function summary({ objects, findings, notChecked }: Totals): string {
  if (objects + findings + notChecked === 0) return 'This workspace has no Kubernetes objects.';
  const gaps = notChecked > 0 ? `, ${notChecked} not checked` : '';
  return `${counted(objects, 'object')}: ${counted(findings, 'finding')}${gaps}.`;
}
