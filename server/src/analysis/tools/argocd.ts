import { argocd } from '../../appliers/argocd';
import { labelledApplication, trackedApplication } from '../../appliers/argocd-tracking';
import type { Reader } from '../../cluster/cluster';
import { isObject, type Json, type JsonObject, objectAt, put } from '../../engine/json';
import { identityOf, type KubeObject } from '../../engine/object';
import { readYaml } from '../../manifest/yaml-document';
import { APPLICATION, governorIn, isArgoSettings } from './gitops';
import { type Choice, findObject, ifReadable, type Lookup, resourceOf } from './lookup';

const USUAL_NAMESPACE = 'argocd';
const APPLICATIONS = 'applications.argoproj.io';
const CONFIG_MAPS = resourceOf('v1', 'ConfigMap', 'configmaps', true);
const parsed = new WeakMap<KubeObject, JsonObject>();

export async function chooseArgo({ reader, options, manifest, target: { live }, gitops }: Lookup): Promise<Choice> {
  const id = trackedApplication(live) ?? labelledApplication(live);
  const [name, namespace] = id?.split('_').reverse() ?? [];
  const governor = governorIn(gitops, APPLICATION, name);
  const application =
    governor?.object ?? (name === undefined ? undefined : await findApplication(reader, name, namespace));
  const home = (namespace === undefined && application && identityOf(application).namespace) || USUAL_NAMESPACE;
  const configMap =
    gitops.find(({ object }) => isArgoSettings(object))?.object ??
    (await ifReadable(reader.get(CONFIG_MAPS, home, 'argocd-cm')));
  const serverSide = typeof options.serverSide === 'boolean' ? options.serverSide : undefined;
  const applier = argocd({ application, settings: configMap && settingsOf(configMap), serverSide, manifest, live });
  const unread =
    'The Argo CD Application was not found, so its sync options and ignore rules are not known. Name its file with --gitops.';
  return { applier, inferred: false, governor, notes: application ? [] : [unread] };
}

async function findApplication(
  reader: Reader,
  name: string,
  namespace: string | undefined,
): Promise<KubeObject | undefined> {
  const found = await findObject(reader, APPLICATIONS, namespace ?? USUAL_NAMESPACE, name);
  if (found || namespace) return found;
  // Argo CD may be installed in a namespace of another name.
  const resource = await ifReadable(reader.resource(APPLICATIONS));
  const all = resource && (await ifReadable(reader.list(resource, {})));
  const named = all?.filter((application) => identityOf(application).name === name);
  return named?.length === 1 ? named[0] : undefined;
}

/** argocd-cm's data. Its rules are YAML in strings, and in the legacy key YAML in strings in YAML in a string. */
function settingsOf(configMap: KubeObject): JsonObject {
  let settings = parsed.get(configMap);
  if (settings) return settings;
  settings = {};
  for (const [key, text] of Object.entries(objectAt(configMap, 'data') ?? {})) {
    const isRules = key === 'resource.customizations' || key.startsWith('resource.customizations.ignoreDifferences.');
    const value = isRules ? yamlIn(text) : text;
    if (key === 'resource.customizations' && isObject(value)) {
      for (const [type, entry] of Object.entries(value)) {
        put(value, type, { ignoreDifferences: isObject(entry) ? yamlIn(entry.ignoreDifferences) : null });
      }
    }
    put(settings, key, value);
  }
  parsed.set(configMap, settings);
  return settings;
}

function yamlIn(text: Json | undefined): Json {
  return typeof text === 'string' ? (readYaml(text, 'argocd-cm').documents[0]?.value ?? null) : (text ?? null);
}
