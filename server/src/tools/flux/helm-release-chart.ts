import { basename, dirname, join, posix, relative, resolve, sep } from 'node:path';
import { equal, stringAt, stringifyJson } from '../../engine/json';
import { Undecided } from '../../findings/not-checked';
import { InputError } from '../../manifest/input-error';
import { yamlIn } from '../../manifest/yaml-document';
import { mergeOptions } from '../../options/options';
import { limitsOf } from '../../render/environment';
import { packedChart, readArchive } from '../../render/helm/archive';
import type { ChartRequest, PackedChart } from '../../render/helm/request';
import { isInside } from '../../tree/boundary';
import { NO_COMMIT } from '../../tree/checkout';
import { filesUnder, type Tree } from '../../tree/tree';
import type { Scene } from '../../units/scene';
import type { Repository } from '../../units/tool';
import { notFetched } from '../downloads';
import type { Release } from '../helm/release';
import { remoteChart, versionsMatching } from '../helm/remote';
import type { ChartSource } from './helm-release-source';
import { artifactOf, type SourceRef } from './source';

/** A chart as source-controller hands it to helm-controller. */
export interface BuiltChart extends Pick<ChartRequest, 'chart' | 'defaults' | 'version'> {
  name: string;
  /** As its Chart.yaml has it. */
  ownVersion?: string;
  /** Whether it has the name and the version of the chart that is deployed. */
  isDeployed: boolean;
  /** Whether its files come from the checkout. */
  isOwn: boolean;
  /** The files of the checkout that were read for it, beyond what rendering reads. */
  sources: string[];
  notes: string[];
}

/** What is deployed now. */
export interface Deployed {
  release?: Release;
  /** As the cluster's own objects have it. */
  source?: ChartSource;
}

const STAMPED =
  "With `reconcileStrategy: Revision`, Flux adds the commit to the chart's version and upgrades on every commit. The one that is merged may have another id.";

type Loaded = Omit<BuiltChart, 'isDeployed' | 'version'> & { version: string };

/** Rejects with `Undecided` if the chart is not at hand. */
export async function buildChart(
  source: ChartSource,
  deployed: Deployed,
  repository: Repository,
  scene: Scene,
): Promise<BuiltChart> {
  const { version, ...rest } = await loadChart(source, deployed, repository, scene);
  const loaded = { ...rest, ownVersion: version };
  const { chartName, chartVersion = '' } = deployed.release ?? {};
  const isSameVersion = withoutStamp(version) === withoutStamp(chartVersion);
  const digest = 'address' in source.place ? shortDigest(source.place.address.digest) : undefined;
  const isRepinned = digest !== undefined && chartVersion.includes('+') && !chartVersion.endsWith(`+${digest}`);
  const isDeployed = loaded.name === chartName && isSameVersion && !isRepinned;
  // Charts print their version in labels, so a stamp that is left out would look like a change to every object.
  const isStamped = source.stamp !== undefined || source.valuesFiles.length > 0;
  const wasStamped = deployed.source?.stamp !== undefined;
  if (!isStamped) return { ...loaded, isDeployed, version: wasStamped ? version.replace(/\+.*/, '') : undefined };
  // A feature gate can turn the stamp off.
  if (wasStamped && chartVersion !== '' && !chartVersion.includes('+')) return { ...loaded, isDeployed };
  if (!isDeployed && digest) return { ...loaded, isDeployed, version: `${withoutStamp(version)}+${digest}` };
  const commit = source.stamp === 'commit' && typeof loaded.chart === 'string' && (await nextCommit(repository, scene));
  if (commit) {
    const count = source.valuesFiles.length > 0 ? (/\+.*(\.\d+)$/.exec(chartVersion)?.[1] ?? '.1') : '';
    const stamped = `${withoutStamp(version)}+${commit.slice(0, 12)}${count}`;
    const isSame = isDeployed && stamped === chartVersion;
    return {
      ...loaded,
      isDeployed: isSame,
      version: stamped,
      notes: isSame ? loaded.notes : [...loaded.notes, STAMPED],
    };
  }
  const stamp = `Flux adds the ${source.stamp} to the chart's version`;
  const remark = isDeployed
    ? source.stamp === 'commit' && `${stamp}, so each commit also changes the labels that print that version.`
    : source.stamp && `${stamp}. It is left out of the labels that print that version.`;
  const notes = remark ? [...loaded.notes, remark] : loaded.notes;
  return { ...loaded, isDeployed, notes, version: isDeployed ? chartVersion : undefined };
}

