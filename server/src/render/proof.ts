import { applyEdits, type FieldEdit } from '../engine/edit';
import { at, type Pointer, stringifyJson } from '../engine/json';
import { identityOf, type KubeObject } from '../engine/object';
import type { Position, SourceChange, TextEdit } from '../manifest/manifest';
import { differences, isScalar, startsWith } from './fields';
import { optional } from './problem';
import type { Changes, Sources } from './sources';

/** One whole output, and the means to make it again from edited sources. */
export interface Output {
  objects: KubeObject[];
  /** For each object, the fields that differ from one render to the next. */
  noise?: Pointer[][];
  sources: Sources;
  /** Undefined if the sources no longer render. */
  renderWith(changes: Changes): Promise<KubeObject[] | undefined>;
}

/** A source edit that may make a field edit. */
export interface Candidate extends SourceChange {
  /** It sets a value that other fields may rightly follow. */
  shared?: boolean;
}

/** Tries each field edit's first candidate together, then each one's second, and so on. */
export async function firstProved(
  output: Output,
  object: KubeObject,
  edits: readonly FieldEdit[],
  candidates: Candidate[][],
): Promise<SourceChange | undefined> {
  if (candidates.some((list) => list.length === 0)) return undefined;
  for (let round = 0; candidates.some((list) => round < list.length); round++) {
    const chosen = candidates.flatMap((list) => list[round] ?? list.slice(-1));
    const proved = await prove(output, object, edits, chosen);
    if (proved) return proved;
  }
  return undefined;
}

/** The change, if rendering with it alters the whole output by these field edits and nothing unexplained. */
export async function prove(
  output: Output,
  object: KubeObject,
  edits: readonly FieldEdit[],
  chosen: Candidate[],
): Promise<SourceChange | undefined> {
  const textEdits = [
    ...new Map(chosen.flatMap(({ edits }) => edits).map((edit) => [stringifyJson(edit), edit])).values(),
  ];
  const changes = applyTextEdits(output.sources, textEdits);
  const after = changes && (await optional(output.renderWith(changes)));
  if (after?.length !== output.objects.length) return undefined;
  const followers: string[] = [];
  for (const [i, before] of output.objects.entries()) {
    const expected = before === object ? applyEdits(before, edits) : before;
    for (const pointer of differences(expected, after[i])) {
      const touches = (other: Pointer): boolean => startsWith(pointer, other) || startsWith(other, pointer);
      if (before === object && edits.some((edit) => touches(edit.pointer))) return undefined;
      if (output.noise?.[i]?.some((noisy) => startsWith(pointer, noisy))) continue;
      const follows = isScalar(at(expected, ...pointer)) && isScalar(at(after[i], ...pointer));
      if (!follows || isIdentity(pointer) || !chosen.some(({ shared }) => shared)) return undefined;
      followers.push(describe(before, pointer));
    }
  }
  const clauses = [...new Set(chosen.flatMap(({ alsoChanges }) => alsoChanges ?? []))];
  if (followers.length > 0) clauses.push(`also changes ${firstAndRest(followers)}`);
  return clauses.length > 0 ? { edits: textEdits, alsoChanges: clauses.join('; ') } : { edits: textEdits };
}

export function firstAndRest([first, ...rest]: string[]): string {
  return rest.length > 1 ? `${first} and ${rest.length} more` : [first, ...rest].join(' and ');
}

// A new name is another object, which is no side effect to mention in passing.
function isIdentity(pointer: Pointer): boolean {
  return /^(apiVersion|kind|metadata\.name(space)?)$/.test(pointer.join('.'));
}

function describe(object: KubeObject, pointer: Pointer): string {
  const { kind, name } = identityOf(object);
  const path = pointer.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
  return `${path.slice(1)} of ${kind} ${name}`;
}

/** Undefined if two edits overlap, which no editor accepts. */
export function applyTextEdits(sources: Pick<Sources, 'text'>, edits: readonly TextEdit[]): Changes | undefined {
  const changes = new Map<string, string>();
  for (const file of new Set(edits.map((edit) => edit.file))) {
    const text = sources.text(file);
    const starts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
    const offset = ({ line, character }: Position): number => (starts[line] ?? text.length) + character;
    const own = edits
      .filter((edit) => edit.file === file)
      .sort((a, b) => offset(a.range.start) - offset(b.range.start));
    let [result, done] = ['', 0];
    for (const { range, newText } of own) {
      if (offset(range.start) < done) return undefined;
      result += text.slice(done, offset(range.start)) + newText;
      done = offset(range.end);
    }
    changes.set(file, result + text.slice(done));
  }
  return changes;
}
