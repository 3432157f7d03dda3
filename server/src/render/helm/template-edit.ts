import type { Position, TextEdit } from '../../manifest/manifest';
import type { TemplateLine, TemplateMap } from './template-map';

/** A run of whole lines of output, and what is to stand there instead. */
interface Hunk {
  first: number;
  before: string[];
  after: string[];
}

/**
 * Carries an edit of Helm's output over to the template lines that printed it. Only rendering again can prove it.
 * New lines go `below` that line of output, if one is given.
 */
export function toTemplate(edit: TextEdit, output: string, map: TemplateMap, below?: number): TextEdit | undefined {
  const { first, before, after } = hunkOf(edit, output);
  if (before.length === 0) return insertion(below === undefined ? first : below + 1, after, map);
  const [top, bottom] = [map.templateLine(first), map.place(first + before.length - 1)];
  if (!top || top.file !== bottom?.file || bottom.range.start.line < top.line) return undefined;
  const [printed = ''] = before;
  const moved = (line = ''): string => reindent(line, printed, top.text);
  if (before.length === 1 && after.length === 1) return withinLine(top, moved(printed), moved(after[0]));
  const written = before.map((_, i) => map.templateLine(first + i));
  if (after.length > 0 && written.some((line) => line?.text.includes('{{') ?? true)) return undefined;
  const range = { start: { line: top.line, character: 0 }, end: { line: bottom.range.start.line + 1, character: 0 } };
  return { file: top.file, range, newText: after.map((line) => moved(line) + top.lineEnd).join('') };
}

function hunkOf({ range: { start, end }, newText }: TextEdit, output: string): Hunk {
  const before = output.split(/\r?\n/).slice(start.line, end.line + 1);
  const text = (before[0] ?? '').slice(0, start.character) + newText + (before.at(-1) ?? '').slice(end.character);
  const after = text.split(/\r?\n/);
  let first = start.line;
  while (before.length > 0 && before.at(-1) === after.at(-1)) for (const lines of [before, after]) lines.pop();
  for (; before.length > 0 && before[0] === after[0]; first++) for (const lines of [before, after]) lines.shift();
  return { first, before, after };
}

function insertion(line: number, lines: string[], map: TemplateMap): TextEdit | undefined {
  const [above, below] = [map.templateLine(line - 1), map.templateLine(line)];
  const anchor = above && !above.named ? above : below;
  if (!anchor || anchor.named) return undefined;
  const { file, lineEnd, text } = anchor;
  const position = { line: anchor.line, character: anchor === above ? text.length : 0 };
  const newText = lines.map((added) => (anchor === above ? lineEnd + added : added + lineEnd)).join('');
  return { file, range: { start: position, end: position }, newText };
}

/** Actions stay if the change lies before or after all of them. Otherwise there is no edit: a value would lose its effect. */
function withinLine({ file, line, text }: TemplateLine, before: string, after: string): TextEdit | undefined {
  const head = sharedStart(before, after);
  const tail = sharedStart(reversed(before.slice(head)), reversed(after.slice(head)));
  const at = (character: number): Position => ({ line, character });
  const replace = (from: number, to: number, newText: string): TextEdit => ({
    file,
    range: { start: at(from), end: at(to) },
    newText,
  });
  const changed = after.slice(head, after.length - tail);
  const [start, shift] = [before.slice(0, before.length - tail), text.length - before.length];
  if (text.startsWith(start)) return replace(head, start.length, changed);
  if (text.endsWith(before.slice(head))) return replace(head + shift, start.length + shift, changed);
  const kept = sharedStart(text, after);
  return text.includes('{{', kept - 1) ? undefined : replace(kept, text.length, after.slice(kept));
}

/** A named template's lines are indented by whoever includes them. */
function reindent(line: string, printed: string, written: string): string {
  return ' '.repeat(Math.max(0, line.search(/\S/) - printed.search(/\S/) + written.search(/\S/))) + line.trimStart();
}

function sharedStart(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

function reversed(text: string): string {
  return text.split('').reverse().join('');
}
