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
