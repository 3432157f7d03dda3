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
  const lenses = identified(report.objects).map((one) => ({ ...one, range: rangeIn(one.object.locations, file) }));
  const onLine = new Map<number, number>();
  for (const { range } of lenses) onLine.set(range.start.line, (onLine.get(range.start.line) ?? 0) + 1);
  return lenses.map(({ id, object, range }) => {
    // In a values file, a line does not say which object is meant.
    const name = onLine.get(range.start.line) === 1 && object.locations.length > 0 ? 'Apply' : titleOf(object);
    const args: ClientCommand['applylens.previewApply'] = [text.uri, range.start, id];
    return { range, command: { title: `${name}: ${oneLine(object.summary)}`, command, arguments: args } };
  });
}
