import { at, equal, stringifyJson } from '../engine/json';
import { grouped } from '../engine/maps';
import { identityKey, identityOf } from '../engine/object';
import { changesBetween, changesValue } from '../findings/changes';
import { fieldName, listed, showValue } from '../findings/wording';
import type { Manifest, TextEdit } from '../manifest/manifest';
import type { Step } from '../plan/step';
import { differences, fieldsOf } from '../render/fields';
import { applyTextEdits, linesOf } from '../render/proof';
import { withTexts } from '../tree/tree';
import { Scene } from '../units/scene';
import { hasFailed, type Rendered } from '../units/unit';
import { planUnits } from './planner';

/** What edits do to the other units that hold their files. */
export interface SideEffects {
  /** Clauses for the fix's title. */
  clauses: string[];
  /** No value in a cluster comes out otherwise because of them. */
  isHarmless: boolean;
}

/** Whether so many renders may be spent on so many edits. */
export type MayRender = (renders: number, edits: number) => boolean;

/** The edits of one fix. */
export interface Proposal {
  edits: readonly TextEdit[];
  /** The object that they are meant for. */
  manifest: Manifest | undefined;
  mayRender: MayRender;
}

/** Undefined if the edits break the unit. */
type Verdict = SideEffects | undefined;

interface Waiting extends Proposal {
  settle(verdicts: Verdict[]): void;
}

/** An object that comes out otherwise. `before` is absent if it has a new name. */
interface Touched {
  before?: Manifest;
  after: Manifest;
}

export const NO_EFFECTS: SideEffects = { clauses: [], isHarmless: true };

/** Tries edits in some units. Those that are asked for together share their renders. */
export class JointTrial {
  private waiting: Waiting[] = [];
  private round: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly units: readonly Rendered[],
    private readonly scene: Scene,
  ) {}

  /** One verdict for each unit. */
  verdictsOn(proposal: Proposal): Promise<Verdict[]> {
    if (this.waiting.length === 0) this.round = this.nextRound(this.round);
    return new Promise((settle, reject) => {
      this.waiting.push({ ...proposal, settle });
      this.round.catch(reject);
    });
  }

  private async nextRound(last: Promise<unknown>): Promise<void> {
    await Promise.allSettled([last, new Promise((resolve) => setImmediate(resolve))]);
    await Promise.all(batchesOf(this.waiting.splice(0)).map((batch) => this.tryTogether(batch)));
  }

  /** One render of each unit answers for all, unless a change cannot be laid to one of them. */
  private async tryTogether(batch: Waiting[]): Promise<void> {
    const edited = batch[0]?.mayRender(this.units.length, batch.length) ? await this.edited(batch) : undefined;
    const found = edited && (await Promise.all(this.units.map((unit) => this.verdictsIn(unit, edited, batch))));
    if (found?.includes(undefined) && batch.length > 1) {
      const halves = [batch.slice(0, batch.length / 2), batch.slice(batch.length / 2)];
      await Promise.all(halves.map((half) => this.tryTogether(half)));
    } else for (const [i, each] of batch.entries()) each.settle(this.units.map((_, unit) => found?.[unit]?.[i]));
  }

  private async edited(batch: readonly Proposal[]): Promise<Scene | undefined> {
    const { workspace, tools, connect, signal } = this.scene;
    const edits = batch.flatMap((each) => each.edits);
    const files = [...new Set(edits.map(({ file }) => file))];
    const texts = new Map(await Promise.all(files.map(async (f) => [f, await workspace.tree.read(f)] as const)));
    const changed = applyTextEdits({ text: (file) => texts.get(file) ?? '' }, edits);
    return changed && new Scene(workspace.over(withTexts(workspace.tree, changed)), tools, connect, signal);
  }

  /** One for each proposal. Undefined if the unit no longer renders, or if it is not plain which did what. */
  private async verdictsIn(before: Rendered, edited: Scene, batch: Proposal[]): Promise<Verdict[] | undefined> {
    const { unit, inRepository } = before;
    const scene = inRepository ? await edited.asStored(inRepository.root) : edited;
    const after = { ...(await scene.open(unit)), inRepository };
    if (hasFailed(after.contents) || after.contents.manifests.length !== before.contents.manifests.length) {
      return undefined;
    }
    const shares = sharesOf(touchedBetween(before, after), batch);
    const verdicts = shares?.map(async (touched) => {
      if (touched.length === 0) return NO_EFFECTS;
      const [olds, news] = [touched.flatMap((each) => each.before ?? []), touched.map((each) => each.after)];
      const [was, is] = await Promise.all([stepsOf(before, olds, this.scene), stepsOf(after, news, edited)]);
      return verdictOn(was, is, before.unit.name);
    });
    return verdicts && Promise.all(verdicts);
  }
}

