import type { Unverified } from '../../engine/admission/unverified';
import { ABSENT, type Fact, ifPresent, known } from '../../engine/fact';
import { at, isObject, type Json, type JsonObject, objectAt, stringAt } from '../../engine/json';
import { identityOf, type KubeObject } from '../../engine/object';
import { CONFIG_MAPS, type World } from '../../world/world';
import { yamlIn } from '../../manifest/yaml-document';
import type { Choice, GivenDefinition } from '../../units/tool';
import { EXCLUSIONS, INCLUSIONS, LEGACY_RULES, RULES_PREFIX } from './send/rules';
import type { ArgoScope } from './send/tracking';

export const APPLICATION = 'Application.argoproj.io';
export const APPLICATION_SET = 'ApplicationSet.argoproj.io';
const USUAL_NAMESPACE = 'argocd';
const NO_SETTINGS = 'argocd-cm was not found, so its ignore rules are not known. Name its file with --gitops.';
const UNREAD_SETTINGS: Unverified = {
  type: 'read',
  name: 'argocd-cm',
  message: 'argocd-cm cannot be read, so its ignore rules are not known. Name its file with --gitops.',
};
const parsed = new WeakMap<KubeObject, JsonObject>();

/** The Argo CD that syncs an Application, as far as it is known, and what is to be said of the rest. */
export interface Installation extends Omit<ArgoScope, 'application' | 'project'> {
  remarks: Pick<Choice, 'notes' | 'unverified'>;
}

export function isArgoSettings(object: KubeObject): boolean {
  return object.kind === 'ConfigMap' && identityOf(object).name === 'argocd-cm';
}

/** With no namespace, it is looked for in Argo CD's own, whatever that is called. */
export async function findApplication(world: World, name: string, namespace?: string): Promise<Fact<KubeObject>> {
  const found = await world.get(APPLICATION, namespace ?? USUAL_NAMESPACE, name);
  if (found.is === 'present' || namespace) return found;
  const all = await world.list(APPLICATION);
  if (all.is !== 'present') return found.is === 'unreadable' ? found : all;
  const [only, another] = all.value.filter((application) => identityOf(application).name === name);
  return known(another ? undefined : only);
}

/** argocd-cm is in a `--gitops` file, or where the Application's status says, or beside it, or in the usual place. */
export async function installationOf(
  application: KubeObject | undefined,
  world: World,
  givenDefinitions: readonly GivenDefinition[],
): Promise<Installation> {
  const said = stringAt(application, 'status', 'controllerNamespace');
  const given = givenDefinitions.find(({ manifest }) => isArgoSettings(manifest.object))?.manifest.object;
  const beside = application && identityOf(application).namespace;
  let found: Fact<KubeObject> = given ? known(given) : ABSENT;
  for (const namespace of new Set(said ? [said] : [beside ?? USUAL_NAMESPACE, USUAL_NAMESPACE])) {
    if (found.is === 'present') break;
    const next = await world.get(CONFIG_MAPS, namespace, 'argocd-cm');
    if (next.is !== 'absent') found = next;
  }
  const configMap = ifPresent(found);
  if (configMap) return { settings: settingsIn(configMap), home: said ?? identityOf(configMap).namespace, remarks: {} };
  return { home: said, remarks: found.is === 'absent' ? { notes: [NO_SETTINGS] } : { unverified: [UNREAD_SETTINGS] } };
}

/** argocd-cm's data, with its rules parsed. */
function settingsIn(configMap: KubeObject): JsonObject {
  let settings = parsed.get(configMap);
  if (!settings) parsed.set(configMap, (settings = mapValues(objectAt(configMap, 'data') ?? {}, parseSetting)));
  return settings;
}

/** Rules are YAML in strings. Under the legacy key, those strings are in YAML that is in a string itself. */
function parseSetting(text: Json, key: string): Json {
  if (key.startsWith(RULES_PREFIX) || key === EXCLUSIONS || key === INCLUSIONS) return yamlIn(text);
  const types = key === LEGACY_RULES ? yamlIn(text) : undefined;
  if (!isObject(types)) return text;
  return mapValues(types, (entry) => ({ ignoreDifferences: yamlIn(at(entry, 'ignoreDifferences')) }));
}

function mapValues(map: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));
}
