import { join, sep } from 'node:path';
import { at, equal, isEmpty, type Json, type JsonObject, listAt, stringAt, stringifyJson } from '../../engine/json';
import { identityOf, type KubeObject } from '../../engine/object';
import type { Options } from '../../options/options';
import { selects } from '../../tools/flux/send/selection';
import { yamlIn } from './gitops';

/*
 * An Application, a Kustomization or a HelmRelease can change objects on their way from the repository. We do not
 * apply those settings. Each function here names one that may touch an object, if there is one.
 */

type Given = Pick<Options, 'values' | 'set'>;

export function applicationOverride(application: KubeObject, manifest: KubeObject, given: Given): string | undefined {
  const sources = listAt(application, 'spec', 'sources');
  const found = (sources.length > 0 ? sources : [at(application, 'spec', 'source')]).map(
    (source) =>
      below('helm', helmOverride(at(source, 'helm'), given)) ??
      below('kustomize', kustomizeOverride(at(source, 'kustomize'), manifest, 'namespace')) ??
      (at(source, 'plugin') ? 'plugin' : undefined),
  );
  return below(sources.length > 0 ? 'spec.sources[]' : 'spec.source', found.find(Boolean));
}

export function kustomizationOverride(kustomization: KubeObject, manifest: KubeObject): string | undefined {
  const spec = at(kustomization, 'spec');
  const substitutes = !isEmpty(at(spec, 'postBuild')) && stringifyJson(manifest).includes('${');
  return below('spec', substitutes ? 'postBuild' : kustomizeOverride(spec, manifest, 'targetNamespace'));
}

/** `reused` holds the release's stored values, if the chart was rendered with them. */
export function helmReleaseOverride(
  release: KubeObject,
  manifest: KubeObject,
  reused: JsonObject | undefined,
): string | undefined {
  const spec = at(release, 'spec');
  const renderers = listAt(spec, 'postRenderers').map((renderer) => at(renderer, 'kustomize'));
  if (!isEmpty(at(spec, 'valuesFrom'))) return 'spec.valuesFrom';
  if (!isEmpty(at(spec, 'chart', 'spec', 'valuesFiles'))) return 'spec.chart.spec.valuesFiles';
  if (renderers.some((renderer) => kustomizeOverride(renderer, manifest, 'namespace'))) return 'spec.postRenderers';
  return equal(at(spec, 'values') ?? {}, reused ?? {}) ? undefined : 'spec.values';
}

/** Values files and parameters are in the render if the user gave the same ones as flags. */
function helmOverride(helm: Json | undefined, { values = [], set = [] }: Given): string | undefined {
  const isGiven = (file: Json): boolean => {
    const tail = typeof file === 'string' ? join(file.replace(/^(\$\w+\/|\.\.?\/|\/)+/, '')) : '';
    return file === 'values.yaml' || values.some((path) => path.endsWith(`${sep}${tail}`));
  };
  const isSet = (parameter: Json): boolean =>
    at(parameter, 'forceString') !== true &&
    set.includes(`${stringAt(parameter, 'name') ?? ''}=${stringAt(parameter, 'value') ?? ''}`);
  if (!listAt(helm, 'valueFiles').every(isGiven)) return 'valueFiles';
  if (!listAt(helm, 'parameters').every(isSet)) return 'parameters';
  return firstSet(helm, ['values', 'valuesObject', 'fileParameters']);
}

function kustomizeOverride(settings: Json | undefined, manifest: KubeObject, namespaceKey: string): string | undefined {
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

function firstSet(settings: Json | undefined, names: string[]): string | undefined {
  return names.find((name) => !isEmpty(at(settings, name)) && at(settings, name) !== '');
}

function below(parent: string, setting: string | undefined): string | undefined {
  return setting && `${parent}.${setting}`;
}
