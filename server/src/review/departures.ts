import { groupKindOf, type Identity, identityKey, identityOf } from '../engine/object';
import { deleteCommand } from '../plan/commands';
import { findingFor } from '../world/world';
import { notChecked } from '../findings/not-checked';
import type { Manifest } from '../manifest/manifest';
import { readManifests } from '../manifest/reader';
import { keyOf, orphan, type Step, unchecked } from '../plan/step';
import { planUnits } from '../planning/planner';
import type { Revision } from '../tree/revision';
import { isManifestName } from '../tree/tree';
import { EMPTY, hasFailed, itemsOf, readyUnit, type Plan, type Planned, type Rendered } from '../units/unit';
import { isSame } from './difference';
import type { Side } from './sides';

/** Both sides of a review, with their plans. */
export interface BothSides {
  head: Side;
  base: Side;
  revision: Revision;
  plans: readonly Plan[];
  earlier: readonly Plan[];
}

/** The steps for what these plans of the base had and the working tree has not, where no tool's pruning has given one. */
export async function departures(
  undone: readonly Planned[],
  earlier: readonly Plan[],
  comparison: BothSides,
): Promise<Planned[]> {
  const { plans, head, revision } = comparison;
  const present = new Set(plans.flatMap(({ items }) => items.map(({ step }) => keyOf(step))));
  const byKey = new Map(plans.map((plan) => [plan.unit.key, plan]));
  // Text that cannot be read may still hold the object.
  const hasUnreadFile = plans.some(
    ({ unit, contents }) => !unit.folder && contents.problems.length > 0 && revision.changed.has(unit.entry),
  );
  const gone = undone.filter(({ step, manifest }) => manifest && !present.has(keyOf(step)) && present.add(keyOf(step)));
  const unknown = await withUnknownRecords(earlier, comparison.base);
  const units = earlier.flatMap((old): Rendered[] => {
    const twin = byKey.get(old.unit.key);
    const { unit, contents } = twin ?? old;
    const isBroken = doesNotRender(old);
    if ((twin && hasFailed(twin.contents)) || (hasUnreadFile && !old.unit.folder)) return [];
    // A controller prunes by its own records, and the objects of a unit that is gone fare as its definition does.
    if (old.unit.deployedBy && (!twin || isBroken) && !(twin && unknown.has(old))) return [];
    const own = gone.filter(({ plan }) => plan === old);
    const otherSteps = async (): Promise<Step[]> =>
      isBroken
        ? [unrenderedBase(old, comparison)]
        : (await Promise.all(own.map((item) => fateOf(item, comparison)))).flat();
    const build = { ...EMPTY, entry: contents.entry, procedure: { otherSteps } };
    return isBroken || own.length > 0 ? [readyUnit({ ...unit, command: undefined }, build)] : [];
  });
  // Planning adds what each deletion takes along.
  return itemsOf(await planUnits(units, head.scene));
}

function doesNotRender({ contents }: Plan): boolean {
  return hasFailed(contents) || contents.problems.length > 0;
}

/** Offline a controller's records come from rendering the base. A folder that the base lacks has deployed nothing. */
async function withUnknownRecords(earlier: readonly Plan[], { scene }: Side): Promise<Set<Plan>> {
  const broken = earlier.filter((plan) => plan.unit.flags.given.offline && doesNotRender(plan));
  const exists = await Promise.all(
    broken.map(async ({ unit }) => unit.folder === undefined || (await scene.workspace.tree.kind(unit.folder))),
  );
  return new Set(broken.filter((_, i) => exists[i]));
}