/** Proposals go together if they are for other objects, and edit other lines. */
function batchesOf(all: readonly Waiting[]): Waiting[][] {
  const batches: { members: Waiting[]; taken: Set<unknown> }[] = [];
  for (const each of withoutTwins(all)) {
    const needs = [each.manifest, ...each.edits.flatMap(linesOf)];
    let batch = batches.find(({ taken }) => !needs.some((need) => taken.has(need)));
    if (!batch) batches.push((batch = { members: [], taken: new Set() }));
    batch.members.push(each);
    for (const need of needs) batch.taken.add(need);
  }
  return batches.map(({ members }) => members);
}

/** One edit can mend several findings. It is tried once. */
function withoutTwins(all: readonly Waiting[]): Waiting[] {
  return [...grouped(all, ({ edits }) => stringifyJson(edits)).values()].map((group) => ({
    ...(group[0] as Waiting),
    settle: (verdicts) => group.forEach((each) => each.settle(verdicts)),
  }));
}

function touchedBetween(before: Rendered, after: Rendered): Touched[] {
  const nameOf = ({ object }: Manifest): string => identityKey(identityOf(object));
  const old = new Map(before.contents.manifests.map((manifest) => [nameOf(manifest), manifest]));
  return after.contents.manifests
    .map((each) => ({ before: old.get(nameOf(each)), after: each }))
    .filter((each) => !equal(each.before?.object, each.after.object));
}

/** For each proposal, the objects whose every changed field was written on its lines. Undefined if any is left over. */
function sharesOf(touched: Touched[], batch: readonly Proposal[]): Touched[][] | undefined {
  if (batch.length === 1) return [touched];
  const editors = new Map(batch.flatMap(({ edits }, i) => edits.flatMap(linesOf).map((line) => [line, i])));
  const shares = batch.map((): Touched[] => []);
  for (const each of touched) {
    const { before, after } = each;
    if (!before) return undefined;
    const causes = differences(before.object, after.object).flatMap((pointer) => {
      const value = at(before.object, ...pointer);
      const fields = value === undefined ? [] : [pointer, ...fieldsOf(value, pointer)];
      const lines = fields.flatMap((field) => before.locate(field)).flatMap(linesOf);
      const known = lines.flatMap((line) => editors.get(line) ?? []);
      return known.length > 0 ? known : [-1];
    });
    const [cause = -1, ...more] = new Set(causes);
    if (cause < 0 || more.length > 0) return undefined;
    shares[cause]?.push(each);
  }
  return shares;
}

async function stepsOf(rendered: Rendered, manifests: Manifest[], scene: Scene): Promise<Step[]> {
  const inRepository = rendered.inRepository && { ...rendered.inRepository, plan: undefined };
  const [plan] = await planUnits([{ ...rendered, inRepository, only: new Set(manifests) }], scene);
  return plan?.items.map(({ step }) => step) ?? [];
}

function verdictOn(was: Step[], is: Step[], unit: string): Verdict {
  if (is.some((step, i) => step.outcome === 'rejected' && was[i]?.outcome !== 'rejected')) return undefined;
  if (is.length !== was.length || is.some(({ outcome }) => outcome === 'unknown')) {
    return { clauses: [`also changes ${unit}, where it could not be tried`], isHarmless: false };
  }
  const changes = is.flatMap((step, i) => valuesBetween(was[i] as Step, step));
  if (changes.length === 0) return { clauses: [`tried in ${unit} too`], isHarmless: true };
  return { clauses: [`in ${unit}, ${listed(changes)}`], isHarmless: false };
}

/** The values that come out otherwise with the edit than without it. A refused apply leaves the live ones. */
function valuesBetween({ assessment: was }: Step, { assessment: is }: Step): string[] {
  if (!was || !is) return [];
  const [from, to] = [was.result ? 'result' : 'live', is.result ? 'result' : 'live'] as const;
  return changesBetween(was.part(from), is.part(to))
    .filter(changesValue)
    .map(({ path }) =>
      is.isSecretAt(path)
        ? `${fieldName(path)} changes`
        : `${fieldName(path)} goes from ${showValue(was.shown(from, path))} to ${showValue(is.shown(to, path))}`,
    );
}
