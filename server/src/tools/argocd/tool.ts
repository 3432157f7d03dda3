import type { Unverified } from '../../engine/admission/unverified';
import { ABSENT, type Fact, ifPresent, known } from '../../engine/fact';
import { at, isObject, type Json, type JsonObject, listAt, objectAt, stringAt } from '../../engine/json';
import { annotation, groupKindOf, identityOf, type KubeObject } from '../../engine/object';
import { CONFIG_MAPS, type Facts, unread } from '../../facts/facts';
import { Undecided } from '../../findings/not-checked';
import { yamlIn } from '../../manifest/yaml-document';
import { governorIn } from '../../units/choose';
import type { Choice, Governing, Lookup, Tool } from '../../units/tool';
import { wasWrittenBy } from '../send/marks';
import { applicationOverride } from './overrides';
import { ARGO_MANAGER, ARGO_REPLACER } from './send/options';
import { LEGACY_RULES, RULES_PREFIX } from './send/rules';
import { argocd } from './send/sync';
import { labelledApplication, trackedApplication } from './send/tracking';

const APPLICATION = 'Application.argoproj.io';
const USUAL_NAMESPACE = 'argocd';
const APPLICATIONS = 'applications.argoproj.io';
const NO_APPLICATION =
  'The Argo CD Application was not found, so its sync options and ignore rules are not known. Name its file with --gitops.';
const NO_SETTINGS = 'argocd-cm was not found, so its ignore rules are not known. Name its file with --gitops.';
const UNREAD_APPLICATION =
  'The Argo CD Application may not be read, and its sync options could replace or recreate this object. Name its file with --gitops, or get the right to read it.';
const UNREAD_SETTINGS: Unverified = {
  type: 'read',
  name: 'argocd-cm',
  message: 'argocd-cm may not be read, so its ignore rules are not known. Name its file with --gitops.',
};
const parsed = new WeakMap<KubeObject, JsonObject>();

export const ARGO_CD: Tool = {
  name: 'argocd',
  hasMarked: (live) => trackedApplication(live) !== undefined || wasWrittenBy(live, [ARGO_MANAGER, ARGO_REPLACER]),
  choose,
  governs,
};

function governs(object: KubeObject): Governing | undefined {
  if (isArgoSettings(object)) return {};
  if (groupKindOf(identityOf(object)) !== APPLICATION) return undefined;
  const sources = [at(object, 'spec', 'source'), ...listAt(object, 'spec', 'sources')];
  const named = sources.map((source) => stringAt(source, 'helm', 'releaseName')).find(Boolean);
  const namespace = stringAt(object, 'spec', 'destination', 'namespace');
  return { namespace, release: { name: named ?? identityOf(object).name } };
}

function isArgoSettings(object: KubeObject): boolean {
  return object.kind === 'ConfigMap' && identityOf(object).name === 'argocd-cm';
}

async function choose(lookup: Lookup): Promise<Choice> {
  const { facts, options, manifest, governors } = lookup;
  const { live } = lookup.target;
  const usual = await findSettings(lookup, USUAL_NAMESPACE);
  const id = trackedApplication(live) ?? labelledApplication(live, settingsIn(usual));
  const [name, namespace] = id?.split('_').reverse() ?? [];
  const governor = governorIn(governors, APPLICATION, name)?.manifest;
  const found = governor || !name ? known(governor?.object) : await findApplication(facts, name, namespace);
  const application = ifPresent(found);
  // An Application whose name has no namespace in front lies beside Argo CD's own settings.
  const beside = application && !namespace ? identityOf(application).namespace : undefined;
  const near = beside ? await findSettings(lookup, beside) : ABSENT;
  const settings = near.is === 'absent' ? usual : near;
  const configMap = ifPresent(settings);
  requirePredictable(lookup, application, id);

  const applier = argocd({
    application,
    settings: settingsIn(settings),
    home: configMap && identityOf(configMap).namespace,
    serverSide: typeof options.serverSide === 'boolean' ? options.serverSide : undefined,
    manifest,
    live,
  });
  if (found.is === 'unreadable') return { applier, doubt: unread(found, UNREAD_APPLICATION) };
  if (found.is === 'absent') return { applier, notes: [NO_APPLICATION] };
  if (settings.is === 'unreadable') return { applier, governor, unverified: [UNREAD_SETTINGS] };
  return { applier, governor, notes: configMap ? [] : [NO_SETTINGS] };
}

/** Refuses where the manifest may not be what a sync applies. */
function requirePredictable(lookup: Lookup, application: KubeObject | undefined, id: string | undefined): void {
  const { manifest, options, chart, target } = lookup;
  const refuse = (why: string): never => {
    throw new Undecided('beyond-model', why);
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

async function findApplication(facts: Facts, name: string, namespace?: string): Promise<Fact<KubeObject>> {
  const found = await facts.get(APPLICATIONS, namespace ?? USUAL_NAMESPACE, name);
  if (found.is === 'present' || namespace) return found;
  // Argo CD may be installed in a namespace of another name.
  const all = await facts.list(APPLICATIONS);
  if (all.is !== 'present') return found.is === 'unreadable' ? found : all;
  const [only, another] = all.value.filter((application) => identityOf(application).name === name);
  return known(another ? undefined : only);
}

async function findSettings({ facts, governors }: Lookup, namespace: string): Promise<Fact<KubeObject>> {
  const given = governors.find(({ manifest }) => isArgoSettings(manifest.object));
  return given ? known(given.manifest.object) : facts.get(CONFIG_MAPS, namespace, 'argocd-cm');
}

/** argocd-cm's data, with its rules parsed. */
function settingsIn(fact: Fact<KubeObject>): JsonObject | undefined {
  const configMap = ifPresent(fact);
  if (!configMap) return undefined;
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
