import { equal, objectAt } from '../engine/json';
import { groupKindOf, identityKey, identityOf } from '../engine/object';
import { listed } from '../findings/wording';
import type { Blocker } from '../plan/step';
import type { Repository } from '../units/tool';
import type { Definition, Plan, Rendered, Unit, UnitInfo } from '../units/unit';
import { resultOfChange, type Change, Changes } from '../world/changes';
import { Deploy } from './deploy';
import { followedBy } from './moves';
import { Predictor } from './predictor';
import { gitOpsOf } from './starts';

/** A unit that has deployed the new files before some of the changes that it reads had reached the cluster. */
export interface HeadStart {
  rendered: Rendered;
  plan: Plan;
  /** What it has not seen yet, as a phrase: "the change to its spec.prune". */
  missed: string;
  /** The files in which that is written. */
  files: () => string[];
  /** Set if it has seen other changes, which can depend on those that it has missed. */
  hasSeenSome: boolean;
}

/** A unit whose definition, values or variables the same commit changes. */
export interface EarlyUnit {
  /** The key of its definition and of its deploy. */
  key: string;
  /** Its definition as the cluster has it. */
  live: Definition;
  /** What other deploys do to the objects that it reads, its definition among them. */
  inputs: readonly Change[];
  /** All units, by the key of their deploy. */
  units: ReadonlyMap<string, UnitInfo>;
  /** Set if it ends up waiting for a unit that does not get ready. */
  blockedBy?: Blocker;
}

/** More units than this seldom feed one. Beyond it, only the order in which none of them has run is tried. */
const MOST_WRITERS = 3;

/**
 * Rehearses a unit in the orders that the settled plan does not show: before all the deploys that change what it reads,
 * and after only one of them. `all` is what every deploy does in the end.
 */
export async function headStartsOf(
  runner: EarlyUnit,
  all: Changes,
  repository: Omit<Repository, 'find' | 'all'>,
): Promise<HeadStart[]> {
  const { key, units, blockedBy } = runner;
  const { scene } = repository;
  // All else counts as deployed, so that no order is blamed for a missing Namespace or CRD.
  const without = (unseen: readonly Change[]): Changes =>
    new Changes(all.all.filter((change) => !unseen.includes(change) && change.deploy !== key));
  // It is the old definition that makes a unit wait, or not.
  const old = await unitIn(without(runner.inputs), runner, repository);
  const awaited = blockedBy && identityKey(blockedBy.identity);
  if (!old || old.unit.waitsFor?.some((each) => identityKey(each) === awaited)) return [];
  const before = followedBy(old.unit, units);
  const inputs = runner.inputs.filter(({ deploy }) => !before.has(deploy));
  const writers = [...new Set(inputs.map(({ deploy }) => deploy))];
  const firsts = writers.length > 1 && writers.length <= MOST_WRITERS ? writers : [];
  const orders = firsts
    .map((first) => inputs.filter(({ deploy }) => deploy !== first && !followedBy(units.get(first), units).has(deploy)))
    .filter((unseen) => unseen.length > 0);
  // With none of the changes, only new files can make a unit do anything.
  if (inputs.length > 0 && old.readsCheckout) orders.unshift(inputs);
  const starts = orders.map(async (unseen) => {
    const others = without(unseen);
    const made = unseen.length === runner.inputs.length ? old : await unitIn(others, runner, repository);
    const waited = followedBy(made?.unit, units);
    if (!made || unseen.some(({ deploy }) => waited.has(deploy))) return [];
    // A review skips a settled unit that reads no changed file. Here it matters what it no longer finds, too.
    const rendered = await scene.open({ ...made.unit, settled: undefined });
    const deploy = await Deploy.of([rendered], { key, scene, predictor: new Predictor(), others });
    const [plan] = (await deploy.finish()).plans;
    return plan ? [{ rendered, plan, hasSeenSome: unseen !== inputs, ...(await describe(unseen, runner)) }] : [];
  });
  return (await Promise.all(starts)).flat();
}

/** The unit as its controller makes it after these changes. Undefined if it has none. */
async function unitIn(
  others: Changes,
  { live }: EarlyUnit,
  base: Omit<Repository, 'find' | 'all'>,
): Promise<{ unit: Unit; readsCheckout: boolean } | undefined> {
  const world = base.world.at({ others, memory: new Map() });
  const repository: Repository = {
    ...base,
    notes: [],
    find: (...address) => world.find(...address),
    all: (groupKind) => world.all(groupKind),
  };
  const identity = identityOf(live.object);
  const gitops = gitOpsOf(identity, base.scene);
  const found = await world.find(groupKindOf(identity), identity.namespace, identity.name);
  if (!gitops || found.is === 'absent') return undefined;
  const definition = found.is === 'present' ? found.value : live;
  try {
    const origins = await gitops.originsOf(definition, repository);
    const unit = await gitops.unitOf(definition, repository);
    return unit && { unit, readsCheckout: origins.some(({ url }) => repository.isOurs(url)) };
  } catch {
    // A definition that leads to no files deploys nothing, and its successor has a plan of its own.
    base.scene.signal?.throwIfAborted();
    return undefined;
  }
}

async function describe(
  unseen: readonly Change[],
  { key, live }: EarlyUnit,
): Promise<Pick<HeadStart, 'missed' | 'files'>> {
  const parts = unseen.map(async (change) => {
    const { identity, manifest } = change;
    const isOwn = identityKey(identity) === key;
    const after = await resultOfChange(change);
    if (!isOwn || after.is !== 'stored') {
      const what = isOwn ? 'its definition' : `the ${identity.kind} ${identity.name}`;
      return { what: [what], manifest, fields: [[]] };
    }
    const [old = {}, next = {}] = [objectAt(live.object, 'spec'), objectAt(after.object, 'spec')];
    const keys = Object.keys({ ...old, ...next }).filter((each) => !equal(old[each], next[each]));
    const what = keys.length > 0 ? keys.map((each) => `its spec.${each}`) : ['its definition'];
    return { what, manifest, fields: keys.map((each) => ['spec', each]) };
  });
  const all = await Promise.all(parts);
  // Finding a line can take further renders, and most head starts do no harm.
  const files = (): string[] => [
    ...new Set(all.flatMap(({ manifest, fields }) => fields.flatMap((field) => manifest?.locate(field)[0].file ?? []))),
  ];
  return { missed: `the change to ${listed([...new Set(all.flatMap(({ what }) => what))])}`, files };
}
