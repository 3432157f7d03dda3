import { join, sep } from 'node:path';
import { at, type Json, listAt, stringAt } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import type { Options } from '../../options/options';
import { below, firstSet, kustomizeOverride } from '../overrides';

/*
 * For a file that is checked outside its checkout's units, an Application can change objects on their way from the
 * repository. Each function here names a setting that may touch an object, if there is one.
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

/** Values files and parameters are in the render if the user gave the same ones as flags, the files in the same order. */
function helmOverride(helm: Json | undefined, { values = [], set = [] }: Given): string | undefined {
  const files = listAt(helm, 'valueFiles');
  const places = files.map((file) => {
    const tail = typeof file === 'string' ? join(file.replace(/^(\$[\w-]+\/|\.\.?\/|\/)+/, '')) : '';
    return values.findLastIndex((path) => path.endsWith(`${sep}${tail}`));
  });
  // The chart's own values.yaml comes first unasked.
  const isGiven = (place: number, i: number): boolean =>
    place > (places[i - 1] ?? -1) || (i === 0 && files[0] === 'values.yaml');
  const isSet = (parameter: Json): boolean =>
    at(parameter, 'forceString') !== true &&
    set.includes(`${stringAt(parameter, 'name') ?? ''}=${stringAt(parameter, 'value') ?? ''}`);
  if (!places.every(isGiven)) return 'valueFiles';
  if (!listAt(helm, 'parameters').every(isSet)) return 'parameters';
  return firstSet(helm, ['values', 'valuesObject', 'fileParameters', 'namespace', 'kubeVersion', 'apiVersions']);
}
