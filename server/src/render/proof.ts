import pLimit from 'p-limit';
import { applyEdits, type FieldEdit } from '../engine/edit';
import { at, type Pointer, stringifyJson } from '../engine/json';
import { identityOf, type KubeObject } from '../engine/object';
import type { Location, Position, SourceChange, TextEdit } from '../manifest/manifest';
import { differences, isScalar, startsWith } from './fields';
import { optional } from './problem';
import type { EditedTexts, Sources } from './sources';

/** One whole output, and the means to make it again from edited sources. */
export interface RenderedOutput {
  objects: KubeObject[];
  /** For each object, the fields that differ from one render to the next. */
  noise?: Pointer[][];
  sources: Sources;
  /** Undefined if the sources no longer render. */
  renderWith(changes: EditedTexts, chosen: readonly DraftEdit[]): Promise<KubeObject[] | undefined>;
  /** Where a field of the object at this index is written. It tells which of many edits a side effect is due to. */
  locate?(index: number, pointer: Pointer): Location[];
}

/** A source edit that may make a field edit. */
export interface DraftEdit extends SourceChange {
  /** It sets a value that other fields may rightly follow. */
  shared?: boolean;
  /** Set if it edits no source, but the text that one of the render's inputs is taken from. */
  input?: { index: number; edit: FieldEdit };
}

/** One call of `prove`. */
interface ProofRequest {
  /** The object's place in the output. */
  index: number;
  edits: readonly FieldEdit[];
  chosen: DraftEdit[];
  textEdits: TextEdit[];
  /** Equal for attempts that make the same text. */
  key: string;
  settle(change: SourceChange | undefined): void;
}

/** A field that a render changed unasked. */
interface SideEffect {
  index: number;
  pointer: Pointer;
  /** It is a scalar that only took another value. */
  follows: boolean;
}

/** Among more edits than this, a side effect that no line explains is said of all of them. */
const MOST_TOLD_APART = 4;

const queues = new WeakMap<RenderedOutput, { attempts: ProofRequest[]; done: Promise<unknown> }>();

/** Tries each field edit's first candidate together, then each one's second, and so on. */
export async function firstProved(
  output: RenderedOutput,
  object: KubeObject,
  edits: readonly FieldEdit[],
  candidates: (DraftEdit | DraftEdit[])[][],
): Promise<SourceChange | undefined> {
  if (candidates.some((list) => list.length === 0)) return undefined;
  for (let round = 0; candidates.some((list) => round < list.length); round++) {
    const chosen = candidates.flatMap((list) => list[round] ?? list.at(-1) ?? []);
    const proved = await prove(output, object, edits, chosen);
    if (proved) return proved;
  }
  return undefined;
}

/**
 * The change, if rendering with it alters the whole output by these field edits and nothing unexplained.
 * The calls of one turn share their renders.
 */
export function prove(
  output: RenderedOutput,
  object: KubeObject,
  edits: readonly FieldEdit[],
  chosen: DraftEdit[],
): Promise<SourceChange | undefined> {
  const textEdits = distinct(chosen.flatMap(({ edits }) => edits));
  const queue = queues.get(output) ?? startQueue(output);
  return new Promise((settle, reject) => {
    const index = output.objects.indexOf(object);
    queue.attempts.push({ index, edits, chosen, textEdits, key: stringifyJson(textEdits), settle });
    queue.done.catch(reject);
  });
}

function startQueue(output: RenderedOutput): { attempts: ProofRequest[]; done: Promise<unknown> } {
  const attempts: ProofRequest[] = [];
  const done = new Promise((resolve) => setImmediate(resolve)).then(() => {
    queues.delete(output);
    return pLimit(4).map(batchesOf(attempts), (batch) => proveTogether(output, batch));
  });
  queues.set(output, { attempts, done });
  return { attempts, done };
}

