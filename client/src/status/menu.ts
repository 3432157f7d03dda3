import { commands, type QuickPickItem, QuickPickItemKind, window, workspace } from 'vscode';
import type { DocumentState, ObjectParams } from '../../../server/src/lsp/protocol';
import type { Documents } from '../documents';
import { inLabel, withoutCodeMarks } from '../plain-text';
import { objectAt } from './status';

type Entry = QuickPickItem & { command?: string };

const SEPARATOR: Entry = { label: '', kind: QuickPickItemKind.Separator };
const VIEWS: Entry[] = [
  { label: '$(diff) Preview Apply', command: 'applylens.previewApply' },
  { label: '$(organization) Show Ownership', command: 'applylens.showOwnership' },
  { label: '$(list-selection) Toggle File Blame', command: 'applylens.toggleBlame' },
];
const UPKEEP: Entry[] = [
  { label: '$(output) Show Log', command: 'applylens.showLog' },
  { label: '$(debug-restart) Restart', command: 'applylens.restart' },
];

/** What a click on the status bar opens. */
export async function showMenu(documents: Documents): Promise<void> {
  const at = documents.current();
  const state = documents.state(at?.uri);
  const entries = at && state ? [...choices(state, at), SEPARATOR, ...VIEWS, SEPARATOR, ...UPKEEP] : UPKEEP;
  const placeHolder = state?.notChecked && withoutCodeMarks(state.notChecked.message);
  const picked = await window.showQuickPick(entries, { title: 'Apply Lens', placeHolder });
  if (picked?.command) await commands.executeCommand(picked.command);
}

function choices(state: DocumentState, at: ObjectParams): Entry[] {
  if (!workspace.isTrusted) return [{ label: '$(shield) Manage Workspace Trust', command: 'workbench.trust.manage' }];
  const object = objectAt(state, at);
  const applier = object?.applier && `${object.applier}${object.inferred ? ' (inferred)' : ''}`;
  const overlay = object?.renderedFrom && workspace.asRelativePath(object.renderedFrom);
  const [doubt] = object?.recordedAt ? [] : (object?.unverified ?? []);
  return [
    ...(doubt ? [choice('$(verified) Confirm With Server', 'confirmWithServer', doubt)] : []),
    ...(state.unresolvedChart ? [choice('$(package) Select Release…', 'selectRelease')] : []),
    choice('$(server) Select Context…', 'selectContext', object?.context),
    choice('$(rocket) Select Applier…', 'selectApplier', applier),
    ...(state.overlays.length > 1 ? [choice('$(layers) Select Overlay…', 'selectOverlay', overlay)] : []),
  ];
}

function choice(label: string, name: string, current = ''): Entry {
  return { label, description: inLabel(current), command: `applylens.${name}` };
}
