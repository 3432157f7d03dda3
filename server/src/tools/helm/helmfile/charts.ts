import { join, posix } from 'node:path';
import { Undecided } from '../../../findings/not-checked';
import { InputError } from '../../../manifest/input-error';
import type { Location } from '../../../manifest/manifest';
import type { Options } from '../../../options/options';
import { limitsOf } from '../../../render/environment';
import { packedChart, readArchive } from '../../../render/helm/archive';
import type { ChartRequest, PackedChart } from '../../../render/helm/request';
import type { HelmfileChart } from '../../../render/helmfile/charts';
import type { HelmfileRelease } from '../../../render/helmfile/releases';
import { boundaryOf, requireInside } from '../../../tree/boundary';
import type { Scene } from '../../../units/scene';
import { fetchedSource } from '../../fetched';
import type { Release } from '../release';
import { type FoundChart, remoteChart } from '../remote';
import { packedFolder, repositoryNamed } from '../render';
import { chartFile } from '../unit';

/** Stands in for a folder of manifests. It renders nothing, and the folder's objects are added afterwards. */
const NO_TEMPLATES = packedChart(
  new Map([['Chart.yaml', Buffer.from('apiVersion: v2\nname: manifests\nversion: 1.0.0\n')]]),
);

export function notFollowed(cause: string): Undecided {
  return new Undecided('beyond-model', `${cause} Check the output of \`helmfile template\` with \`-f -\`.`);
}

/** helmfile makes a chart of a kustomization, or of a folder of plain manifests. */
export async function holdsManifests({ folder }: HelmfileChart, { workspace: { tree } }: Scene): Promise<boolean> {
  return (await tree.kind(folder)) === 'folder' && !(await tree.kind(chartFile(folder)));
}

/** The chart of a release with the subcharts that helmfile adds. Rejects with `Undecided` or an InputError. */
export async function chartsOf(
  release: HelmfileRelease,
  deployed: Release | undefined,
  options: Options,
  scene: Scene,
): Promise<{
  request: Pick<ChartRequest, 'chart' | 'subcharts' | 'dependencies'>;
  notes: string[];
  sources: string[];
}> {
  const { chart, dependencies, home } = release;
  const mainChart = async (): Promise<{ chart: ChartRequest['chart']; notes: string[]; sources?: string[] }> => {
    if (await scene.workspace.tree.kind(chartFile(chart.folder))) return { chart: chart.folder, notes: [] };
    if (await holdsManifests(chart, scene)) return { chart: NO_TEMPLATES, notes: [] };
    // The record of a release that helmfile has rewritten holds the result, and not the chart.
    const isRewritten = [...(deployed?.chart()?.files.keys() ?? [])].some((name) =>
      name.startsWith('files/templates/'),
    );
    return packed(chart, home, isRewritten ? undefined : deployed, options, scene);
  };
  const [main, ...added] = await Promise.all([
    mainChart(),
    ...dependencies.map((each) => packed(each.chart, home, undefined, options, scene)),
  ]);
  const entries = added.map(({ chart: { name, version } }, i) => {
    const alias = dependencies[i]?.alias;
    return { name, version, ...(alias && { alias }), condition: `${alias ?? name}.enabled` };
  });
  const subcharts = [...new Map(added.map((each) => [each.chart.digest, each.chart])).values()];
  return {
    request: { chart: main.chart, subcharts, dependencies: entries },
    notes: [main, ...added].flatMap(({ notes }) => notes),
    sources: [main, ...added].flatMap(({ sources = [] }) => sources),
  };
}

async function packed(
  { text, folder, version, address, git }: HelmfileChart,
  home: Location,
  release: Release | undefined,
  options: Options,
  scene: Scene,
): Promise<FoundChart & { sources?: string[] }> {
  const { environment } = scene;
  const kind = await environment.tree.kind(folder);
  if (kind === 'folder') return { ...(await packedFolder(folder, environment)), notes: [] };
  if (kind === 'file') return { chart: await archiveAt(folder, home, scene), notes: [], sources: [folder] };
  if (address) return remoteChart({ ...address, release }, options, scene);
  if (git) {
    const { path, ...remote } = git;
    const { root, view, notes } = await fetchedSource(remote, `the chart ${posix.basename(path)}`, options, scene);
    const { tree } = await view.open(environment.tree);
    const dir = join(root, posix.join('/', path));
    if (!(await tree.kind(chartFile(dir)))) {
      throw notFollowed(`The Git repository has no Chart.yaml in ${path || '.'}.`);
    }
    return { chart: (await packedFolder(dir, { ...environment, tree, root })).chart, notes };
  }
  const [alias = '', name, more] = text.split('/');
  const url = name && !more ? await repositoryNamed(alias, scene) : undefined;
  if (url && name) return remoteChart({ url, name, version, release }, options, scene);
  if (text.includes('://')) throw notFollowed('This chart is neither in a Helm repository nor in a Git repository.');
  throw new InputError(`The chart ${text} is no folder, and is in no repository that is known. Correct it.`, home);
}

async function archiveAt(file: string, home: Location, { environment }: Scene): Promise<PackedChart> {
  const near = join(home.file, '..');
  await requireInside(file, (await boundaryOf(near, environment)) ?? near, environment);
  const { sourceBytes } = limitsOf(environment);
  const bytes = await environment.tree.bytes(file, sourceBytes);
  try {
    return packedChart(readArchive(bytes, sourceBytes));
  } catch {
    throw new InputError(`${file} is no packed chart, or is too large once unpacked. Pack it again.`, home);
  }
}
