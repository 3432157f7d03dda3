import { join, relative, resolve, sep } from 'node:path';
import { listAt, stringAt } from '../../engine/json';
import type { Facts } from '../../facts/facts';
import { Undecided } from '../../findings/not-checked';
import { InputError } from '../../manifest/input-error';
import { yamlIn } from '../../manifest/yaml-document';
import type { Options } from '../../options/options';
import type { RenderEnvironment } from '../../render/environment';
import { packedChart } from '../../render/helm/archive';
import { helmRepositories } from '../../render/helm/download';
import type { Dependency } from '../../render/helm/layout';
import { loadFolder } from '../../render/helm/load';
import { type ChartRendering, HELM_TEMPLATE } from '../../render/helm/render';
import type { ChartRequest, PackedChart } from '../../render/helm/request';
import { Sources } from '../../render/sources';
import { boundaryOf, staysInside } from '../../tree/boundary';
import type { Scene } from '../../units/scene';
import { type FoundChart, remoteChart } from './remote';

/** What a chart sees of the cluster in `.Capabilities`. */
export async function capabilitiesOf({ reader }: Facts): Promise<Pick<ChartRequest, 'kubeVersion' | 'apiVersions'>> {
  const [{ major, minor, patch }, apiVersions] = await Promise.all([reader.version(), reader.apiVersions()]);
  return { kubeVersion: `v${major}.${minor}.${patch}`, apiVersions };
}

/** Renders a chart for any tool, with the dependencies that its charts/ lacks. Rejects with `Undecided`. */
export async function renderChart(request: ChartRequest, options: Options, scene: Scene): Promise<ChartRendering> {
  const first = (await scene.render(HELM_TEMPLATE, request)).placedFor(request);
  const { chart } = request;
  if (!first.missing?.length || typeof chart !== 'string' || first.missing.some(({ repository }) => !repository)) {
    return first;
  }
  const found = await Promise.all(first.missing.map((dependency) => supply(dependency, chart, options, scene)));
  const whole = { ...request, subcharts: found.map(({ chart }) => chart) };
  const rendering = (await scene.render(HELM_TEMPLATE, whole)).placedFor(whole);
  return {
    ...rendering,
    sources: [...rendering.sources, ...found.flatMap(({ sources = [] }) => sources)],
    notes: [...rendering.notes, ...found.flatMap(({ notes }) => notes)],
  };
}

/** A chart's folder as `helm package` would pack it, and the files that were read. */
export async function packedFolder(
  dir: string,
  environment: RenderEnvironment,
): Promise<{ chart: PackedChart; sources: string[] }> {
  const sources = new Sources(environment);
  await loadFolder(dir, sources, environment);
  const files = sources.files.map((file) => [relative(dir, file).replaceAll(sep, '/'), sources.content(file)] as const);
  return { chart: packedChart(new Map(files)), sources: sources.files };
}

/** What `helm dependency build` would put in charts/. */
async function supply(
  { name, version, repository = '', location }: Dependency,
  chart: string,
  options: Options,
  scene: Scene,
): Promise<FoundChart & { sources?: string[] }> {
  const { environment } = scene;
  if (repository.startsWith('file://')) {
    const dir = resolve(chart, repository.slice('file://'.length));
    const boundary = (await boundaryOf(chart, environment)) ?? chart;
    if (!(await staysInside(environment.tree, join(dir, 'Chart.yaml'), boundary))) {
      throw new InputError(`The dependency ${name} lies outside ${boundary}. Run \`helm dependency build\`.`, location);
    }
    return { ...(await packedFolder(dir, environment)), notes: [] };
  }
  const alias = /^(?:@|alias:)(.*)/.exec(repository)?.[1];
  const known = alias === undefined ? [] : listAt(yamlIn(await helmRepositories(environment.env)), 'repositories');
  const url =
    stringAt(
      known.find((each) => stringAt(each, 'name') === alias),
      'url',
    ) ?? repository;
  try {
    return await remoteChart({ url, name, version }, options, scene);
  } catch (error) {
    if (!(error instanceof Undecided)) throw error;
    const why = `charts/ lacks a dependency. ${error.message} Or run \`helm dependency build\`.`;
    throw new Undecided(error.finding.reason ?? 'not-fetched', why);
  }
}
