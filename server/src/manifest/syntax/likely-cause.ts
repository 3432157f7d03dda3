import { lineEnd, lineStart } from './lines';
import { Unreadable } from './tree';

const TEMPLATE =
  'This is a template ({{ … }}), which kubectl cannot read. Check its chart with --chart, or render it first.';

/** What often breaks a file, and the parser would report only as a symptom. */
const CAUSES: [RegExp, string][] = [
  [/^[ -]*(?:[\w./-]+: +)?\{\{/m, TEMPLATE],
  [/^```/m, 'This is a Markdown code fence, not YAML. Remove the line.'],
  [/^<{7} /m, 'This is a merge conflict marker. Resolve the conflict.'],
  [
    /^ *(?:[\w./-]+:|-)?\xa0/m,
    'This line holds a non-breaking space, as text copied from a page can. Use a plain space.',
  ],
];

/** A better explanation for text that cannot be read, if there is one. */
export function likelyCause(text: string, error: Unreadable): Unreadable {
  if (error.message.includes('limit')) return error;
  const start = lineStart(text, error.offset);
  if (text.slice(start, lineEnd(text, start)).includes('{{')) return new Unreadable(TEMPLATE, error.offset);
  for (const [pattern, message] of CAUSES) {
    const found = pattern.exec(text);
    // Indented text further up was read without trouble, so it is inside a block scalar.
    if (found && (found.index >= start || !found[0].startsWith(' '))) return new Unreadable(message, found.index);
  }
  return error;
}
