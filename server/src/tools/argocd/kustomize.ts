import { join } from 'node:path';
import { at, type Json, type JsonObject, listAt, objectAt, stringAt } from '../../engine/json';
import { InputError } from '../../manifest/input-error';
import { yamlIn } from '../../manifest/yaml-document';
import type { Options } from '../../options/options';
import type { ChartRequest } from '../../render/helm/request';
import { kustomizationsIn } from '../../render/kustomize/load';
import type { Setting } from '../../render/kustomize/settings';
import { requireInside } from '../../tree/boundary';
import { capabilitiesOf } from '../helm/render';
import { buildWhole, type HelmInKustomize, NEEDS_FLAG } from '../kustomize';
import { targetOf } from '../../units/destination';
import type { Folder, SourceJob, Yield } from './render';
import type { ArgoSource } from './sources';

const NO_HELM: HelmInKustomize = {
  refusal: 'Argo CD fails to build helmCharts. Add --enable-helm to kustomize.buildOptions in argocd-cm.',
};
const IMAGE = /^(?:([^=]*)=)?([^@]*?)(?::([^:/@]*))?(?:@(.*))?$/s;

/** Argo CD edits the folder's kustomization with the source's `kustomize` options, and then builds it. */
export async function renderKustomizeSource(job: SourceJob, { root, dir, tree, view }: Folder): Promise<Yield> {
  const { app, source, scene } = job;
  const home = await job.home();
  const [file] = await kustomizationsIn(tree, dir);
  if (file) await requireInside(file, root, { tree, root });
  requireNoClash(source, file ? yamlIn(await tree.read(file)) : null);
  const isOptional = at(source.spec, 'kustomize', 'ignoreMissingComponents') === true;
  const components = itemsOf(source, 'components', 'append');
  const isThere = await Promise.all(
    components.map(async ({ value }) => !isOptional || tree.kind(join(dir, value as string))),
  );
  const settings = [...settingsOf(source), ...components.filter((_, i) => isThere[i])];
  // Where argocd-cm is not known, a build that works is taken to be allowed.
  const flags = app.installation.settings && (stringAt(app.installation.settings, buildOptionsKey(source)) ?? '');
  const unrestricted = flags === undefined || /LoadRestrictionsNone|load_restrictor[ =]none/.test(flags);
  const refusesPlugins = flags !== undefined && !isOn(/--enable[-_]alpha[-_]plugins/, flags);
  const helm =
    flags === undefined || isOn(/--enable-helm/, flags) ? { capabilities: () => capabilitiesFor(job) } : NO_HELM;
  const built = await buildWhole(
    { dir, root, view, settings, unrestricted, refusesPlugins, home, allowsGaps: true },
    helm,
    app.options,
    scene,
  );
  return { ...built, incomplete: undefined, inputs: [...(built.entry ? [built.entry] : []), ...built.inputs] };
}

/** A plugin that runs `kustomize build` takes no notice of argocd-cm, and tells a chart nothing of the cluster. */
export async function renderKustomizePlugin(
  job: SourceJob,
  { root, dir, view }: Folder,
  said: Options,
): Promise<Yield> {
  const { app, scene } = job;
  const home = await job.home();
  const request = { dir: said.kustomize ?? dir, root, view, settings: [], unrestricted: said.unrestricted, home };
  const built = await buildWhole(
    { ...request, allowsGaps: true },
    said.enableHelm ? {} : { refusal: NEEDS_FLAG },
    app.options,
    scene,
  );
  return { ...built, incomplete: undefined, inputs: [...(built.entry ? [built.entry] : []), ...built.inputs] };
}

function isOn(flag: RegExp, flags: string): boolean {
  return new RegExp(`${flag.source}(?!=false)`).test(flags);
}

/** Argo CD passes these to Kustomize, where they beat what a chart's entry says. */
async function capabilitiesFor({ app, source }: SourceJob): Promise<Pick<ChartRequest, 'kubeVersion' | 'apiVersions'>> {
  const cluster = await capabilitiesOf(targetOf(app.repository), 'template');
  const apiVersions = listAt(source.spec, 'kustomize', 'apiVersions').filter((each) => typeof each === 'string');
  return {
    kubeVersion: stringAt(source.spec, 'kustomize', 'kubeVersion') || cluster.kubeVersion,
    apiVersions: apiVersions.length > 0 ? apiVersions : cluster.apiVersions,
  };
}

