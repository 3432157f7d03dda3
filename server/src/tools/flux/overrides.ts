import { at, equal, isEmpty, type JsonObject, listAt, stringifyJson } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import { below, kustomizeOverride } from '../overrides';

/*
 * For a file that is checked outside its checkout's units, a Kustomization or a HelmRelease can change objects on their way from the
 * repository. Each function here names a setting that may touch an object, if there is one.
 */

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
