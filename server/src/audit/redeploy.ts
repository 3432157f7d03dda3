import type { Reader } from '../cluster/cluster';
import { identityKey, identityOf, type KubeObject } from '../engine/object';
import { type Manifest, startOf } from '../manifest/manifest';
import type { Options } from '../options/options';
import { standIn, type Step } from '../plan/step';
import { planObject } from '../planning/object';
import { planUnits } from '../planning/planner';
import { chooseApplier, orderOf } from '../tools/choose';
import type { ToolName } from '../tools/send/applier';
import { deployingUser } from '../units/procedure';
import type { Deployer } from '../units/records';
import { Scene } from '../units/scene';
import type { Choice, Lookup } from '../units/tool';
import { EMPTY, readyUnit, type UnitInfo } from '../units/unit';
import { Changes } from '../world/changes';
import { type Moment, World } from '../world/world';

/** Plans the apply of a manifest to an object that has been listed. */
export type Redeploy = (manifest: KubeObject, live: KubeObject, deployer: Deployer) => Promise<Step>;

/** The tool that makes a deployer's next deploy: the one that `--applier` names, or else the same as last time. */
export function nextToolOf(deployer: Deployer, { applier = 'auto' }: Options): ToolName {
  return applier === 'auto' ? (deployer.runBy ?? deployer.tool) : applier;
}

export function changesTool(deployer: Deployer, options: Options): boolean {
  return nextToolOf(deployer, options) !== nextToolOf(deployer, {});
}

/** What stands for a unit that is made from the cluster's records. */
export function unitNamed(name: string, given: Options): UnitInfo {
  const identity = standIn('Unit', name);
  return { key: `audit ${name}`, name, identity, entry: '', flags: { given, fallback: {} } };
}

/**
 * Rehearses as a check does, but each object by itself: the objects of one unit are listed at different times, and a
 * large cluster does not fit in memory. The planner finds the object as it was listed, and nothing keeps it afterwards.
 */
export function redeployer(given: Scene, { cluster, reader }: World, options: Options): Redeploy {
  const listed = new Map<string, KubeObject>();
  const get: Reader['get'] = (resource, namespace, name) => {
    const live = listed.get(identityKey({ ...resource, namespace, name }));
    return live?.apiVersion === resource.apiVersion ? Promise.resolve(live) : reader.get(resource, namespace, name);
  };
  const world = new World(cluster, Object.assign(Object.create(reader) as Reader, { get }));
  const scene = new Scene(given.workspace, given.tools, () => Promise.resolve(world), given.signal);
  const moment: Moment = { others: Changes.NONE, memory: new Map() };
  // The selector has chosen the live object already. Its record may lack those labels.
  const flags = { ...options, selector: undefined };

  const plan = async (manifest: Manifest, deployer: Deployer): Promise<Step> => {
    const choose = (lookup: Lookup): Promise<Choice> => chooseAgain(lookup, deployer, scene);
    const job = { manifest, contents: EMPTY, choose, user: deployingUser({}, flags), options: flags, terms: '' };
    const { step } = await planObject({ job, scene, moment, kindMoment: moment, order: await orderOf(flags, scene) });
    // Only a change has consequences for other objects, and most objects have none.
    if (step.outcome !== 'change') return step;
    const unit = readyUnit(unitNamed(deployer.unit, flags), { ...EMPTY, manifests: [manifest], procedure: { choose } });
    const [whole] = await planUnits([unit], scene);
    return whole?.items[0]?.step ?? step;
  };

  return (object, live, deployer) => {
    const key = identityKey(identityOf(live));
    listed.set(key, live);
    return plan(withoutSource(object), deployer).finally(() => listed.delete(key));
  };
}

async function chooseAgain(lookup: Lookup, deployer: Deployer, { tools }: Scene): Promise<Choice> {
  const isMove = changesTool(deployer, lookup.options);
  const options = {
    ...lookup.options,
    applier: nextToolOf(deployer, lookup.options),
    serverSide: typeof lookup.options.serverSide === 'boolean' ? lookup.options.serverSide : undefined,
    namespace: identityOf(lookup.manifest).namespace ?? lookup.options.namespace,
  };
  // The user's kuberc says nothing of how someone else deploys.
  const asked = { ...lookup, options, kuberc: undefined };
  const choice = await chooseApplier(deployer.record?.repeat(asked, isMove) ?? asked, tools);
  // The Flux or Argo CD object that is to take over does not exist yet, so there is nothing to say of it.
  return { ...choice, anew: undefined, notes: isMove ? [] : choice.notes };
}

/** A record is in no file. */
function withoutSource(object: KubeObject): Manifest {
  return {
    object,
    directives: [],
    locate: () => [startOf('')],
    fieldsAt: () => [],
    fieldsIn: () => [],
    plainText: () => undefined,
    edit: () => Promise.resolve(undefined),
    comment: () => undefined,
  };
}