function buildOptionsKey({ spec }: ArgoSource): string {
  return ['kustomize.buildOptions', stringAt(spec, 'kustomize', 'version')].filter(Boolean).join('.');
}

export function settingsOf(source: ArgoSource): Setting[] {
  const options = objectAt(source.spec, 'kustomize') ?? {};
  const scalars = ['namePrefix', 'nameSuffix', 'namespace'].flatMap((key): Setting[] =>
    options[key] ? [{ key: [key], value: options[key], how: 'set', ...source.whereIs('kustomize', key) }] : [],
  );
  const images = itemsOf(source, 'images', 'replace').map((setting) => imageSetting(setting, source));
  const replicas = itemsOf(source, 'replicas', 'replace').map((setting) => ({
    ...setting,
    value: { name: at(setting.value, 'name') ?? '', count: Number(at(setting.value, 'count')) },
    spell: (value: Json) => value,
  }));
  const annotations = pairsOf(source, 'commonAnnotations', options.commonAnnotationsEnvsubst === true);
  const labels = pairsOf(source, 'commonLabels', true).map((setting): Setting => {
    if (options.labelWithoutSelector !== true) return setting;
    const name = setting.key[1] as string;
    const value = { pairs: { [name]: setting.value }, includeTemplates: options.labelIncludeTemplates === true };
    return { ...setting, key: ['labels'], value, how: 'append', spell: (edited) => at(edited, 'pairs', name) ?? null };
  });
  return [...scalars, ...images, ...replicas, ...labels, ...annotations, ...itemsOf(source, 'patches', 'append')];
}

function itemsOf(source: ArgoSource, key: string, how: Setting['how']): Setting[] {
  return listAt(source.spec, 'kustomize', key).map((value, i) => {
    return { key: [key], value, how, ...source.whereIs('kustomize', key, i) };
  });
}

function pairsOf(source: ArgoSource, key: string, expands: boolean): Setting[] {
  return Object.entries(objectAt(source.spec, 'kustomize', key) ?? {}).map(([name, written]) => {
    const value = expands && typeof written === 'string' ? source.expand(written) : written;
    return { key: [key, name], value, how: 'set', ...source.whereIs('kustomize', key, name) };
  });
}

/** `name=other:tag@digest`, as `kustomize edit set image` takes it. A `*` keeps that part of the kustomization's entry. */
function imageSetting(setting: Setting, source: ArgoSource): Setting {
  const written = typeof setting.value === 'string' ? setting.value : '';
  const text = source.expand(written);
  const [, name, image = '', newTag, digest] = IMAGE.exec(text) ?? [];
  const parts = Object.entries({ name: name ?? image, newName: name && image, newTag, digest });
  const value: JsonObject = Object.fromEntries(
    parts.filter((part): part is [string, string] => Boolean(part[1]) && part[1] !== '*'),
  );
  const keeps = parts.some(([, part]) => part === '*');
  return {
    ...setting,
    value,
    how: keeps ? 'merge' : 'replace',
    spell: keeps || text !== written ? undefined : spelled,
  };
}

function spelled(image: Json): string {
  const part = (before: string, key: string): string => (stringAt(image, key) ? before + stringAt(image, key) : '');
  return part('', 'name') + part('=', 'newName') + part(':', 'newTag') + part('@', 'digest');
}

/** `kustomize edit add` refuses a key that the kustomization has, unless it is forced. */
function requireNoClash(source: ArgoSource, kustomization: Json): void {
  const options = at(source.spec, 'kustomize');
  const forces = { commonLabels: 'forceCommonLabels', commonAnnotations: 'forceCommonAnnotations' };
  for (const [key, force] of Object.entries(forces)) {
    if (at(options, force) === true || (key === 'commonLabels' && at(options, 'labelWithoutSelector'))) continue;
    const name = Object.keys(objectAt(options, key) ?? {}).find((each) => at(kustomization, key, each) !== undefined);
    if (name === undefined) continue;
    const why = `The kustomization has ${name} in its ${key} too, so Argo CD fails to build it. Remove one, or set ${force}.`;
    throw new InputError(why, source.locate('kustomize', key, name));
  }
}