/** Attempts go together if they do the same kind of thing, to other lines and other fields. */
function batchesOf(attempts: ProofRequest[]): ProofRequest[][] {
  const batches: { sort: string; attempts: ProofRequest[]; lines: Map<string, string> }[] = [];
  for (const attempt of attempts) {
    const { edits, chosen, textEdits, key } = attempt;
    const sort = [...new Set(edits.map(({ op }) => op)), isShared(attempt), chosen.some(({ input }) => input)].join();
    const lines = textEdits.flatMap(linesOf);
    let batch = batches.find(
      (other) =>
        other.sort === sort &&
        lines.every((line) => (other.lines.get(line) ?? key) === key) &&
        !other.attempts.some((rival) => clash(rival, attempt)),
    );
    if (!batch) batches.push((batch = { sort, attempts: [], lines: new Map() }));
    batch.attempts.push(attempt);
    for (const line of lines) batch.lines.set(line, key);
  }
  return batches.map(({ attempts }) => attempts);
}

function clash(a: ProofRequest, b: ProofRequest): boolean {
  if (a.index !== b.index) return false;
  // The items of a list move when one is added or removed.
  const reach = ({ pointer }: FieldEdit): Pointer =>
    typeof pointer.at(-1) === 'number' ? pointer.slice(0, -1) : pointer;
  const overlap = a.edits.some((one) => b.edits.some((other) => touch(reach(one), reach(other))));
  return overlap && !(a.key === b.key && stringifyJson(a.edits) === stringifyJson(b.edits));
}

/** One render answers for all, unless it goes wrong in a way that cannot be laid to one of them. */
async function proveTogether(output: RenderedOutput, attempts: ProofRequest[]): Promise<void> {
  const keys = [...new Set(attempts.map(({ key }) => key))];
  if (keys.length === 0) return;
  const inHalves = async (): Promise<void> => {
    if (keys.length === 1) return attempts.forEach((attempt) => attempt.settle(undefined));
    const first = new Set(keys.slice(0, keys.length / 2));
    const half = (isFirst: boolean): ProofRequest[] => attempts.filter(({ key }) => first.has(key) === isFirst);
    await Promise.all([proveTogether(output, half(true)), proveTogether(output, half(false))]);
  };
  const sideEffects = await sideEffectsOf(output, attempts);
  if (!sideEffects) return inHalves();

  const failed = new Set<ProofRequest>();
  const followers = new Map<string | undefined, string[]>();
  const byLine = new Map(attempts.flatMap(({ key, textEdits }) => textEdits.flatMap(linesOf).map((l) => [l, key])));
  for (const { index, pointer, follows } of sideEffects) {
    const missed = attempts.filter((one) => one.index === index && one.edits.some((e) => touch(e.pointer, pointer)));
    if (new Set(missed.map(({ key }) => key)).size > 1) return inHalves();
    for (const attempt of missed) failed.add(attempt);
    if (missed.length > 0 || output.noise?.[index]?.some((noisy) => startsWith(pointer, noisy))) continue;
    const written = keys.length === 1 ? [] : (output.locate?.(index, pointer) ?? []).flatMap(linesOf);
    const causes = keys.length === 1 ? keys : [...new Set(written.flatMap((line) => byLine.get(line) ?? []))];
    const isHarmless = follows && attempts.every(isShared);
    if (causes.length === 0 && (!isHarmless || keys.length <= MOST_TOLD_APART)) return inHalves();
    if (!isHarmless) for (const attempt of attempts) if (causes.includes(attempt.key)) failed.add(attempt);
    for (const cause of causes.length > 0 ? causes : [undefined]) {
      if (!followers.has(cause)) followers.set(cause, []);
      followers.get(cause)?.push(describe(output, index, pointer));
    }
  }
  for (const attempt of failed) attempt.settle(undefined);
  const rest = attempts.filter((attempt) => !failed.has(attempt));
  if (failed.size > 0) return proveTogether(output, rest);
  settleProved(output, attempts, followers);
}

