import { rememberingFor } from '../../engine/remembering';
import { bareCode, definedIn, literalsOf, type TemplatePiece } from './template';

/** For each action whose result cannot be known before the real upgrade, a sentence that says why. */
export type Causes = Map<TemplatePiece, string>;

export interface TaintOptions {
  isUpgrade: boolean;
  /** Whether `lookup` finds what it will in the real upgrade. */
  knowsLookups?: boolean;
  /** The actions that `tpl` may be given, from the values and the chart's other files. */
  data: TemplatePiece[];
}

const LOOKUP: [RegExp, string] = [
  /(?<![\w.$])lookup\b/,
  'The chart reads it from the cluster with `lookup`. Allow that with --lookup, or applylens.lookup in your user settings.',
];
const NOW: [RegExp, string] = [/(?<![\w.$])now\b/, 'The chart computes it from the current time.'];
const REVISION: [RegExp, string] = [/\.Release\.Revision\b/, 'The chart computes it from `.Release.Revision`.'];
const ASSIGNMENT = /^(?:(?:else\s+)?(?:if|with|range)\s+)?(\$\w*(?:\s*,\s*\$\w*)?)\s*(:?=)/;
const MUTATION = /\b(set|unset|(?:must)?[mM]erge(?:Overwrite)?)\s+\(?(\$\w+)?([$.\w]*)/;

/** Whether this is the cause of a value that the chart reads from the cluster. */
export function isLookedUp(why: string): boolean {
  return why === LOOKUP[1];
}

/** Follows `lookup`, `now` and the revision through variables, conditions and named templates. */
export function causesIn(templates: Map<string, readonly TemplatePiece[]>, options: TaintOptions): Causes {
  const taint = new Taint(options);
  if (!taint.hasSourceIn([...templates.values()])) return taint.causes;
  // Each round carries a cause one step further: into an includer, or back to the start of a loop.
  for (let known = -1; known < taint.causes.size;) {
    known = taint.causes.size;
    for (const [name, pieces] of templates) taint.spread(name, pieces);
  }
  return taint.causes;
}

const allCodeOf = rememberingFor((pieces: readonly TemplatePiece[]) => pieces.map(bareCode).join('\n'));

class Taint {
  readonly causes: Causes = new Map();
  /** By the name of a file or a named template. */
  private readonly templates = new Map<string, string>();
  /** By the action that declares the variable. */
  private readonly variables: Causes = new Map();
  /** The keys that were written into a map that all templates share, such as `.Values`. */
  private readonly keys = new Map<string, string>();
  private readonly sources: [RegExp, string][];
  private readonly inData: string | undefined;

  constructor({ isUpgrade, knowsLookups, data }: TaintOptions) {
    this.sources = [...(knowsLookups ? [] : [LOOKUP]), NOW, ...(isUpgrade ? [REVISION] : [])];
    this.inData = data.map((piece) => this.sourceIn(bareCode(piece))).find(Boolean);
  }

  /** Most charts have none, and then nothing needs to be followed. */
  hasSourceIn(templates: readonly (readonly TemplatePiece[])[]): boolean {
    return this.inData !== undefined || templates.some((pieces) => this.sourceIn(allCodeOf(pieces)));
  }

  spread(file: string, pieces: readonly TemplatePiece[]): void {
    const declarations: { name: string; piece: TemplatePiece }[] = [];
    for (const piece of pieces.filter(({ code }) => code !== '')) {
      const code = bareCode(piece);
      const [assignment = '', targets = '', operator] = ASSIGNMENT.exec(code) ?? [];
      const declarationsOf = (text: string): TemplatePiece[] =>
        (text.match(/\$\w+/g) ?? []).flatMap(
          (name) => declarations.findLast((one) => one.name === name && isVisible(one.piece, piece))?.piece ?? [],
        );
      const why =
        this.ownCause(piece, code) ??
        firstIn(this.variables, declarationsOf(code.slice(assignment.length))) ??
        firstIn(this.causes, piece.blocks);
      if (operator === ':=') for (const name of targets.split(/\s*,\s*/)) declarations.push({ name, piece });
      if (!why) continue;
      this.record(piece, file, why);
      for (const declaration of declarationsOf(`${targets} ${MUTATION.exec(code)?.[2] ?? ''}`)) {
        this.variables.set(declaration, why);
      }
    }
  }

  private record(piece: TemplatePiece, file: string, why: string): void {
    this.causes.set(piece, why);
    this.templates.set(definedIn(piece) ?? file, why);
    // These decide what the rest of their block prints.
    const jumps = /^(break|continue)$/.test(piece.code);
    const block = piece.blocks.findLast(({ code }) => (jumps ? /^range\b/.test(code) : piece.kind === 'else'));
    if (block) this.causes.set(block, why);
    const [, verb, variable, chain = ''] = MUTATION.exec(bareCode(piece)) ?? [];
    if (!verb || (variable && !chain)) return;
    this.keys.set((verb.endsWith('set') && literalsOf(piece)[0]) || chain.replace(/.*\./, ''), why);
  }

  private ownCause(piece: TemplatePiece, code: string): string | undefined {
    return (
      this.sourceIn(code) ??
      (/\btpl\b/.test(code) ? this.inData : undefined) ??
      (/\b(include|template|block)\b/.test(code) ? this.includedCause(piece) : undefined) ??
      (this.keys.size > 0 ? firstIn(this.keys, piece.code.match(/\w+/g) ?? []) : undefined)
    );
  }

  private sourceIn(code: string): string | undefined {
    return this.sources.find(([pattern]) => pattern.test(code))?.[1];
  }

  /** Files are included by a computed name, such as `print $.Template.BasePath "/secret.yaml"`. */
  private includedCause(piece: TemplatePiece): string | undefined {
    const names = literalsOf(piece).map((literal) => literal.replace(/^%s/, ''));
    const isNamed = (name: string): boolean =>
      names.some((end) => name === end || (end[0] === '/' && name.endsWith(end)));
    return [...this.templates].find(([name]) => isNamed(name))?.[1];
  }
}

/** A variable lives to the end of the block that it is declared in, or by. */
function isVisible(declaration: TemplatePiece, user: TemplatePiece): boolean {
  const scope = declaration.kind === 'open' ? declaration : declaration.blocks.at(-1);
  return declaration === user || (scope ? user.blocks.includes(scope) : definedIn(user) === undefined);
}

function firstIn<T>(known: Map<T, string>, keys: readonly T[]): string | undefined {
  return keys.map((key) => known.get(key)).find(Boolean);
}
