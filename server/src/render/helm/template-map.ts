import type { Location, Position } from '../../manifest/manifest';
import { lineAt, lineOf } from '../problem';
import type { LineMap, Mark, MarkedLine } from './marked-render';
import { definedIn, lineBefore, type TemplatePiece } from './template';

/** A line of a template that printed one whole line of output. */
export interface TemplateLine {
  file: string;
  line: number;
  text: string;
  lineEnd: string;
  /** Whether it lies in a named template, which others may include. */
  named: boolean;
}

/** From places in one section of output to the templates that printed them. */
export class TemplateMap {
  constructor(readonly lines: LineMap) {}

  /** The text or action that printed this place. For a named template, the action that included it follows. */
  locate(position: Position): Location[] {
    const line = this.lines[position.line];
    const own = line?.marks.findLast(({ column, mark }) => column <= position.character && !mark.doubt);
    const action = this.actionBefore(position);
    if (own?.mark.piece.kind !== 'text') return action ? locationOf(action, 0) : [];
    const text = locationOf(own.mark, position.character - own.column);
    return definedIn(own.mark.piece) !== undefined && action ? [...text, ...locationOf(action, 0)] : text;
  }

  /** The template line for a whole line of output. */
  place(line: number): Location | undefined {
    const mark = this.markAt(line);
    return mark && locationOf(mark, 0)[0];
  }

  /** The actions that may have printed the field that starts here: all of it, or only its value. */
  actionsFor(position: Position): { whole?: Mark; value: Mark[] } {
    const marks = this.lines[position.line]?.marks.filter(({ mark }) => !mark.doubt) ?? [];
    const literal = marks.findLast(({ column }) => column <= position.character)?.mark.piece.kind === 'text';
    const later = marks.filter(({ column, mark }) => column > position.character && mark.piece.kind === 'print');
    return { whole: literal ? undefined : this.actionBefore(position), value: later.map(({ mark }) => mark) };
  }

  /** The value of the field that starts here, cut into the template's own text and what each action printed. */
  partsOf({ line, character }: Position): { text: string; action?: TemplatePiece }[] {
    const { text = '', marks = [] } = this.lines[line] ?? {};
    const start = character + (/^(?:.*?: +)?/.exec(text.slice(character))?.[0].length ?? 0);
    const later = marks.filter(({ column, mark }) => column >= start && !mark.doubt);
    const parts = later.map(({ column, mark: { piece } }, i) => ({
      text: text.slice(column, later[i + 1]?.column),
      action: piece.kind === 'print' ? piece : undefined,
    }));
    return [{ text: text.slice(start, later[0]?.column) }, ...parts];
  }

  /** The text or action with which a line of output starts. */
  markAt(line: number): Mark | undefined {
    const marked = this.lines[line];
    return marked && (leadingMark(marked) ?? marked.carried);
  }

  /** Undefined if the line of output does not start with the template's own text. */
  templateLine(line: number): TemplateLine | undefined {
    const marked = this.lines[line];
    const mark = marked && leadingMark(marked);
    const [location] = mark?.piece.kind === 'text' ? locationOf(mark, 0) : [];
    if (!mark || !location) return undefined;
    const { file, range } = location;
    const text = mark.template.text.split(/\r?\n/, range.start.line + 1).at(-1) ?? '';
    const lineEnd = mark.template.text.includes('\r\n') ? '\r\n' : '\n';
    return { file, line: range.start.line, text, lineEnd, named: definedIn(mark.piece) !== undefined };
  }

  private actionBefore({ line, character }: Position): Mark | undefined {
    const marked = this.lines[line];
    const own = marked?.marks.findLast(({ column, mark }) => column <= character && mark.piece.kind === 'print');
    return own?.mark ?? marked?.carried;
  }
}

function leadingMark({ text, marks }: MarkedLine): Mark | undefined {
  const indent = text.search(/\S/);
  return marks.findLast(({ column, mark }) => column <= indent && !mark.doubt)?.mark;
}

function locationOf({ template: { file, text }, offset, piece }: Mark, shift: number): Location[] {
  if (file === undefined) return [];
  const line = lineAt(text, offset);
  const { end } = lineOf(file, text, line).range;
  const character = lineBefore(text, offset).length + Math.min(shift, piece.end - offset);
  return [{ file, range: { start: { line, character: Math.min(character, end.character) }, end } }];
}