/** The commit that has the files of this scene. Edits that are not committed yet get a stand-in. Undefined without git. */
async function nextCommit({ root }: Repository, scene: Scene): Promise<string | undefined> {
  const checkout = await scene.checkout(root);
  const known = scene.workspace.checkouts.commitAt(root);
  if (known || !checkout) return known;
  const head = await checkout.commitOf('HEAD');
  if (!head) return NO_COMMIT;
  const [now, then] = [checkout.workTree.entries(scene.workspace.tree), await checkout.entriesAt(head)];
  return now.size === then.size && [...now].every(([path, { id }]) => id === then.get(path)?.id) ? head : NO_COMMIT;
}

/** Whether the source is edited so that it may lead to a newer chart, which only its repository knows. */
async function isWidened({ place }: ChartSource, before: ChartSource | undefined): Promise<boolean> {
  if (!before || !('address' in place) || place.address.digest !== undefined) return false;
  const { url, version = '' } = place.address;
  if ((await versionsMatching(version)).isExact) return false;
  if (!('address' in before.place) || before.place.address.url !== url) return true;
  const { subset, validRange } = await import('semver');
  const [range = '', old = ''] = [version, before.place.address.version ?? ''].map((text) => text.replaceAll(',', ' '));
  return range !== old && !(validRange(range) && validRange(old) && subset(range, old));
}

/** Whether the chart that is deployed is one that the source asks for, as far as that shows without the chart. */
export async function asksForDeployed(source: ChartSource, { release, source: before }: Deployed): Promise<boolean> {
  const { place } = source;
  const { chartName, chartVersion: version } = release ?? {};
  if (!before || !version || !equal(source.valuesFiles, before.valuesFiles)) return false;
  if (!('address' in place)) return stringifyJson(place) === stringifyJson(before.place);
  const { digest, version: range = '' } = place.address;
  if ((chartNameIn(source, before) ?? chartName) !== chartName) return false;
  if (await isWidened(source, before)) return false;
  if (digest === undefined) return (await versionsMatching(range)).best([{ version }]) !== undefined;
  if (version.includes('+')) return version.endsWith(`+${shortDigest(digest)}`);
  return 'address' in before.place && before.place.address.digest === digest;
}

/** The chart's name, as far as its address tells. In a registry it need not be the name in Chart.yaml. */
export function chartNameIn({ place, stamp }: ChartSource, before: ChartSource | undefined): string | undefined {
  if (!('address' in place)) return undefined;
  const name = posix.basename(place.address.name);
  const isAsBefore = before && 'address' in before.place && before.place.address.name === name;
  return stamp === 'digest' && isAsBefore ? undefined : name;
}

async function loadChart(
  source: ChartSource,
  deployed: Deployed,
  repository: Repository,
  scene: Scene,
): Promise<Loaded> {
  const { place, valuesFiles, skipsMissingFiles } = source;
  if (!('address' in place)) return loadFromFiles(source, place, repository, scene);
  const options = mergeOptions([repository.flags.given, repository.flags.fallback]);
  if (!scene.workspace.allows('fetch', options) && (await isWidened(source, deployed.source))) {
    const { name, version, url } = place.address;
    throw notFetched({ key: url, what: `the newest chart that fits ${name} ${version}`, url });
  }
  const isAsked = await asksForDeployed(source, deployed);
  // The record's values.yaml is the one that the values files of that time made.
  const before = deployed.source?.valuesFiles ?? [];
  const release = before.length === 0 || equal(before, valuesFiles) ? deployed.release : undefined;
  const pinned = place.address.digest && isAsked ? release?.chart() : undefined;
  const { chart, notes } = pinned
    ? { chart: pinned, notes: [] }
    : await remoteChart({ ...place.address, release }, options, scene);
  const files = valuesFiles
    .map((file) => posix.join('/', file).slice(1))
    .filter((file) => !skipsMissingFiles || chart.files.has(file));
  const defaults = files.length > 0 ? files : undefined;
  return { chart, name: chart.name, version: chart.version, defaults, isOwn: false, sources: [], notes };
}

