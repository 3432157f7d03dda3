import { at, equal, stringifyJson } from '../engine/json';
import { identityKey, identityOf } from '../engine/object';
import type { Manifest, TextEdit } from '../manifest/manifest';
import type { Step } from '../plan/step';
import { differences, fieldsOf } from '../render/fields';
import { findLines } from '../render/missed-lines';
import { applyTextEdits, linesOf } from '../render/proof';
import { withTexts } from '../tree/tree';
import { Scene } from '../units/scene';
import { hasFailed, type Rendered } from '../units/unit';
import { rehearseUnits } from '../planning/planner';
import { inBatches } from './batches';
import { HARMLESS, type MaySpend, type Verdict, verdictOn } from './verdict';

/** The edits of one fix. */
export interface SourceEdits {
  edits: readonly TextEdit[];
  /** The object that they are meant for. */
  manifest: Manifest | undefined;
  maySpend: MaySpend;
}

/** An object that comes out otherwise. `before` is absent if it has a new name. */
interface Touched {
  before?: Manifest;
  after: Manifest;
}

/** Tries edits in some units. Those that are asked for together share their renders. */
export class SharedFiles {
  /** One verdict for each unit. Edits go together if they are for other objects, and on other lines. */
  readonly verdictsOn = inBatches<SourceEdits, Verdict[]>({
    keyOf: ({ edits }) => stringifyJson(edits),
    needsOf: ({ manifest, edits }) => [manifest, ...edits.flatMap(linesOf)],
    answer: (batch) => this.tryTogether(batch),
  });

  constructor(
    private readonly units: readonly Rendered[],
    private readonly scene: Scene,
  ) {}

  /** One render of each unit answers for all, unless it is not plain which edit has caused a change. */
  private async tryTogether(batch: SourceEdits[]): Promise<Verdict[][]> {
    const edited = batch[0]?.maySpend(this.units.length, batch.length) ? await this.edited(batch) : undefined;
    const found = edited && (await Promise.all(this.units.map((unit) => this.verdictsIn(unit, edited, batch))));
    if (found?.includes(undefined) && batch.length > 1) {
      const halves = [batch.slice(0, batch.length / 2), batch.slice(batch.length / 2)];
      return (await Promise.all(halves.map((half) => this.tryTogether(half)))).flat();
    }
    return batch.map((_, i) => this.units.map((_, unit) => found?.[unit]?.[i]));
  }

  private async edited(batch: readonly SourceEdits[]): Promise<Scene | undefined> {
    const { workspace, tools, connect, signal } = this.scene;
    const edits = batch.flatMap((each) => each.edits);
    const files = [...new Set(edits.map(({ file }) => file))];
    const texts = new Map(await Promise.all(files.map(async (f) => [f, await workspace.tree.read(f)] as const)));
    const changed = applyTextEdits({ text: (file) => texts.get(file) ?? '' }, edits);
    return changed && new Scene(workspace.over(withTexts(workspace.tree, changed)), tools, connect, signal);
  }

  /** One for each fix. Undefined if the unit no longer renders, or if it is not plain which did what. */
  private async verdictsIn(before: Rendered, edited: Scene, batch: SourceEdits[]): Promise<Verdict[] | undefined> {
    const { unit, inRepository } = before;
    const scene = inRepository ? await edited.asStored(inRepository.root) : edited;
    const after = { ...(await scene.open(unit)), inRepository };
    if (hasFailed(after.contents) || after.contents.manifests.length !== before.contents.manifests.length) {
      return undefined;
    }
    if (batch.length > 1) await findLines(before.contents.manifests);
    const shares = sharesOf(touchedBetween(before, after), batch);
    const verdicts = shares?.map(async (touched) => {
      if (touched.length === 0) return HARMLESS;
      const [olds, news] = [touched.flatMap((each) => each.before ?? []), touched.map((each) => each.after)];
      const [was, is] = await Promise.all([stepsOf(before, olds, this.scene), stepsOf(after, news, edited)]);
      const verdict = verdictOn(was, is, unit.name);
      return verdict === HARMLESS ? { ...verdict, clauses: [`tried in ${unit.name} too`] } : verdict;
    });
    return verdicts && Promise.all(verdicts);
  }
}

function touchedBetween(before: Rendered, after: Rendered): Touched[] {
  const nameOf = ({ object }: Manifest): string => identityKey(identityOf(object));
  const old = new Map(before.contents.manifests.map((manifest) => [nameOf(manifest), manifest]));
  return after.contents.manifests
    .map((each) => ({ before: old.get(nameOf(each)), after: each }))
    .filter((each) => !equal(each.before?.object, each.after.object));
}

/** For each fix, the objects whose every changed field was written on its lines. Undefined if any is left over. */
function sharesOf(touched: Touched[], batch: readonly SourceEdits[]): Touched[][] | undefined {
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
  const { plans } = await rehearseUnits([{ ...rendered, inRepository, only: new Set(manifests) }], scene);
  return plans[0]?.items.map(({ step }) => step) ?? [];
}
