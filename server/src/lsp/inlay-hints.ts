import type { InlayHint, Range } from 'vscode-languageserver';
import type { LineBlame } from '../analysis';
import type { View } from './open-document';
import { describeOwner, labelsOf } from './owners';
import { shortened } from './text';

const LONGEST_LABEL = 80;

/** Each line's owners, in order. A line that feeds several objects has the owners of them all. */
export function blameOf({ file, report }: View): LineBlame[] {
  const lines = new Map<number, LineBlame['owners']>();
  for (const { line, owners } of report.objects.flatMap((object) => object.blame(file))) {
    const known = lines.get(line) ?? [];
    const added = owners.filter((owner) => !known.some((other) => describeOwner(other) === describeOwner(owner)));
    lines.set(line, [...known, ...added]);
  }
  return [...lines].map(([line, owners]) => ({ line, owners })).sort((a, b) => a.line - b.line);
}

/** Blame for editors that do not draw it themselves. They do not say where the cursor is, so every line gets it. */
export function inlayHints(view: View, { start, end }: Range): InlayHint[] {
  if (!view.configured.blame) return [];
  return blameOf(view)
    .filter(({ line }) => line >= start.line && line <= end.line)
    .map(({ line, owners }) => {
      const text = view.text.getText({ start: { line, character: 0 }, end: { line: line + 1, character: 0 } });
      return {
        position: { line, character: text.replace(/[\r\n]+$/, '').length },
        label: shortened(labelsOf(owners), LONGEST_LABEL),
        tooltip: owners.map(describeOwner).join('\n') || undefined,
        paddingLeft: true,
      };
    });
}