/** The fields that attempts with the same text edits ask for follow each other. */
function settleProved(
  output: RenderedOutput,
  attempts: ProofRequest[],
  followers: Map<string | undefined, string[]>,
): void {
  const alike = new Map<string, ProofRequest[]>(attempts.map(({ key }) => [key, []]));
  for (const attempt of attempts) alike.get(attempt.key)?.push(attempt);
  for (const [key, group] of alike) {
    const own = group.map(({ index, edits }) => edits.map(({ pointer }) => describe(output, index, pointer)));
    const asked = new Set(own.flat());
    const all = [...new Set([...(followers.get(key) ?? []), ...asked])];
    const onlySets = group.every(({ index, edits }) => edits.every((edit) => isFollower(output, index, edit)));
    for (const [i, attempt] of group.entries()) {
      const mine = new Set(own[i]);
      const others = all.filter((field) => !mine.has(field));
      const isAlone = mine.size === asked.size;
      const clauses = [...new Set(attempt.chosen.flatMap(({ alsoChanges }) => alsoChanges ?? []))];
      if (others.length > 0) clauses.push(`also changes ${firstAndRest(others)}`);
      const maybe = followers.get(undefined);
      if (maybe) clauses.push(`may also change ${firstAndRest(maybe)}`);
      const change = { edits: attempt.textEdits, ...(clauses.length > 0 && { alsoChanges: clauses.join('; ') }) };
      attempt.settle(isAlone || (onlySets && isShared(attempt)) ? change : undefined);
    }
  }
}

/** Undefined if the edited sources do not render, or give another number of objects. */
async function sideEffectsOf(output: RenderedOutput, attempts: ProofRequest[]): Promise<SideEffect[] | undefined> {
  const chosen = distinct(attempts.flatMap((attempt) => attempt.chosen));
  const changes = applyTextEdits(output.sources, distinct(chosen.flatMap(({ edits, input }) => (input ? [] : edits))));
  const after = changes && (await optional(output.renderWith(changes, chosen)));
  if (after?.length !== output.objects.length) return undefined;
  const asked = output.objects.map((): FieldEdit[] => []);
  for (const { index, edits } of attempts) asked[index]?.push(...edits);
  return output.objects.flatMap((before, index) => {
    const expected = applyEdits(before, distinct(asked[index] ?? []));
    return differences(expected, after[index]).map((pointer) => {
      const isValue = isScalar(at(expected, ...pointer)) && isScalar(at(after[index], ...pointer));
      return { index, pointer, follows: isValue && !isIdentity(pointer) };
    });
  });
}

function isFollower({ objects }: RenderedOutput, index: number, edit: FieldEdit): boolean {
  const { op, pointer } = edit;
  return op === 'set' && isScalar(edit.value) && isScalar(at(objects[index], ...pointer)) && !isIdentity(pointer);
}

function isShared({ chosen }: ProofRequest): boolean {
  return chosen.some(({ shared }) => shared);
}

function touch(a: Pointer, b: Pointer): boolean {
  return startsWith(a, b) || startsWith(b, a);
}

function distinct<T>(items: readonly T[]): T[] {
  return [...new Map(items.map((item) => [stringifyJson(item), item])).values()];
}

/** A range that ends at the start of a line leaves that line alone. */
export function linesOf({ file, range: { start, end } }: Location): string[] {
  const count = Math.max(1, end.line - start.line + Number(end.character > 0));
  return Array.from({ length: count }, (_, i) => `${start.line + i} ${file}`);
}

export function firstAndRest([first, ...rest]: string[]): string {
  return rest.length > 1 ? `${first} and ${rest.length} more` : [first, ...rest].join(' and ');
}

// A new name is another object, which is no side effect to mention in passing.
function isIdentity(pointer: Pointer): boolean {
  return /^(apiVersion|kind|metadata\.name(space)?)$/.test(pointer.join('.'));
}

function describe({ objects }: RenderedOutput, index: number, pointer: Pointer): string {
  const { kind, name } = identityOf(objects[index] ?? {});
  const path = pointer.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
  return `${path.slice(1)} of ${kind} ${name}`;
}

/** Undefined if two edits overlap, which no editor accepts. */
export function applyTextEdits(sources: Pick<Sources, 'text'>, edits: readonly TextEdit[]): EditedTexts | undefined {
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
