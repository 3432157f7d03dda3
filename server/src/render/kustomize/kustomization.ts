import { at, isObject, type Json, listAt, type Pointer } from '../../engine/json';
import { remembering } from '../../engine/remembering';
import type { Location } from '../../manifest/manifest';
import type { YamlDocument } from '../../manifest/yaml-document';
import { looksRemote } from './remote-entry';
import type { StandIns } from './stand-ins';

export const KUSTOMIZATION_NAMES: readonly string[] = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** `plugin` is the configuration of a generator, transformer or validator. */
export type Role = 'resource' | 'component' | 'patch' | 'plugin' | 'data';

/** A path that Kustomize would load, or YAML that stands in its place. */
export interface Reference {
  role: Role;
  text: string;
  inline: boolean;
  pointer: Pointer;
}

export interface Kustomization {
  dir: string;
  document: YamlDocument;
  /** What it reads, in the order of applying. */
  parts: KustomizationPart[];
  standIns: StandIns;
}

export interface KustomizationPart {
  reference: Reference;
  /** The kustomization or plugin configuration that names it. */
  owner: YamlDocument;
  file?: string;
  kustomization?: Kustomization;
}

export function placeOf({ owner, reference }: KustomizationPart): Location {
  return owner.locate(reference.pointer)[0];
}

/** A kustomization and all that it includes, each once and before its own parts. */
export function everyKustomization(top: Kustomization): Kustomization[] {
  const all = new Set([top]);
  for (const { parts } of all) for (const { kustomization } of parts) if (kustomization) all.add(kustomization);
  return [...all];
}

/** `*` stands for each item of a list. `either` takes a path or YAML, and `keyed` is `KEY=PATH` or a path. */
type ReferenceRule = [pattern: string, role: Role, form?: 'inline' | 'either' | 'keyed'];

const generatorRules = (prefix: string): ReferenceRule[] => [
  [`${prefix}files.*`, 'data', 'keyed'],
  [`${prefix}envs.*`, 'data'],
  [`${prefix}env`, 'data'],
];

const chartRules = (prefix: string): ReferenceRule[] => [
  [`${prefix}valuesFile`, 'data'],
  [`${prefix}additionalValuesFiles.*`, 'data'],
];

// In the order in which Kustomize applies them.
const KUSTOMIZATION_RULES: ReferenceRule[] = [
  ['resources.*', 'resource'],
  ['bases.*', 'resource'],
  ...generatorRules('configMapGenerator.*.'),
  ...generatorRules('secretGenerator.*.'),
  ...chartRules('helmCharts.*.'),
  ['generators.*', 'plugin', 'either'],
  ['components.*', 'component'],
  ['patchesStrategicMerge.*', 'patch', 'either'],
  // An older form, which Kustomize has dropped. The file is a patch all the same.
  ['patches.*', 'patch', 'either'],
  ['patches.*.path', 'patch'],
  ['patches.*.patch', 'patch', 'inline'],
  ['patchesJson6902.*.path', 'patch'],
  ['patchesJson6902.*.patch', 'patch', 'inline'],
  ['replacements.*.path', 'data'],
  ['transformers.*', 'plugin', 'either'],
  ['validators.*', 'plugin', 'either'],
  ['crds.*', 'data'],
  ['configurations.*', 'data'],
  ['openapi.path', 'data'],
];

const PLUGIN_RULES: ReferenceRule[] = [
  ['path', 'patch'],
  ['paths.*', 'patch', 'either'],
  ['replacements.*.path', 'data'],
  ['targetFilePath', 'data'],
  ...generatorRules(''),
  ...chartRules(''),
];

export function referencesOf(kustomization: Json): Reference[] {
  return follow(kustomization, KUSTOMIZATION_RULES, []);
}

/** Built-in plugins load files too. */
export function pluginReferencesOf(configuration: Json, base: Pointer = []): Reference[] {
  const items = listAt(configuration, ...base, 'items').map((_, i) => [...base, 'items', i]);
  return [
    ...follow(configuration, PLUGIN_RULES, base),
    ...items.flatMap((item) => pluginReferencesOf(configuration, item)),
  ];
}

const fold = remembering((key) => key.toUpperCase().toLowerCase());
const stepsOf = remembering((pattern) => pattern.split('.'));

/** The places that a pattern names. Keys match in any case, as they do for Kustomize. */
export function placesOf(root: Json, pattern: string, base: Pointer = []): Pointer[] {
  const stepsFrom = (value: Json | undefined, step: string): Pointer => {
    if (step === '*') return Array.isArray(value) ? [...value.keys()] : [];
    return isObject(value) ? Object.keys(value).filter((key) => fold(key) === fold(step)) : [];
  };
  const descend = (places: Pointer[], step: string): Pointer[] =>
    places.flatMap((place) => stepsFrom(at(root, ...place), step).map((next) => [...place, next]));
  return stepsOf(pattern).reduce(descend, [base]);
}

function follow(root: Json, rules: ReferenceRule[], base: Pointer): Reference[] {
  return rules.flatMap(([pattern, role, form]) =>
    placesOf(root, pattern, base).flatMap((pointer) => {
      const value = at(root, ...pointer);
      if (typeof value !== 'string' || value === '') return [];
      const inline = form === 'inline' || (form === 'either' && /\n|^\s*\{|: /.test(value) && !looksRemote(value));
      return [{ role, pointer, inline, text: form === 'keyed' ? value.slice(value.indexOf('=') + 1) : value }];
    }),
  );
}
