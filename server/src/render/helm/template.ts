import { remembering, rememberingFor } from '../../engine/remembering';

/** A stretch of a Go template: text, or one `{{ }}` action. */
export interface TemplatePiece {
  kind: 'text' | 'print' | 'assign' | 'open' | 'else' | 'end' | 'silent';
  start: number;
  end: number;
  /** What stands between an action's braces and trim marks. Empty for text and comments. */
  code: string;
  /** The actions that open the blocks around it, outermost first. A block's `else` and `end` lie inside it. */
  blocks: readonly TemplatePiece[];
}

const LITERAL = /"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)*'/g;
const KINDS: [RegExp, TemplatePiece['kind']][] = [
  [/^(if|with|range|define|block)\b/, 'open'],
  [/^else\b/, 'else'],
  [/^end\b/, 'end'],
  [/^(break|continue)$|^$/, 'silent'],
  [/^\$\w*\s*:?=/, 'assign'],
];

/** It accepts any text: an action that never closes runs to the end. Many releases share one chart's pieces. */
export const piecesOf = remembering((template): readonly TemplatePiece[] => {
  const pieces: TemplatePiece[] = [];
  let blocks: readonly TemplatePiece[] = [];
  for (let done = 0; done < template.length;) {
    const start = indexOrEnd(template, '{{', done);
    if (start > done) pieces.push({ kind: 'text', start: done, end: start, code: '', blocks });
    if (start === template.length) break;
    const { end, code } = readAction(template, start);
    const piece = { kind: KINDS.find(([pattern]) => pattern.test(code))?.[1] ?? 'print', start, end, code, blocks };
    pieces.push(piece);
    if (piece.kind === 'open') blocks = [...blocks, piece];
    if (piece.kind === 'end') blocks = blocks.slice(0, -1);
    done = end;
  }
  return pieces;
});

function readAction(template: string, start: number): { end: number; code: string } {
  const isComment = /^\{\{(-\s)?\/\*/.test(template.slice(start, start + 6));
  const tokens = new RegExp(`${LITERAL.source}|\\}\\}`, 'g');
  tokens.lastIndex = isComment ? indexOrEnd(template, '*/', start) : start + 2;
  let token = tokens.exec(template);
  while (token && token[0] !== '}}') token = tokens.exec(template);
  const end = token ? tokens.lastIndex : template.length;
  const code = template.slice(start, end).replace(/^\{\{(-\s)?|(\s-)?\}\}$/g, '');
  return { end, code: isComment ? '' : code.trim() };
}

function indexOrEnd(text: string, wanted: string, from: number): number {
  const index = text.indexOf(wanted, from);
  return index < 0 ? text.length : index;
}

/** The name of the named template that a piece lies in. */
export function definedIn({ blocks }: TemplatePiece): string | undefined {
  const definition = blocks.find(({ code }) => /^(define|block)\b/.test(code));
  return definition && (literalsOf(definition)[0] ?? '');
}

export function literalsOf({ code }: TemplatePiece): string[] {
  return (code.match(LITERAL) ?? []).map((literal) => literal.slice(1, -1));
}

/** An action's code with its strings emptied, so that words in them are not taken for code. */
export const bareCode = rememberingFor(({ code }: TemplatePiece) => code.replace(LITERAL, '""'));

/** Where each line of a text piece has its first character that is not blank. */
export function textStarts(template: string, { start, end }: TemplatePiece): number[] {
  return [...template.slice(start, end).matchAll(/\S[^\n]*/g)].map(({ index }) => start + index);
}

/** What stands before an offset on its line. */
export function lineBefore(template: string, offset: number): string {
  return offset === 0 ? '' : template.slice(template.lastIndexOf('\n', offset - 1) + 1, offset);
}

/** The paths below `.Values` that an action names, also through the dot of an enclosing `with`. */
export const valuesReadBy = rememberingFor((piece: TemplatePiece): string[][] => {
  const chains = [...bareCode(piece).matchAll(/(?<![\w)$.])(\$\w*)?((?:\.\w+)+|\.)/g)];
  return chains.flatMap(([, variable, chain = '']) => {
    const steps = chain.split('.').filter(Boolean);
    if (steps[0] === 'Values') return [steps.slice(1)];
    const opener = piece.blocks.findLast(({ code }) => !/^if\b/.test(code));
    if (variable || !opener || !/^with\b/.test(opener.code)) return [];
    return valuesReadBy(opener).map((base) => [...base, ...steps]);
  });
});

/** Whether an action prints every value that it names, and does not choose among them or hand them on. */
export function printsItsValues(piece: TemplatePiece): boolean {
  const functions = bareCode(piece).match(/(?<![\w.$])[a-z]\w*/gi) ?? [];
  return functions.every((name) => /^(printf?|s?quote|toString|trunc|trim\w*|lower)$/.test(name));
}
