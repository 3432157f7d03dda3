import type { CodeLens } from 'vscode-languageserver';
import { SERVER_COMMANDS } from './commands';
import { rangeIn } from './diagnostics';
import { identified, titleOf } from './objects';
import type { View } from './open-document';
import type { ClientCommand } from './protocol';
import { oneLine } from './text';

/** One for each object: its outcome, which opens the preview. */
export function codeLenses({ file, text, report, configured }: View, extras: boolean): CodeLens[] {
  if (!configured.codeLens) return [];
  const command = extras ? 'applylens.previewApply' : SERVER_COMMANDS.showPreview;
  return identified(report.objects).map(({ id, object }) => {
    const range = rangeIn(object.locations, file);
    // A line of a values file or a base does not say which object is meant.
    const name = object.renderedFrom || object.locations.length === 0 ? titleOf(object) : 'Apply';
    const args: ClientCommand['applylens.previewApply'] = [text.uri, range.start, id];
    return { range, command: { title: `${name} · ${oneLine(object.summary)}`, command, arguments: args } };
  });
}
