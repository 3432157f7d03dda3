import { at, isObject, type Json, stringAt } from '../engine/json';
import { annotation, type KubeObject, label, LAST_APPLIED } from '../engine/object';

const PLACEHOLDER = /(?<!\$)\$\{[A-Za-z_]\w*(?::?[-=?+][^${}]*)?\}/;
const CHART_TEMPLATE = /\{\{-? *(?:\.(?:Values|Release|Chart)\.|include ")/;
/** Under these keys, `${…}` and `{{ … }}` are meant for a program that runs later. */
const PROGRAM_TEXT = new Set(['command', 'args', 'script', 'description', LAST_APPLIED]);
const FILE_NAME = /\.[a-z]+$/;
const SUBSTITUTE = 'kustomize.toolkit.fluxcd.io/substitute';

/** Why an object is not what will be applied, if it is not. docs/configuration.md gives the rule. */
export function fragmentReason(object: KubeObject): string | undefined {
  if (at(object, 'sops', 'mac') !== undefined) {
    return 'This object is encrypted with SOPS, so it is not applied as it stands. Check the output of `sops -d` with `-f -`.';
  }
  if (stringAt(object, 'kind') === 'CustomResourceDefinition') return undefined;
  // A chart may render the values that a HelmRelease or an Application hands to it.
  const handsOverValues = /^(?:Helm|Application)/.test(stringAt(object, 'kind') ?? '');
  if (!handsOverValues && holds(object, CHART_TEMPLATE, false)) {
    return 'This object holds a {{ … }} template, so it is not applied as it stands. Check its chart with --chart.';
  }
  const optedOut = [annotation(object, SUBSTITUTE), label(object, SUBSTITUTE)].includes('disabled');
  if (optedOut || !holds(object, PLACEHOLDER, false)) return undefined;
  return 'This object holds a ${…} placeholder, so it is not applied as it stands. Substitute it, and check the result with `-f -`.';
}

function holds(value: Json | undefined, pattern: RegExp, keysAreFiles: boolean): boolean {
  if (typeof value === 'string') return value.includes('{') && !value.includes('\n') && pattern.test(value);
  if (Array.isArray(value)) return value.some((item) => holds(item, pattern, false));
  if (!isObject(value)) return false;
  return Object.keys(value).some((key) => {
    if (PROGRAM_TEXT.has(key) || (keysAreFiles && FILE_NAME.test(key))) return false;
    return holds(value[key], pattern, key === 'data' || key === 'stringData');
  });
}
