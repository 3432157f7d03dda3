import { join } from 'node:path';
import { ifPresent } from '../../engine/fact';
import { listAt, objectAt, stringAt } from '../../engine/json';
import { identityOf } from '../../engine/object';
import { Undecided } from '../../findings/not-checked';
import { yamlIn } from '../../manifest/yaml-document';
import { mergeOptions, type Options } from '../../options/options';
import { valuesOf } from '../helm/flags';
import { capabilitiesOf, renderChart } from '../helm/render';
import { targetOf } from '../../units/destination';
import { DIRECTORY } from './directory';
import { renderKustomizePlugin } from './kustomize';
import type { Folder, SourceJob, Yield } from './render';

export const PLUGIN =
  'This source is rendered by a plugin, which is not run. Give the flags that it stands for in a rule of .applylens.yaml, such as --enable-helm, or check the output of `argocd app manifests` with `-f -`.';

/** `kustomize build` of the source's own folder, with nothing but flags that are known. */
const ONLY_BUILDS =
  /^(?:(?:\/bin\/)?(?:ba)?sh -c )?kustomize build(?: (?:\.|--enable-(?:helm|exec|alpha-plugins)|--load-restrictor[ =]\w+))*$/;

/** A config management plugin is never run. Its source is rendered with the flags that it stands for. */
export async function renderPluginSource(job: SourceJob, folder: Folder): Promise<Yield> {
  const { app, scene } = job;
  const { root, dir, tree, view } = folder;
  const files = (await tree.list(dir)).filter(({ type }) => type !== 'folder').map(({ path }) => path);
  const rules = await scene.workspace.fallback(...files);
  if (rules.chart) return renderChartPlugin(job, rules.chart, rules);
  const { enableHelm, unrestricted } = mergeOptions([app.options, rules]);
  if (rules.kustomize ?? enableHelm ?? unrestricted) {
    return renderKustomizePlugin(job, folder, { kustomize: rules.kustomize, enableHelm, unrestricted });
  }
  if (rules.files) return scene.render(DIRECTORY, { dir, root, view, recurse: rules.recursive === true });
  const command = await commandOf(job);
  if (!ONLY_BUILDS.test(command)) throw new Undecided('beyond-model', PLUGIN);
  const flags = {
    enableHelm: command.includes('--enable-helm'),
    unrestricted: command.includes('LoadRestrictionsNone'),
  };
  return renderKustomizePlugin(job, folder, flags);
}

/** A plugin that runs `helm template`. */
async function renderChartPlugin({ app, scene, home }: SourceJob, chart: string, said: Options): Promise<Yield> {
  const { object } = app.definition;
  const request = {
    ...(await capabilitiesOf(targetOf(app.repository), 'template')),
    ...valuesOf(said, undefined),
    chart,
    release: said.release ?? identityOf(object).name,
    namespace: stringAt(object, 'spec', 'destination', 'namespace') || 'default',
    home: await home(),
    isUpgrade: false,
    isOffline: true,
  };
  const rendering = await renderChart(request, app.options, scene);
  const definitions = said.skipCrds || rendering.problems.length > 0 ? [] : await rendering.definitions();
  return {
    ...rendering,
    manifests: [...definitions, ...rendering.manifests, ...rendering.hooks],
    inputs: [join(chart, 'values.yaml'), ...(said.values ?? [])],
  };
}

/** What the source's plugin runs, if Argo CD's own chart has installed it, and that is all that it runs. */
async function commandOf({ app, source }: SourceJob): Promise<string> {
  const name = stringAt(source.spec, 'plugin', 'name');
  const home = app.installation.home ?? identityOf(app.definition.object).namespace;
  const found = name ? ifPresent(await app.repository.find('ConfigMap', home, 'argocd-cmp-cm')) : undefined;
  const plugins = Object.values(objectAt(found?.object, 'data') ?? {}).map(yamlIn);
  const plugin = plugins.find((each) => {
    const [own, version] = [stringAt(each, 'metadata', 'name'), stringAt(each, 'spec', 'version')];
    return name === (version ? `${own}-${version}` : own);
  });
  if (objectAt(plugin, 'spec', 'init')) return '';
  const words = ['command', 'args'].flatMap((key) => listAt(plugin, 'spec', 'generate', key));
  return words.map((word) => stringAt(word)?.trim()).join(' ');
}
