import { ifPresent } from '../../engine/fact';
import { at, equal, type Json, listAt, stringAt } from '../../engine/json';
import { groupKindOf, type Identity, identityOf, type KubeObject } from '../../engine/object';
import { mergeOptions } from '../../options/options';
import type { Blocker } from '../../plan/step';
import type { Repository } from '../../units/tool';
import type { World } from '../../world/world';
import { sourceRefIn } from './source';

/** The objects of its own kind that a Kustomization or a HelmRelease waits for. */
export function dependenciesOf(definition: KubeObject): Identity[] {
  return listAt(definition, 'spec', 'dependsOn').map((each) => dependency(each, definition));
}

/** Set if it waits for a definition that neither the cluster nor any unit has. */
export async function missingDependency(definition: KubeObject, repository: Repository): Promise<Blocker | undefined> {
  const { flags } = repository;
  // The files that `--gitops` names may be only a part of what the cluster is to get.
  if (mergeOptions([flags.given, flags.fallback]).gitops?.length) return undefined;
  const own = identityOf(definition);
  for (const { namespace, name } of dependenciesOf(definition)) {
    const found = await repository.find(groupKindOf(own), namespace, name);
    if (found.is === 'absent') {
      return { identity: own, why: `the ${own.kind} ${own.name} waits for ${name}, which does not exist` };
    }
  }
  return undefined;
}

/**
 * The Kustomizations that must have applied a commit before this one starts on it. Flux compares commits only where
 * both read one source, and where no `readyExpr` takes the place of its own check.
 */
export async function followedBy(kustomization: KubeObject, world: World): Promise<Identity[]> {
  const sourceOf = (object: KubeObject): Json => {
    const { kind, namespace, name } = sourceRefIn(at(object, 'spec', 'sourceRef'), object);
    return [kind, namespace, name];
  };
  const followed = listAt(kustomization, 'spec', 'dependsOn').map(async (each) => {
    if (stringAt(each, 'readyExpr')) return [];
    const identity = dependency(each, kustomization);
    const other = ifPresent(await world.get(groupKindOf(identity), identity.namespace, identity.name));
    // One that is new has applied nothing earlier, so it is ready only with this commit.
    return !other || equal(sourceOf(other), sourceOf(kustomization)) ? [identity] : [];
  });
  return (await Promise.all(followed)).flat();
}

function dependency(entry: Json, definition: KubeObject): Identity {
  const own = identityOf(definition);
  return { ...own, namespace: stringAt(entry, 'namespace') ?? own.namespace, name: stringAt(entry, 'name') ?? '' };
}
