import type { Reader } from '../../cluster/cluster';
import { at, isObject, type Json, type JsonObject, objectAt } from '../../engine/json';
import { annotation, identityOf, type KubeObject } from '../../engine/object';
import { notChecked } from '../../findings/not-checked';
import { LEGACY_RULES, RULES_PREFIX } from '../../tools/argocd/send/rules';
import { argocd } from '../../tools/argocd/send/sync';
import { labelledApplication, trackedApplication } from '../../tools/argocd/send/tracking';
import { APPLICATION, governorIn, isArgoSettings, yamlIn } from './gitops';
import { type Choice, CONFIG_MAPS, findObject, ifReadable, type Lookup, Undecided } from './lookup';
import { applicationOverride } from './overrides';

const USUAL_NAMESPACE = 'argocd';
const APPLICATIONS = 'applications.argoproj.io';
const NO_APPLICATION =
  'The Argo CD Application was not found, so its sync options and ignore rules are not known. Name its file with --gitops.';
const NO_SETTINGS = 'argocd-cm was not found, so its ignore rules are not known. Name its file with --gitops.';
const parsed = new WeakMap<KubeObject, JsonObject>();

export async function chooseArgo(lookup: Lookup): Promise<Choice> {
  const { reader, options, manifest, gitops } = lookup;
  const { live } = lookup.target;
  const usual = await findSettings(lookup, USUAL_NAMESPACE);
  const id = trackedApplication(live) ?? labelledApplication(live, usual && settingsOf(usual));
  const [name, namespace] = id?.split('_').reverse() ?? [];
  const governor = governorIn(gitops, APPLICATION, name);
  const application = governor?.object ?? (name ? await findApplication(reader, name, namespace) : undefined);
  // An Application whose name has no namespace in front lies beside Argo CD's own settings.
  const beside = application && !namespace ? identityOf(application).namespace : undefined;
  const configMap = (beside ? await findSettings(lookup, beside) : undefined) ?? usual;
  requirePredictable(lookup, application, id);

  const applier = argocd({
    application,
    settings: configMap && settingsOf(configMap),
    home: configMap && identityOf(configMap).namespace,
    serverSide: typeof options.serverSide === 'boolean' ? options.serverSide : undefined,
    manifest,
    live,
  });
  const missing = application ? !configMap && NO_SETTINGS : NO_APPLICATION;
  return { applier, inferred: false, governor, notes: missing ? [missing] : [] };
}

/** Refuses where the manifest may not be what a sync applies. */
function requirePredictable(lookup: Lookup, application: KubeObject | undefined, id: string | undefined): void {
  const { manifest, options, chart, target } = lookup;
  const refuse = (why: string): never => {
    throw new Undecided(notChecked('beyond-model', why));
  };
  const hook = annotation(manifest, 'argocd.argoproj.io/hook');
  if (hook && (target.live || hook === 'Skip')) refuse('This is an Argo CD hook, which a sync does not merge.');
  // Only Argo CD's own output has the tracking id already.
  if (trackedApplication(manifest) !== undefined) return;
  if (chart && id && !application) {
    refuse(`The Argo CD Application ${id} was not found, and may give this chart values. Name its file with --gitops.`);
  }
  const setting = application && applicationOverride(application, manifest, options);
  if (!setting) return;
  const flags = /valueFiles|parameters/.test(setting) ? 'Give the same with --values and --set, or check' : 'Check';
  refuse(
    `The Argo CD Application may change this object through ${setting}. ${flags} the output of \`argocd app manifests\` instead.`,
  );
}

async function findApplication(reader: Reader, name: string, namespace?: string): Promise<KubeObject | undefined> {
  const found = await findObject(reader, APPLICATIONS, namespace ?? USUAL_NAMESPACE, name);
  if (found || namespace) return found;
  // Argo CD may be installed in a namespace of another name.
  const resource = await ifReadable(reader.resource(APPLICATIONS));
  const all = resource && (await ifReadable(reader.list(resource, {})));
  const named = all?.filter((application) => identityOf(application).name === name);
  return named?.length === 1 ? named[0] : undefined;
}

async function findSettings({ reader, gitops }: Lookup, namespace: string): Promise<KubeObject | undefined> {
  const given = gitops.find(({ object }) => isArgoSettings(object));
  return given?.object ?? ifReadable(reader.get(CONFIG_MAPS, namespace, 'argocd-cm'));
}

/** argocd-cm's data, with its rules parsed. */
function settingsOf(configMap: KubeObject): JsonObject {
  let settings = parsed.get(configMap);
  if (!settings) parsed.set(configMap, (settings = mapValues(objectAt(configMap, 'data') ?? {}, parseSetting)));
  return settings;
}

/** Rules are YAML in strings. Under the legacy key, those strings are in YAML that is in a string itself. */
function parseSetting(text: Json, key: string): Json {
  if (key.startsWith(RULES_PREFIX)) return yamlIn(text);
  const types = key === LEGACY_RULES ? yamlIn(text) : undefined;
  if (!isObject(types)) return text;
  return mapValues(types, (entry) => ({ ignoreDifferences: yamlIn(at(entry, 'ignoreDifferences')) }));
}

function mapValues(map: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));
}
