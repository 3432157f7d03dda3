import picomatch from 'picomatch';
import { at, type Json, type JsonObject, listAt, objectAt, stringAt } from '../../../engine/json';
import { groupOf, type Identity, identityOf, type KubeObject } from '../../../engine/object';
import { type IgnoreRule, SELECTORS } from '../../send/ignore-rules';

/** The keys of argocd-cm that hold ignore rules: one for all kinds, and one for each. */
export const LEGACY_RULES = 'resource.customizations';
export const RULES_PREFIX = 'resource.customizations.ignoreDifferences.';
/** Matching takes time to the power of this. */
const MOST_STARS = 3;

/** The rules of the Application and of argocd-cm that match an object. They add up. */
export function ignoreRulesOf(
  { application, settings = {} }: { application?: KubeObject; settings?: JsonObject },
  object: KubeObject,
): IgnoreRule[] {
  const identity = identityOf(object);
  return [...(application ? rulesOfApplication(application, identity) : []), ...rulesOfSettings(settings, identity)];
}

function rulesOfApplication(application: KubeObject, identity: Identity): IgnoreRule[] {
  const isFor = (rule: Json): boolean =>
    isOfType(identity, stringAt(rule, 'group') ?? '', stringAt(rule, 'kind') ?? '') &&
    (['name', 'namespace'] as const).every((key) => !stringAt(rule, key) || stringAt(rule, key) === identity[key]);
  return listAt(application, 'spec', 'ignoreDifferences')
    .filter(isFor)
    .flatMap((rule) => selectorsOf(rule, `the Application ${identityOf(application).name}`));
}

function rulesOfSettings(settings: JsonObject, identity: Identity): IgnoreRule[] {
  return customizations(settings).flatMap(({ type, rule }) => {
    const [kind = '', group] = type.split('/').reverse();
    if (!isOfType(identity, group ?? '', kind)) return [];
    // Argo CD looks managers up by `group/Kind`, which a bare core kind never is.
    return selectorsOf(rule, 'argocd-cm').filter(
      (each) => group !== undefined || each.type !== 'managedFieldsManagers',
    );
  });
}

/** argocd-cm's rules, each for a `group/Kind` or a bare `Kind`. */
function customizations(settings: JsonObject): { type: string; rule: Json | undefined }[] {
  const split = Object.entries(settings)
    .filter(([key]) => key.startsWith(RULES_PREFIX))
    .map(([key, rule]) => {
      const suffix = key.slice(RULES_PREFIX.length);
      return { type: suffix === 'all' ? '*/*' : suffix.replace('_', '/'), rule };
    });
  const legacy = Object.entries(objectAt(settings, LEGACY_RULES) ?? {});
  return [...split, ...legacy.map(([type, entry]) => ({ type, rule: at(entry, 'ignoreDifferences') }))];
}

function selectorsOf(rule: Json | undefined, source: string): IgnoreRule[] {
  return SELECTORS.flatMap((type) =>
    listAt(rule, type).flatMap((text) => (typeof text === 'string' ? [{ type, text, source }] : [])),
  );
}

function isOfType({ apiVersion, kind }: Identity, groups: string, kinds: string): boolean {
  return matches(groups, groupOf(apiVersion)) && matches(kinds, kind);
}

function matches(glob: string, text: string): boolean {
  if (glob === text || glob === '*') return true;
  // picomatch would read parentheses as a regular expression.
  const isPlainGlob = /^[\w.*?{},[\]!-]{1,253}$/.test(glob) && glob.split('*').length <= MOST_STARS + 1;
  return isPlainGlob && picomatch.isMatch(text, glob, { nonegate: true });
}
