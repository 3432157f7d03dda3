import { at } from '../../../engine/json';
import {
  annotation,
  groupKindOf,
  type Identity,
  identityKey,
  identityOf,
  type KubeObject,
  label,
} from '../../../engine/object';
import { deletion, orphan, type Step, unchecked } from '../../../plan/step';
import type { Scene } from '../../../units/scene';
import type { GitOps, Repository } from '../../../units/tool';
import { type UnitBuild, type Definition, EMPTY } from '../../../units/unit';
import { findingFor, required, type World } from '../../../world/world';
import { controllerUnit } from '../../controller-unit';
import { inventoryOf } from '../inventory';
import { KUSTOMIZATION_ORDER } from '../order';
import { fluxOperator, OPERATOR_PREFIX, OPERATOR_SUBJECT, RESOURCE_SET_PREFIX } from '../send/operator';
import { inputsOf } from './inputs';
import { isPaused } from './instance';
import { resourcesOf } from './resources';

export const RESOURCE_SET = `ResourceSet.${OPERATOR_PREFIX}`;

const UNKNOWN_FATE = 'It is not known whether Flux Operator deletes this object.';

/** A ResourceSet has its objects in itself, so it reads no repository. It is found where a unit deploys it. */
export const RESOURCE_SETS: GitOps = {
  kinds: [RESOURCE_SET],
  optionalKinds: [RESOURCE_SET],
  originsOf: () => Promise.resolve([]),
  unitOf: (definition, repository) =>
    Promise.resolve({
      ...controllerUnit(definition, repository.flags),
      render: (scene) => contentsOf(definition, repository, scene),
    }),
  parentOf(live) {
    const [name, namespace] = ['name', 'namespace'].map((part) => label(live, `${RESOURCE_SET_PREFIX}/${part}`));
    return name ? { groupKind: RESOURCE_SET, namespace, name } : undefined;
  },
  takesAlong: (live, world) =>
    isPaused(live) ? Promise.resolve([]) : removals(inventoryOf(live), live, 'it goes with', world),
};

async function contentsOf(definition: Definition, repository: Repository, scene: Scene): Promise<UnitBuild> {
  const { object: set, manifest } = definition;
  const { world } = repository;
  const identity = identityOf(set);
  const { inputs, notes } = await inputsOf(definition, repository);
  // With providers that export nothing, the templates are not filled in at all.
  const isIdle = inputs.length === 0 && at(set, 'spec', 'inputsFrom') !== undefined;
  const manifests = isIdle ? [] : await resourcesOf(definition, inputs, world, scene.environment);
  const files = [manifest, ...inputs.map(({ written }) => written?.manifest)].flatMap(
    (each) => each?.locate([])[0].file ?? [],
  );
  const otherSteps = async (): Promise<Step[]> => {
    const live = required(await world.get(RESOURCE_SET, identity.namespace, identity.name), UNKNOWN_FATE);
    const made = manifests.map(({ object }) => identityOf(object));
    const kept = new Set(made.flatMap((each) => [each, { ...each, namespace: undefined }]).map(identityKey));
    const gone = inventoryOf(live).filter((entry) => !kept.has(identityKey(entry)));
    return removals(gone, set, 'it is no longer made by', world);
  };
  return {
    ...EMPTY,
    manifests,
    sources: [...new Set(files)],
    notes,
    procedure: {
      choose: () => Promise.resolve({ applier: fluxOperator(set), madeFrom: [set] }),
      order: { ...KUSTOMIZATION_ORDER, subject: OPERATOR_SUBJECT },
      otherSteps,
      blockedBy: isPaused(set) ? { identity, why: `the ResourceSet ${identity.name} is suspended` } : undefined,
    },
  };
}

/** It deletes what still bears its labels, unless an annotation spares that. `relation` leads up to the set's name. */
async function removals(entries: Identity[], set: KubeObject, relation: string, world: World): Promise<Step[]> {
  const { name, namespace } = identityOf(set);
  const stepFor = async (entry: Identity): Promise<Step[]> => {
    const live = required(await world.get(groupKindOf(entry), entry.namespace, entry.name), UNKNOWN_FATE);
    const owner = live && RESOURCE_SETS.parentOf(live);
    if (!live || owner?.name !== name || owner.namespace !== namespace) return [];
    const liveObject = await world.liveObjectOf(live);
    return annotation(live, `${OPERATOR_PREFIX}/prune`) === 'disabled'
      ? [orphan(liveObject, `the ResourceSet ${name}`, 'it is marked `prune: disabled`')]
      : [deletion(liveObject, OPERATOR_SUBJECT, `${relation} the ResourceSet ${name}`)];
  };
  const steps = entries.map((entry) =>
    stepFor(entry).catch((error: unknown) => [unchecked(world.addressOf(entry), findingFor(error))]),
  );
  return (await Promise.all(steps)).flat();
}
