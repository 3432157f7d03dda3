// A Kustomization or a HelmRelease with a `kubeConfig` deploys to another cluster.
import { parse } from 'yaml';
import { ifPresent } from '../../engine/fact';
import { at, type Json, listAt, stringAt } from '../../engine/json';
import { identityOf, type KubeObject } from '../../engine/object';
import { type Destination, followedTo } from '../../units/destination';
import type { Repository } from '../../units/tool';
import { type Definition, EMPTY, readyUnit, type Unit } from '../../units/unit';
import { controllerUnit } from '../controller-unit';
import { textsIn } from '../texts';

/** The unit that `make` gives, in the cluster that the definition deploys to. */
export async function unitInItsCluster(
  definition: Definition,
  repository: Repository,
  make: (definition: Definition, repository: Repository) => Promise<Unit>,
): Promise<Unit> {
  if (!at(definition.object, 'spec', 'kubeConfig')) return make(definition, repository);
  const destination = await destinationOf(definition.object, repository);
  const there = await followedTo(destination, repository);
  if (there) return make(definition, there);
  const unit = controllerUnit(definition, repository.flags);
  return readyUnit(unit, { ...EMPTY, result: { is: 'elsewhere', cluster: destination.name ?? '' } }).unit;
}

async function destinationOf(definition: KubeObject, repository: Repository): Promise<Destination> {
  const { namespace } = identityOf(definition);
  const reference = at(definition, 'spec', 'kubeConfig');
  const [map, secret] = ['configMapRef', 'secretRef'].map((key) => stringAt(reference, key, 'name'));
  // Cluster API names the Secret after its cluster.
  const name = (map ?? secret ?? '').replace(/-kubeconfig$/, '');
  const holder = ifPresent(await repository.find(map ? 'ConfigMap' : 'Secret', namespace, map ?? secret ?? ''))?.object;
  if (map) return { name, server: stringAt(holder, 'data', 'address') };
  const keys = [stringAt(reference, 'secretRef', 'key') ?? ['value', 'value.yaml']].flat();
  const values = textsIn(holder);
  const text = keys.map((key) => values.get(key)).find(Boolean);
  return { name, server: text && serverIn(text) };
}

/** Undefined for what is no kubeconfig, such as an encrypted one. */
function serverIn(text: string): string | undefined {
  let config: Json;
  try {
    config = parse(text, { logLevel: 'silent' }) as Json;
  } catch {
    return undefined;
  }
  const named = (list: string, name: Json | undefined): Json | undefined =>
    listAt(config, list).find((each) => at(each, 'name') === name);
  const context = named('contexts', at(config, 'current-context'));
  return stringAt(named('clusters', at(context, 'context', 'cluster')), 'cluster', 'server');
}