/** Here the paths of values files start at the top of the source, and not in the chart. */
async function loadFromFiles(
  { valuesFiles, skipsMissingFiles }: ChartSource,
  { source, path }: { source: SourceRef; path: string },
  repository: Repository,
  scene: Scene,
): Promise<Loaded> {
  const { root, view, notes } = await artifactOf(source, repository);
  const opened = await view.open(scene.workspace.tree);
  const { tree } = opened;
  const inSource = (file: string): string => resolve(root, `.${join('/', file)}`);
  const where = `the ${source.kind} ${source.name}`;
  const wanted = valuesFiles.map(inSource);
  const kinds = await Promise.all(wanted.map((file) => tree.kind(file)));
  const missing = valuesFiles.find((_, i) => kinds[i] !== 'file');
  if (missing !== undefined && !skipsMissingFiles) {
    throw new InputError(`${missing} is no file of ${where}. The paths in valuesFiles start at its top folder.`);
  }
  const values = wanted.filter((_, i) => kinds[i] === 'file');
  const dir = await chartPlace(inSource(path), tree);
  if (!dir) throw new InputError(`There is no chart at ${path} in ${where}. Check the path.`);
  const isArchive = dir.endsWith('.tgz');
  if (values.length > 0 && !isArchive && !(await tree.kind(join(dir, 'values.yaml')))) {
    throw new InputError(
      `Flux puts valuesFiles in the place of a chart's values.yaml, and ${path} has none. Add an empty one.`,
    );
  }
  if (root === repository.root && !isArchive) {
    const metadata = yamlIn(await tree.read(join(dir, 'Chart.yaml')));
    const [name = basename(dir), version = ''] = [stringAt(metadata, 'name'), stringAt(metadata, 'version')];
    const defaults = values.length > 0 ? values : undefined;
    return { chart: dir, name, version, defaults, isOwn: true, sources: opened.read, notes };
  }
  const files = isArchive ? [dir] : await filesUnder(tree, dir, () => true);
  const origin = isArchive ? undefined : { dir, root, tree };
  const chart = { ...(await packed(dir, files, values, tree, limitsOf(scene.environment).sourceBytes)), origin };
  const read = [...[...files, ...values].map((file) => opened.realPath(file)), ...opened.read];
  const sources = read.filter((file) => isInside(file, repository.root));
  const defaults = values.length > 0 ? values.map((_, i) => valuesName(i)) : undefined;
  if (opened.doubt) throw new Undecided('beyond-model', `${opened.doubt} Check the chart with --chart.`);
  return { chart, name: chart.name, version: chart.version, defaults, isOwn: sources.length > 0, sources, notes };
}

/** An artifact may hold its chart in one folder, as an archive does. */
async function chartPlace(path: string, tree: Tree): Promise<string | undefined> {
  const kind = await tree.kind(path);
  if (kind !== 'folder') return kind && path.endsWith('.tgz') ? path : undefined;
  const [only, another] = await tree.list(path);
  for (const dir of only?.type === 'folder' && !another ? [path, only.path] : [path]) {
    if (await tree.kind(join(dir, 'Chart.yaml'))) return dir;
  }
  return undefined;
}

/** A chart that lies in no one folder of the checkout, with its values files laid into it. */
async function packed(dir: string, files: string[], values: string[], tree: Tree, most: number): Promise<PackedChart> {
  const contents = new Map<string, Buffer>();
  let left = most;
  for (const file of files) {
    const bytes = await tree.bytes(file, left);
    left -= bytes.length;
    const parts = file === dir ? unpacked(file, bytes, most) : [[relative(dir, file), bytes] as const];
    for (const [name, content] of parts) contents.set(name.replaceAll(sep, '/'), content);
  }
  for (const [i, file] of values.entries()) contents.set(valuesName(i), await tree.bytes(file, most));
  return packedChart(contents);
}

function unpacked(file: string, bytes: Buffer, most: number): Map<string, Buffer> {
  try {
    return readArchive(bytes, most);
  } catch {
    throw new InputError(
      `${basename(file)} in ${dirname(file)} is damaged, or too large once unpacked. Pack it again.`,
    );
  }
}

function valuesName(index: number): string {
  return `applylens-values-${index}.yaml`;
}

function withoutStamp(version: string): string {
  return version.replace(/^v|\+.*/g, '');
}

function shortDigest(digest: string | undefined): string | undefined {
  return digest?.replace(/^\w+:/, '').slice(0, 12);
}
