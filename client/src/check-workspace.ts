import { commands, window, workspace } from 'vscode';
import type { Requests } from '../../server/src/lsp/protocol';
import { counted } from './plain-text';
import { withProgress } from './progress';
import type { Server } from './server';

type Totals = Requests['applylens/checkWorkspace'][1];

/** Puts the findings of every manifest in the Problems panel. */
export async function checkWorkspace(server: Server): Promise<void> {
  if (!workspace.workspaceFolders?.length) return void window.showInformationMessage('Open a folder to check first.');
  const totals = await withProgress(server, 'Checking manifests', (workDoneToken, cancel) =>
    server.request('applylens/checkWorkspace', { workDoneToken }, cancel),
  );
  if (!totals) return;
  if (totals.findings + totals.notChecked > 0) await commands.executeCommand('workbench.panel.markers.view.focus');
  void (totals.notChecked > 0 ? window.showWarningMessage : window.showInformationMessage)(summary(totals));
}

function summary({ objects, findings, notChecked }: Totals): string {
  if (objects + findings + notChecked === 0) return 'This workspace has no Kubernetes objects.';
  const gaps = notChecked > 0 ? `, ${notChecked} not checked` : '';
  return `${counted(objects, 'object')}: ${counted(findings, 'finding')}${gaps}.`;
}
