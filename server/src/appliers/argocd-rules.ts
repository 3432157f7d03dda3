import picomatch from 'picomatch';
import { at, type Json, type JsonObject, listAt, stringAt } from '../engine/json';
import { groupOf, identityOf, type KubeObject } from '../engine/object';

/** One selector of an `ignoreDifferences` rule. */
export interface IgnoreRule {
  type: 'jsonPointers' | 'jqPathExpressions' | 'managedFieldsManagers';
  text: string;
  /** Where it is written, as a phrase. */
  source: string;
}

const TYPES = ['jsonPointers', 'jqPathExpressions', 'managedFieldsManagers'] as const;
const PREFIX = 'resource.customizations';

/** The rules of the Application and of argocd-cm that match an object. They add up. */
export function ignoreRulesOf(
  { application, settings }: { application?: KubeObject; settings?: JsonObject },
  object: KubeObject,
): IgnoreRule[] {
  const { apiVersion, kind, namespace, name } = identityOf(object);
  const group = groupOf(apiVersion);
  const fits = (groups: string, kinds: string): boolean => matches(groups, group) && matches(kinds, kind);
  const own = listAt(application, 'spec', 'ignoreDifferences').filter(
    (rule) =>
      fits(stringAt(rule, 'group') ?? '', stringAt(rule, 'kind') ?? '') &&
      (stringAt(rule, 'name') || name) === name &&
      (stringAt(rule, 'namespace') || namespace) === namespace,
  );
  const shared = customizations(settings ?? {}).flatMap(([key, rule]) => {
    const [groups, kinds] = key.includes('/') ? key.split('/') : ['', key];
    if (!fits(groups ?? '', kinds ?? '')) return [];
    // Argo CD looks managers up by `group/Kind`, which a bare core key never is.
    return selectorsOf(rule, 'argocd-cm').filter(({ type }) => key.includes('/') || type !== 'managedFieldsManagers');
  });
  const source = `the Application ${stringAt(application, 'metadata', 'name') ?? ''}`;
  return [...own.flatMap((rule) => selectorsOf(rule, source)), ...shared];
}

/** argocd-cm's rules, each under `group/Kind` or a bare `Kind`. */
function customizations(settings: JsonObject): [string, Json | undefined][] {
  const split = Object.keys(settings).flatMap((key): [string, Json | undefined][] => {
    const type = key.startsWith(`${PREFIX}.ignoreDifferences.`)
      ? key.slice(`${PREFIX}.ignoreDifferences.`.length)
      : undefined;
    return type === undefined ? [] : [[type === 'all' ? '*/*' : type.replace('_', '/'), settings[key]]];
  });
  const legacy = Object.keys(at(settings, PREFIX) ?? {}).map((key): [string, Json | undefined] => [
    key,
    at(settings, PREFIX, key, 'ignoreDifferences'),
  ]);
  return [...split, ...legacy];
}

function selectorsOf(rule: Json | undefined, source: string): IgnoreRule[] {
  return TYPES.flatMap((type) =>
    listAt(rule, type).flatMap((text) => (typeof text === 'string' ? [{ type, text, source }] : [])),
  );
}

function matches(glob: string, text: string): boolean {
  return glob === text || glob === '*' || (glob !== '' && picomatch.isMatch(text, glob));
}
