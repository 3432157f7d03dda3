import { basename, join } from 'node:path';
import type { KubeObject } from '../../engine/object';
import { notChecked } from '../../findings/not-checked';
import type { Manifest } from '../../manifest/manifest';
import { readManifests } from '../../manifest/reader';
import { mergeOptions } from '../../options/merge';
import type { Options } from '../../options/options';
import { chartOf } from '../../render/helm/chart';
import { type ChartRequest, renderChart } from '../../render/helm/render';
import { helmMajor } from '../../render/helm/version';
import { filesUnder, isManifestName } from '../../tree/tree';
import type { Batch, Connect, Connection } from '../batch';
import {
  APPLICATION,
  destinationOf,
  governingTool,
  governorIn,
  HELM_RELEASE,
  readGitops,
  releaseNameOf,
  storageOf,
} from '../tools/gitops';
import { unreadRecord } from '../tools/helm';
import { readRelease, type ReleaseName, releasesOf } from '../tools/helm-release';
import { Undecided } from '../tools/lookup';
import { prunedVerdicts } from './chart-pruning';
import { type Flags, type Renderer, withFailure, withRendering } from './rendered';
import { chartFile } from './route';
import type { Workspace } from './workspace';

/** `candidates` is set if the release is not known. */
export type ChartBatch = Batch & { candidates?: { release: string; namespace: string }[] };

const UNREAD = unreadRecord('neither the objects that the upgrade deletes nor the values that it reuses are known');
const IN_SQL = notChecked(
  'beyond-model',
  'HELM_DRIVER=sql keeps the release in a database, which is not read. Unset it to check the chart as a first install.',
);

/** No rule names the chart's release, and the cluster does not have exactly one. */
class UnknownRelease extends Undecided {
  constructor(
    chart: string,
    readonly releases: ReleaseName[] | undefined,
  ) {
    const found = releases
      ? `this context has ${releases.length || 'no'} releases of it`
      : "Helm's records cannot be read";
    const advice = 'Name it with --release and -n, or in a rule of .applylens.yaml.';
    super(notChecked('ambiguous', `The release of the chart ${chart} is not named, and ${found}. ${advice}`));
  }
}

export async function chartBatch(dir: string, flags: Flags, renderer: Renderer, connect: Connect): Promise<ChartBatch> {
  const empty: Batch = { ...flags, manifests: [], problems: [], input: [], entry: chartFile(dir), renderedFrom: dir };
  try {
    return await render(dir, empty, renderer, connect);
  } catch (error) {
    const failed = withFailure(empty, 'Chart', error);
    if (!(error instanceof UnknownRelease)) return failed;
    return {
      ...failed,
      candidates: (error.releases ?? []).map(({ name, namespace }) => ({ release: name, namespace })),
    };
  }
}

async function render(dir: string, empty: Batch, renderer: Renderer, connect: Connect): Promise<Batch> {
  const { workspace } = renderer;
  // A mistyped folder must be told as that, before anything is asked about its release.
  await workspace.tree.read(empty.entry);
  const options = mergeOptions([empty.given, empty.fallback]);
  const gitops = await readGitops(options.gitops ?? [], workspace.tree);
  const tool = options.applier ?? governingTool(gitops);
  // Argo CD and kubectl apply what `helm template` prints: they keep no release.
  const keepsRelease = tool !== 'argocd' && tool !== 'kubectl';
  if (keepsRelease && tool !== 'flux' && workspace.environment.env.HELM_DRIVER === 'sql') throw new Undecided(IN_SQL);
  const [major, connection] = await Promise.all([renderer.run('version', helmMajor), connect(options)]);
  const { reader } = connection;
  const usual = options.namespace ?? destinationOf(gitops);
  const named =
    namedRelease(options, gitops, usual ?? connection.cluster.namespace) ??
    (await inferRelease(dir, usual, renderer, connection));
  const { name, namespace, storage = namespace } = named;

  const [release, version, apiVersions] = await Promise.all([
    keepsRelease ? readRelease(reader, name, storage) : undefined,
    reader.version(),
    reader.apiVersions(),
  ]);
  const request = {
    chart: dir,
    release: name,
    namespace,
    values: options.values ?? [],
    set: options.set ?? [],
    isUpgrade: release?.installed ?? keepsRelease,
    previousValues: release?.values,
    kubeVersion: `v${version.major}.${version.minor}.${version.patch}`,
    apiVersions,
  };
  const rendering = await renderer.run(request, (environment) => renderChart(request, environment));
  const input = keepsRelease ? helmInput(request, workspace) : ['-f', '-', `--namespace=${namespace}`];
  const chart = { ...named, major };
  const installsFirst = release?.installed
    ? undefined
    : await renderer.run(['crds', dir], () => definitionsIn(dir, workspace));
  const batch = withRendering({ ...empty, input, chart, installsFirst }, rendering);
  if (!keepsRelease || rendering.problems.length > 0) return batch;
  if (!release) return withFailure(batch, 'Chart', new Undecided(UNREAD));
  return { ...batch, extras: await prunedVerdicts({ release, chart, rendering, options, gitops }, connection) };
}

/** The CRDs that an install creates before all else. An upgrade never touches them. */
async function definitionsIn(dir: string, { tree }: Workspace): Promise<KubeObject[]> {
  const paths = await filesUnder(tree, join(dir, 'crds'), () => true).then(
    (all) => all.filter(isManifestName),
    () => [],
  );
  const readings = await Promise.all(paths.map(async (path) => readManifests(await tree.read(path), path)));
  return readings.flatMap(({ manifests }) => manifests.map(({ object }) => object));
}

/** The words that name the release, the chart and its values to `helm upgrade`. */
function helmInput({ release, chart, namespace, values, set }: ChartRequest, workspace: Workspace): string[] {
  return [
    release,
    workspace.shorten(chart),
    `--namespace=${namespace}`,
    ...values.map((file) => `--values=${workspace.shorten(file)}`),
    ...set.map((pair) => `--set=${pair}`),
  ];
}

function namedRelease(options: Options, gitops: readonly Manifest[], namespace: string): ReleaseName | undefined {
  const helmRelease = governorIn(gitops, HELM_RELEASE)?.object;
  const name = options.release ?? releaseNameOf(helmRelease ?? governorIn(gitops, APPLICATION)?.object);
  return name ? { name, namespace, storage: storageOf(helmRelease) } : undefined;
}

async function inferRelease(
  dir: string,
  namespace: string | undefined,
  { workspace }: Renderer,
  { cluster, reader }: Connection,
): Promise<ReleaseName> {
  const chart = (await chartOf(chartFile(dir), workspace.environment))?.name ?? basename(dir);
  const releases = await releasesOf(reader, chart, namespace ?? cluster.namespace, namespace === undefined);
  const [only, another] = releases ?? [];
  if (!only || another) throw new UnknownRelease(chart, releases);
  return only;
}
