import type { CodeLens } from 'vscode-languageserver';
import { briefly } from '../analysis';
import { SERVER_COMMANDS } from './commands';
import { rangeIn } from './diagnostics';
import { identified, titleOf } from './objects';
import type { View } from './open-document';
import type { ClientCommand } from './protocol';
import { oneLine, shortened } from './text';

const LONGEST_CAUSE = 70;

/** One for each object: its outcome, which opens the preview. A second one says what is not verified. */
export function codeLenses({ file, text, report, configured }: View, extras: boolean): CodeLens[] {
  if (!configured.codeLens) return [];
  const command = extras ? 'applylens.previewApply' : SERVER_COMMANDS.showPreview;
  const confirm = extras ? 'applylens.confirmWithServer' : SERVER_COMMANDS.showConfirmation;
  return identified(report.objects).flatMap(({ id, object }) => {
    const range = rangeIn(object.locations, file);
    // A line of a values file or a base does not say which object is meant.
    const name = object.renderedFrom || object.locations.length === 0 ? titleOf(object) : 'Apply';
    const args: ClientCommand['applylens.previewApply'] = [text.uri, range.start, id];
    const outcome = { range, command: { title: `${name} · ${oneLine(object.summary)}`, command, arguments: args } };
    if (object.unverified.length === 0) return [outcome];
    const title = `Not verified: ${shortened(oneLine(briefly(object.unverified)), LONGEST_CAUSE)}`;
    // A snapshot has no server to ask, so there the preview says more.
    const asking = { title: `${title} · Confirm With Server`, command: confirm, arguments: [text.uri] };
    return [outcome, { range, command: object.recordedAt ? { ...outcome.command, title } : asking }];
  });
}
