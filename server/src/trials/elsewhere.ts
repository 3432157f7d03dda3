import { once } from '../engine/maps';
import type { TextEdit } from '../manifest/manifest';
import { readManifests } from '../manifest/reader';
import { firstAndRest } from '../render/proof';
import { isInCommit } from '../tree/checkout';
import type { Scene } from '../units/scene';
import { hasFailed, type Plan, type Planned, type Rendered, speaksForAll } from '../units/unit';
import { holdersOf } from '../planning/holders';
import { SharedFiles } from './shared-files';
import { HARMLESS, jointVerdict, type MaySpend, type SideEffects, type Verdict } from './verdict';

/** Undefined if the edits would break another unit, or if `maySpend` refuses to have that many units tried. */
export type Elsewhere = (edits: readonly TextEdit[], planned: Planned, maySpend: MaySpend) => Promise<Verdict>;

/** A base or a template serves several units, so an edit to it is tried in each of them. */
export function elsewhereIn(scene: Scene): Elsewhere {
  const trials = new Map<string, SharedFiles>();
  return async (edits, planned, maySpend) => {
    const { unit } = planned.plan;
    if (edits.some(({ file }) => isInCommit(file))) return undefined;
    if (unit.folder === undefined && !unit.deployedBy) return HARMLESS;
    const files = [...new Set(edits.map(({ file }) => file))];
    const holders = (await Promise.all(files.map((file) => holdersFor(file, planned, scene)))).flat();
    const reached = [...new Set(holders)].filter((other) => !isSameUnit(other, planned.plan));
    const others = reached.filter(({ contents }) => !hasFailed(contents));
    const unseen = untried(reached.filter(({ contents }) => hasFailed(contents)));
    if (others.length === 0) return unseen;
    const key = JSON.stringify(others.map((other) => [other.unit.key, other.unit.flags]));
    const trial = once(trials, key, () => new SharedFiles(others, scene));
    return jointVerdict([...(await trial.verdictsOn({ edits, manifest: planned.manifest, maySpend })), unseen]);
  };
}

/** For the units that cannot be rendered here, such as a release in another cluster. */
function untried(units: readonly Rendered[]): SideEffects {
  if (units.length === 0) return HARMLESS;
  const names = firstAndRest([...new Set(units.map(({ unit }) => unit.name))]);
  return { clauses: [`may also change ${names}, where it could not be tried`], isHarmless: false };
}

/** Whatever a rule or the command line says that the file belongs to, every unit around it counts. */
function holdersFor(file: string, { options }: Planned, scene: Scene): Promise<Rendered[]> {
  const { kubeconfig, context, snapshot } = options;
  return scene.once(JSON.stringify(['holders', file, context]), async () => {
    const text = await scene.workspace.tree.read(file);
    const isTemplated = text.includes('{{');
    // Only its comments matter in a template, and failing to parse one is slow.
    const query = {
      file,
      reading: readManifests(isTemplated && !text.includes('applylens') ? '' : text, file),
      isTemplated,
    };
    const given = { kubeconfig, snapshot, context };
    const route = await holdersOf({ ...query, given, chosen: 'edited' }, scene);
    return route.type === 'units' ? route.units : [];
  });
}

function isSameUnit(a: Rendered, b: Plan): boolean {
  const [one, other] = [a.contents.chart, b.contents.chart];
  // A chart or a values file whose release was not found is this one's, if this one reads it.
  if (a.contents.result.is === 'failed' && a.contents.result.releases) {
    return speaksForAll(a.unit.entry, b) && b.contents.sources.includes(a.unit.entry);
  }
  if (one && other) return one.name === other.name && one.namespace === other.namespace;
  // Outside a checkout nothing shows that a base has overlays, so it looks like a unit of its own.
  const isBase = !a.unit.deployedBy && !one && a.unit.folder !== b.unit.folder;
  if (isBase && a.contents.entry !== undefined && b.contents.sources.includes(a.contents.entry)) return true;
  return a.unit.key === b.unit.key || (a.unit.folder === b.unit.folder && !a.unit.deployedBy !== !b.unit.deployedBy);
}