function unrenderedBase({ unit, problems, items }: Plan, { revision, head }: BothSides): Step {
  const [problem] = problems;
  const cause = problem
    ? `${head.scene.workspace.nameOf(problem.location)}: ${problem.message}`
    : (items[0]?.step.findings[0]?.message ?? '');
  const consequence = 'All its objects count as changed, and one that the change removes would be missed.';
  const advice = 'Choose a --base that renders, or add --allow-unchecked if this change is what mends it.';
  const why = `At the base, ${revision.commit.slice(0, 7)}, ${unit.name} does not render (${cause.replace(/\.$/, '')}). ${consequence} ${advice}`;
  return unchecked({ identity: unit.identity }, notChecked('bad-base', why));
}

async function fateOf({ step, plan: { unit }, options }: Planned, comparison: BothSides): Promise<Step[]> {
  const { scene } = comparison.head;
  const { stored, assessment, identity, context, recordedAt } = step;
  if (!stored) return [step];
  const { live, kind } = stored;
  if (!live) return [];
  const tool = scene.tools.find(({ name }) => name === assessment?.applier.tool);
  if (unit.deployedBy) {
    // Another unit has taken it over.
    const parent = tool?.gitops?.parentOf(live);
    if (parent && parent.name !== identityOf(unit.deployedBy.object).name) return [];
  } else if (tool?.gitops) {
    const file = await newHomeOf(identity, comparison);
    const doubt = file
      ? `The object has moved from ${unit.name} to ${scene.workspace.shorten(file)}, which this input does not cover.`
      : `The object is gone from ${unit.name}, and it is not known what deployed it.`;
    try {
      const steps = file ? undefined : await tool.leaves?.(live, options, scene);
      return steps ?? [unchecked(step, notChecked('beyond-model', `${doubt} Check with --repo.`), stored)];
    } catch (error) {
      return [unchecked(step, findingFor(error), stored)];
    }
  }
  const object = { identity, context, aim: step.aim, recordedAt, kind, live };
  const command = deleteCommand(object, { ...options, shell: scene.workspace.host.shell });
  return [orphan(object, unit.name, 'nothing prunes it', [command])];
}

/** A changed file outside the input that has gained the object. Flux or Argo CD may deploy that file too. */
async function newHomeOf(identity: Identity, comparison: BothSides): Promise<string | undefined> {
  const isIt = ({ object }: Manifest): boolean => nameOf(identityOf(object)) === nameOf(identity);
  return (await filesOutside(comparison)).find(({ now, then }) => now.some(isIt) && !then.some(isIt))?.file;
}

/** The steps of the objects that have only come from another file. `-f` may name only the file that they moved to. */
export async function movedAmong(changed: readonly Planned[], comparison: BothSides): Promise<Set<Step>> {
  const inFiles = changed.filter(
    ({ step, plan: { unit } }) => step.type === 'update' && !unit.folder && !unit.deployedBy,
  );
  const removed = inFiles.length > 0 ? (await filesOutside(comparison)).filter(({ now }) => now.length === 0) : [];
  const byName = new Map(
    removed.flatMap(({ then }) => then).map((each) => [identityKey(identityOf(each.object)), each]),
  );
  const moved = inFiles.filter(
    ({ manifest }) => manifest && isSame(manifest, byName.get(identityKey(identityOf(manifest.object)))),
  );
  return new Set(moved.map(({ step }) => step));
}

/** The objects of the changed files that the working tree's units do not read. */
function filesOutside({
  head,
  base,
  revision,
}: BothSides): Promise<{ file: string; now: Manifest[]; then: Manifest[] }[]> {
  const objectsIn = async ({ scene }: Side, file: string): Promise<Manifest[]> =>
    readManifests(await scene.workspace.tree.read(file).catch(() => ''), file).manifests;
  return head.scene.once('files outside', () => {
    const read = new Set(head.units.flatMap(({ contents }) => contents.sources));
    const files = [...revision.changed].filter((file) => isManifestName(file) && !read.has(file));
    return Promise.all(
      files.map(async (file) => ({ file, now: await objectsIn(head, file), then: await objectsIn(base, file) })),
    );
  });
}

function nameOf(identity: Identity): string {
  return `${groupKindOf(identity)} ${identity.name}`;
}
