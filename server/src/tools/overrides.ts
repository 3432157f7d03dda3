import { at, isEmpty, type Json, listAt, stringAt, stringifyJson } from '../engine/json';
import { identityOf, type KubeObject } from '../engine/object';
import { yamlIn } from '../manifest/yaml-document';
import { selects } from './flux/send/selection';

/** The Kustomize setting of a Flux or Argo CD object that may change an object, if there is one. */
export function kustomizeOverride(
  settings: Json | undefined,
  manifest: KubeObject,
  namespaceKey: string,
): string | undefined {
  const { name, namespace } = identityOf(manifest);
  const moved = stringAt(settings, namespaceKey);
  if (moved && namespace && moved !== namespace) return namespaceKey;
  if (listAt(settings, 'patches').some((patch) => mayPatch(patch, manifest))) return 'patches';
  if (listAt(settings, 'replicas').some((entry) => stringAt(entry, 'name') === name)) return 'replicas';
  const images = stringifyJson(manifest).includes('"image":') ? ['images'] : [];
  return firstSet(settings, ['components', 'namePrefix', 'nameSuffix', 'commonLabels', 'commonAnnotations', ...images]);
}

/** A patch without a target names its object itself. */
function mayPatch(patch: Json, manifest: KubeObject): boolean {
  const body = yamlIn(at(patch, 'patch'));
  const named = { kind: at(body, 'kind') ?? null, name: at(body, 'metadata', 'name') ?? null };
  const several = /^---/m.test(stringAt(patch, 'patch')?.trim().slice(1) ?? '');
  return selects(at(patch, 'target') ?? (several ? {} : named), manifest) !== false;
}

export function firstSet(settings: Json | undefined, names: string[]): string | undefined {
  return names.find((name) => !isEmpty(at(settings, name)) && at(settings, name) !== '');
}

export function below(parent: string, setting: string | undefined): string | undefined {
  return setting && `${parent}.${setting}`;
}
