import { join, relative, resolve, sep } from 'node:path';
import { type JsonObject, listAt, stringAt } from '../../engine/json';
import { isSecret } from '../../engine/secret';
import { type World, required } from '../../world/world';
import { Undecided } from '../../findings/not-checked';
import { InputError } from '../../manifest/input-error';
import { yamlIn } from '../../manifest/yaml-document';
import type { Options } from '../../options/options';
import type { RenderEnvironment } from '../../render/environment';
import { packedChart } from '../../render/helm/archive';
import { helmRepositories } from '../../render/helm/download';
import type { Dependency } from '../../render/helm/layout';
import { loadFolder } from '../../render/helm/load';
import { type LookupQuestion, questionKey } from '../../render/helm/lookup';
import { type ChartRendering, HELM_TEMPLATE } from '../../render/helm/render';
import type { ChartRequest, PackedChart } from '../../render/helm/request';
import { Sources } from '../../render/sources';
import { boundaryOf, staysInside } from '../../tree/boundary';
import type { Scene } from '../../units/scene';
import { type FoundChart, remoteChart } from './remote';

const MOST_ROUNDS = 10;

/** Kinds that only a subresource has. */
const SUBRESOURCE_KINDS = /\/(Scale|Eviction|TokenRequest|(Pod|Node|Service)\w+Options)$/;

/**
 * What a chart sees of the cluster in `.Capabilities`. In an `upgrade`, as under Flux, Helm asks the cluster itself.
 * Argo CD runs `template`, and passes it the version without a vendor's suffix, and the kinds without subresources.
 */
export async function capabilitiesOf(
  { reader }: World,
  command: 'upgrade' | 'template' = 'upgrade',
): Promise<Pick<ChartRequest, 'kubeVersion' | 'apiVersions' | 'discovered'>> {
  const [{ major, minor, patch, spelling }, listed] = await Promise.all([reader.version(), reader.apiVersions()]);
  const kubeVersion = `v${major}.${minor}.${patch}`;
  const apiVersions = ofAnsweringApis(listed);
  if (command === 'template') {
    return { kubeVersion, apiVersions: apiVersions.filter((name) => !SUBRESOURCE_KINDS.test(name)) };
  }
  return { kubeVersion, apiVersions, discovered: spelling ?? { gitVersion: kubeVersion, minor: String(minor) } };
}

function ofAnsweringApis(listed: readonly string[]): string[] {
  const apiOf = (name: string): string => name.replace(/\/[A-Z][^/]*$/, '');
  const names = new Set(listed);
  const withKinds = new Set(listed.filter((name) => apiOf(name) !== name).map(apiOf));
  return listed.filter((name) => names.has(apiOf(name)) && withKinds.has(apiOf(name)));
}

/** Renders a chart for any tool, with the dependencies that its charts/ lacks. Rejects with `Undecided`. */
export async function renderChart(request: ChartRequest, options: Options, scene: Scene): Promise<ChartRendering> {
  const first = await withLookups(request, options, scene);
  const { chart } = request;
  if (!first.missing?.length || first.missing.some(({ repository }) => !repository)) {
    return first;
  }
  const found = await Promise.all(first.missing.map((dependency) => supply(dependency, chart, options, scene)));
  const whole = { ...request, subcharts: [...(request.subcharts ?? []), ...found.map(({ chart }) => chart)] };
  const rendering = await withLookups(whole, options, scene);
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
  const origin = { dir, root: environment.root, tree: environment.tree };
  return { chart: { ...packedChart(new Map(files)), origin }, sources: sources.files };
}

/** With `--lookup`, renders again until all that the chart asks is answered. One answer can lead to the next question. */
async function withLookups(request: ChartRequest, options: Options, scene: Scene): Promise<ChartRendering> {
  let found = scene.workspace.allows('lookup', options) && !request.isOffline ? {} : undefined;
  for (let round = 1; ; round++) {
    const whole = { ...request, found };
    const rendering = (await scene.render(HELM_TEMPLATE, whole)).placedFor(whole);
    if (rendering.asked.length === 0 || round === MOST_ROUNDS) return rendering;
    const world = await scene.connect(options);
    const answers = rendering.asked.map(
      async (question) => [questionKey(question), await answerTo(question, world)] as const,
    );
    found = { ...found, ...Object.fromEntries(await Promise.all(answers)) };
  }
}

async function answerTo(
  { apiVersion, kind, namespace, name }: LookupQuestion,
  world: World,
): Promise<JsonObject | null> {
  const consequence = `It is not known what the chart's \`lookup\` of a ${kind} finds.`;
  const resource = required(await world.kind({ apiVersion, kind }), consequence)?.resource;
  if (!resource || (resource.namespaced && name !== undefined && namespace === undefined)) return null;
  const where = resource.namespaced ? namespace : undefined;
  if (name === undefined) {
    const items = required(await world.list(resource, { namespace: where }), consequence) ?? [];
    return { apiVersion, kind: `${kind}List`, metadata: {}, items: [...items] };
  }
  const object = required(await world.get(resource, where, name), consequence);
  if (world.cluster.recordedAt && isSecret(object)) {
    throw new Undecided('not-recorded', `${consequence} A snapshot holds no Secret's values.`);
  }
  return object ?? null;
}

/** What `helm dependency build` would put in charts/. */
async function supply(
  { name, version, repository = '', location }: Dependency,
  chart: ChartRequest['chart'],
  options: Options,
  scene: Scene,
): Promise<FoundChart & { sources?: string[] }> {
  if (repository.startsWith('file://')) {
    const origin = typeof chart === 'string' ? { dir: chart } : chart.origin;
    if (!origin) throw new InputError(`The chart was packed without its dependency ${name}. Pack it again.`);
    const environment = { ...scene.environment, ...origin };
    const dir = resolve(origin.dir, repository.slice('file://'.length));
    const boundary = (await boundaryOf(origin.dir, environment)) ?? origin.dir;
    if (!(await staysInside(environment.tree, join(dir, 'Chart.yaml'), boundary))) {
      const message = `The dependency ${name} lies outside ${boundary}. Run \`helm dependency build\`.`;
      throw new InputError(message, typeof chart === 'string' ? location : undefined);
    }
    return { ...(await packedFolder(dir, environment)), notes: [] };
  }
  const alias = /^(?:@|alias:)(.*)/.exec(repository)?.[1];
  const url = (alias === undefined ? undefined : await repositoryNamed(alias, scene)) ?? repository;
  try {
    return await remoteChart({ url, name, version }, options, scene);
  } catch (error) {
    if (!(error instanceof Undecided)) throw error;
    const why = `charts/ lacks a dependency. ${error.message} Or run \`helm dependency build\`.`;
    throw new Undecided(error.finding.reason ?? 'not-fetched', why);
  }
}

/** The URL of a repository that the user has added to Helm. */
export async function repositoryNamed(alias: string, { environment }: Scene): Promise<string | undefined> {
  const known = listAt(yamlIn(await helmRepositories(environment.env)), 'repositories');
  const found = known.find((each) => stringAt(each, 'name') === alias);
  return stringAt(found, 'url');
}
