import { lineEnd, lineStart } from './lines';
import { PastLimit, BadSyntax } from './tree';

const TEMPLATE =
  'This is a template ({{ … }}), which kubectl cannot read. Check its chart with --chart, or render it first.';
const JSON_COMMENT = 'kubectl does not accept a // or /* comment, and JSON has none. Remove it.';
const LONE_CR =
  'The lines of this file end in CR alone, so kubectl would refuse it or silently drop all but its first document. Save it with LF or CRLF line ends.';
const COMMENTED_STREAM =
  'After a comment kubectl reads JSON as YAML, and would silently drop this object. Remove the comment, or put "---" between the objects.';

/** What often breaks a file, and the parser would report only as a symptom. */
const CAUSES: [RegExp, string][] = [
  [/^[ -]*(?:[\w./-]+: +)?\{\{/m, TEMPLATE],
  [/\0/, 'This file is binary, or UTF-16 with no byte order mark. Save it as UTF-8.'],
  [/^\/[/*]/m, JSON_COMMENT],
  [/^```/m, 'This is a Markdown code fence, not YAML. Remove the line.'],
  [/^<{7} /m, 'This is a merge conflict marker. Resolve the conflict.'],
  [
    /^ *(?:[\w./-]+:|-)?\xa0/m,
    'This line holds a non-breaking space, as text copied from a page can. Use a plain space.',
  ],
];

/** A better explanation for text that cannot be read, if there is one. */
export function likelyCause(text: string, error: BadSyntax): BadSyntax {
  if (error instanceof PastLimit) return error;
  const start = lineStart(text, error.offset);
  if (text.slice(start, lineEnd(text, start)).includes('{{')) return new BadSyntax(TEMPLATE, error.offset);
  const comment = text.slice(start, lineEnd(text, start)).search(/(?<!\S)\/[/*]/);
  if (comment >= 0 && /^\s*[{/]/.test(text)) return new BadSyntax(JSON_COMMENT, start + comment);
  if (/\r---|^\ufeff?---[ \t]*\r(?!\n)/.test(text)) return new BadSyntax(LONE_CR, error.offset);
  const isSecondObject = text[error.offset] === '{' && text.slice(0, error.offset).trimEnd().endsWith('}');
  if (isSecondObject && /^\s*#/.test(text)) return new BadSyntax(COMMENTED_STREAM, error.offset);
  for (const [pattern, message] of CAUSES) {
    const found = pattern.exec(text);
    // Indented text further up was read without trouble, so it is inside a block scalar.
    if (found && (found.index >= start || !found[0].startsWith(' '))) return new BadSyntax(message, found.index);
  }
  return error;
}
