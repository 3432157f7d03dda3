import { equal } from '../engine/json';
import { identityKey, identityOf } from '../engine/object';
import { changesBetween, changesValue } from '../findings/changes';
import { fieldName, listed, showValue } from '../findings/wording';
import type { Manifest, TextEdit } from '../manifest/manifest';
import { readManifests } from '../manifest/reader';
import type { Step } from '../plan/step';
import { applyTextEdits, firstAndRest } from '../render/proof';
import { withTexts } from '../tree/tree';
import { Scene } from '../units/scene';
import { type Planned, type Rendered, speaksForAll } from '../units/unit';
import { holdersOf } from './holders';
import { Planner } from './planner';

/** What edits do to the other units that hold their files. */
export interface SideEffects {
  /** Clauses for the fix's title. */
  clauses: string[];
  /** No value in a cluster comes out otherwise because of them. */
  isHarmless: boolean;
}

/** Undefined if the edits would break another unit, or if `mayRender` refuses to have that many units tried. */
export type Elsewhere = (
  edits: readonly TextEdit[],
  planned: Planned,
  mayRender: (units: number) => boolean,
) => Promise<SideEffects | undefined>;

const NONE: SideEffects = { clauses: [], isHarmless: true };

/** A base or a template serves several units, so an edit to it is tried in each of them. */
export function elsewhereIn(scene: Scene): Elsewhere {
  return async (edits, planned, mayRender) => {
    const { unit } = planned.plan;
    if (unit.folder === undefined && !unit.deployedBy) return NONE;
    const files = [...new Set(edits.map(({ file }) => file))];
    const holders = (await Promise.all(files.map((file) => holdersFor(file, planned, scene)))).flat();
    const reached = [...new Set(holders)].filter((other) => !isSameUnit(other, planned.plan));
    const others = reached.filter(({ contents }) => !contents.failed);
    const unseen = untried(reached.filter(({ contents }) => contents.failed));
    if (others.length === 0) return unseen;
    if (!mayRender(others.length)) return undefined;
    const { workspace, tools, connect, signal } = scene;
    const texts = new Map(await Promise.all(files.map(async (f) => [f, await workspace.tree.read(f)] as const)));
    const changed = applyTextEdits({ text: (file) => texts.get(file) ?? '' }, edits);
    if (!changed) return undefined;
    const edited = new Scene(workspace.over(withTexts(workspace.tree, changed)), tools, connect, signal);
    const all = await Promise.all(others.map((other) => effectsIn(other, scene, edited)));
    const tried = all.filter((each) => each !== undefined);
    if (tried.length < all.length) return undefined;
    tried.push(unseen);
    return { clauses: tried.flatMap(({ clauses }) => clauses), isHarmless: tried.every((each) => each.isHarmless) };
  };
}

/** For the units that cannot be rendered here, such as a release in another cluster. */
function untried(units: readonly Rendered[]): SideEffects {
  if (units.length === 0) return NONE;
  const names = firstAndRest([...new Set(units.map(({ unit }) => unit.name))]);
  return { clauses: [`may also change ${names}, where it could not be tried`], isHarmless: false };
}

/** Whatever a rule or the command line says that the file belongs to, every unit around it counts. */
function holdersFor(file: string, { options }: Planned, scene: Scene): Promise<Rendered[]> {
  const { kubeconfig, context, snapshot } = options;
  return scene.once(JSON.stringify(['holders', file, context]), async () => {
    const text = await scene.workspace.tree.read(file);
    const query = { file, reading: readManifests(text, file), isTemplated: text.includes('{{') };
    const given = { kubeconfig, snapshot, context };
    const holding = await holdersOf({ ...query, given, chosen: 'edited' }, scene);
    return holding.type === 'units' ? holding.units : [];
  });
}

function isSameUnit(a: Rendered, b: Rendered): boolean {
  const [one, other] = [a.contents.chart, b.contents.chart];
  // A chart or a values file whose release was not found is this one's, if this one reads it.
  if (a.contents.releases) return speaksForAll(a.unit.entry, b) && b.contents.sources.includes(a.unit.entry);
  if (one && other) return one.name === other.name && one.namespace === other.namespace;
  return a.unit.key === b.unit.key || (a.unit.folder === b.unit.folder && !a.unit.deployedBy !== !b.unit.deployedBy);
}

async function effectsIn(before: Rendered, scene: Scene, edited: Scene): Promise<SideEffects | undefined> {
  const after = await edited.open(before.unit);
  if (after.contents.failed || after.contents.manifests.length !== before.contents.manifests.length) return undefined;
  const nameOf = ({ object }: Manifest): string => identityKey(identityOf(object));
  const old = new Map(before.contents.manifests.map((manifest) => [nameOf(manifest), manifest]));
  const touched = after.contents.manifests.filter((each) => !equal(old.get(nameOf(each))?.object, each.object));
  if (touched.length === 0) return NONE;
  const stepsOf = async (rendered: Rendered, manifests: Manifest[], where: Scene): Promise<Step[]> => {
    const [plan] = await new Planner().plan([{ ...rendered, only: new Set(manifests) }], where);
    return plan?.items.map(({ step }) => step) ?? [];
  };
  const [was, is] = await Promise.all([
    stepsOf(
      before,
      touched.flatMap((each) => old.get(nameOf(each)) ?? []),
      scene,
    ),
    stepsOf(after, touched, edited),
  ]);
  if (is.some((step, i) => step.outcome === 'rejected' && was[i]?.outcome !== 'rejected')) return undefined;
  const { name } = before.unit;
  if (is.length !== was.length || is.some(({ outcome }) => outcome === 'unknown')) {
    return { clauses: [`also changes ${name}, where it could not be tried`], isHarmless: false };
  }
  const differences = is.flatMap((step, i) => differencesBetween(was[i] as Step, step));
  if (differences.length === 0) return { clauses: [`tried in ${name} too`], isHarmless: true };
  return { clauses: [`in ${name}, ${listed(differences)}`], isHarmless: false };
}

/** The values that come out otherwise with the edit than without it. A refused apply leaves the live ones. */
function differencesBetween({ assessment: was }: Step, { assessment: is }: Step): string[] {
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
