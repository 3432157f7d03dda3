import { basename, join } from 'node:path';
import { ifPresent } from '../../engine/fact';
import type { KubeObject } from '../../engine/object';
import type { Facts } from '../../facts/facts';
import { Undecided } from '../../findings/not-checked';
import { readManifests } from '../../manifest/reader';
import { mergeOptions, type Options } from '../../options/options';
import { unchecked } from '../../plan/step';
import { chartOf } from '../../render/helm/chart';
import type { ValuesLayer } from '../../render/helm/request';
import { helmMajor } from '../../render/helm/run';
import { filesUnder, isManifestName } from '../../tree/tree';
import { destinationOf } from '../../units/choose';
import { failure, type Scene } from '../../units/scene';
import type { Governor } from '../../units/tool';
import type { Contents, Flags, Unit } from '../../units/unit';
import type { Workspace } from '../../units/workspace';
import { unreadRecord } from './choose';
import { prunedSteps } from './pruning';
import { readRelease, type ReleaseName, releasesOf } from './release';
import { capabilitiesOf, renderChart } from './render';

const UNREAD = 'neither the objects that the upgrade deletes nor the values that it reuses are known';
const IN_SQL =
  'HELM_DRIVER=sql keeps the release in a database, which is not read. Unset it to check the chart as a first install.';

export function chartFile(dir: string): string {
  return join(dir, 'Chart.yaml');
}

/** One `helm upgrade --install` of a chart, or what `helm template` prints for another tool to apply. */
export function chartUnit(dir: string, flags: Flags, workspace: Workspace): Unit {
  const options = mergeOptions([flags.given, flags.fallback]);
  const unit: Unit = {
    key: JSON.stringify(['chart', dir, options.release, options.namespace, options.values]),
    name: options.release ? `the release ${options.release}` : `the chart ${workspace.shorten(dir)}`,
    identity: { apiVersion: '', kind: 'Chart', name: basename(dir) },
    entry: chartFile(dir),
    folder: dir,
    flags,
    render: (scene) => render(unit, dir, options, scene),
  };
  return unit;
}

async function render(unit: Unit, dir: string, options: Options, scene: Scene): Promise<Contents> {
  const { workspace, tools } = scene;
  // A mistyped folder must be told as that, before anything is asked about its release.
  await workspace.tree.read(unit.entry);
  const governors = await scene.governors(options.gitops);
  const tool = options.applier ?? governors[0]?.tool;
  // Argo CD and kubectl apply what `helm template` prints: they keep no release.
  const keepsRelease = tool !== 'argocd' && tool !== 'kubectl';
  const { environment } = scene;
  if (keepsRelease && tool !== 'flux' && environment.env.HELM_DRIVER === 'sql') {
    throw new Undecided('beyond-model', IN_SQL);
  }
  const [major, facts] = await Promise.all([
    scene.once('helm version', () => helmMajor(environment)),
    scene.connect(options),
  ]);
  const usual = options.namespace ?? destinationOf(governors);
  const said = namedRelease(options, governors, usual ?? facts.cluster.namespace);
  const releases = said ? [said] : await releasesFor(dir, usual, workspace, facts);
  const [named, another] = releases ?? [];
  if (!named || another) return unknownRelease(unit, releases);
  const { name, namespace, storage = namespace } = named;

  const [record, capabilities] = await Promise.all([
    keepsRelease ? readRelease(facts, name, storage) : undefined,
    capabilitiesOf(facts),
  ]);
  const release = ifPresent(record);
  const given: ValuesLayer[] = [
    ...(options.values ?? []).map((file) => ({ type: 'file' as const, file })),
    ...(options.set ?? []).map((text) => ({ type: 'set' as const, text })),
  ];
  const request = {
    chart: dir,
    release: name,
    namespace,
    values: given.length === 0 && release?.values ? [{ type: 'inline' as const, values: release.values }] : given,
    isUpgrade: release?.installed ?? keepsRelease,
    ...capabilities,
  };
  const rendering = await renderChart(request, options, scene);
  const chart = { ...named, major };
  const contents: Contents = {
    ...rendering,
    chart,
    namespace,
    inputs: [join(dir, 'values.yaml'), ...(options.values ?? [])],
    input: keepsRelease
      ? helmInput({ ...options, release: name, chart: dir, namespace }, workspace)
      : ['-f', '-', `--namespace=${namespace}`],
    installsFirst: release?.installed ? undefined : await definitionsIn(dir, workspace),
  };
  if (!keepsRelease || rendering.problems.length > 0) return contents;
  return {
    ...contents,
    further: async () =>
      release
        ? prunedSteps({ release, chart, rendering, options, governors, facts, tools, shell: workspace.host.shell })
        : [unchecked({ identity: unit.identity }, unreadRecord(UNREAD).finding)],
  };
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
function helmInput(
  { release = '', chart = '', namespace, values = [], set = [] }: Options,
  workspace: Workspace,
): string[] {
  return [
    release,
    workspace.shorten(chart),
    `--namespace=${namespace}`,
    ...values.map((file) => `--values=${workspace.shorten(file)}`),
    ...set.map((pair) => `--set=${pair}`),
  ];
}

function namedRelease(options: Options, governors: readonly Governor[], namespace: string): ReleaseName | undefined {
  const [governed, another] = governors.flatMap(({ release }) => release ?? []);
  const only = another ? undefined : governed;
  const name = options.release ?? only?.name;
  return name ? { name, namespace, storage: only?.storage } : undefined;
}

async function releasesFor(
  dir: string,
  namespace: string | undefined,
  workspace: Workspace,
  facts: Facts,
): Promise<ReleaseName[] | undefined> {
  const chart = (await chartOf(chartFile(dir), workspace.environment))?.name ?? basename(dir);
  return releasesOf(facts, chart, namespace ?? facts.cluster.namespace, namespace === undefined);
}

/** No rule names the chart's release, and the cluster does not have exactly one. */
function unknownRelease(unit: Unit, releases: ReleaseName[] | undefined): Contents {
  const found = releases
    ? `this context has ${releases.length || 'no'} releases of it`
    : "Helm's records cannot be read";
  const advice = 'Name it with --release and -n, or in a rule of .applylens.yaml.';
  const why = `The release of the chart ${unit.identity.name} is not named, and ${found}. ${advice}`;
  return {
    ...failure(unit, new Undecided('ambiguous', why)),
    releases: (releases ?? []).map(({ name, namespace }) => ({ release: name, namespace })),
  };
}
