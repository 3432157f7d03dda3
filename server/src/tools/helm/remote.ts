import { Undecided } from '../../findings/not-checked';
import { InputError } from '../../manifest/input-error';
import type { Options } from '../../options/options';
import { type Cached, type ChartAddress, download, downloaded, keptByHelm, unpacked } from '../../render/helm/download';
import type { PackedChart } from '../../render/helm/request';
import type { Scene } from '../../units/scene';
import type { Release } from './release';

export interface WantedChart extends ChartAddress {
  /** The release that it is for. Its record serves if it holds this chart whole. */
  release?: Release;
}

export interface FoundChart {
  chart: PackedChart;
  /** What was assumed. Whole sentences. */
  notes: string[];
}

/** How long an editor goes on with the answer to a range of versions, and with a failure. */
const FRESH_MILLISECONDS = { found: 10 * 60_000, failed: 30_000 };

const pulls = new WeakMap<object, Map<string, { until: number; chart: Promise<PackedChart> }>>();

/** A chart from the release's record, from a cache, or with `--fetch` from its repository. Rejects with `Undecided`. */
export async function remoteChart(wanted: WantedChart, options: Options, scene: Scene): Promise<FoundChart> {
  const { release, ...address } = wanted;
  const { name, version = '', digest } = address;
  const versions = await versionsMatching(version);
  const mayFetch = scene.workspace.allows('fetch', options);
  const isPinned = digest !== undefined || versions.isExact;
  const what = [name, digest ?? version].filter(Boolean).join(' ');
  const recorded = digest === undefined ? release?.chart() : undefined;
  const isRecorded = recorded?.name === name && versions.best([recorded]) !== undefined;
  // Only the repository knows the newest version of a range.
  const found =
    mayFetch && !isPinned
      ? undefined
      : isRecorded
        ? { chart: recorded, notes: [] }
        : await scene.once(`cached ${JSON.stringify([address, mayFetch])}`, () =>
            cached(address, versions.best, mayFetch, scene),
          );
  if (found) {
    const newer = `The chart ${what} is taken to be ${found.chart.version}. --fetch would look for a newer one.`;
    return isPinned ? found : { ...found, notes: [...found.notes, newer] };
  }
  if (!/^(https?|oci):\/\//.test(address.url)) {
    throw new Undecided('beyond-model', `The chart ${what} is in neither an HTTP nor an OCI repository.`);
  }
  if (!mayFetch) {
    const how = 'Add --fetch, or turn on applylens.fetch in your user settings.';
    throw new Undecided('not-fetched', `The chart ${what} would have to be downloaded from ${hostOf(address)}. ${how}`);
  }
  try {
    return { chart: await pulled(address, what, scene), notes: [] };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const why = `The chart ${what} could not be downloaded from ${hostOf(address)}: ${error.message.replace(/\.$/, '')}.`;
    throw new Undecided('not-fetched', why);
  }
}

async function cached(
  address: ChartAddress,
  best: (all: Cached[]) => Cached | undefined,
  mayFetch: boolean,
  { environment }: Scene,
): Promise<FoundChart | undefined> {
  const all = await downloaded(address, environment.env);
  const ours = address.digest ? all[0] : best(all);
  const helms = address.digest || mayFetch ? undefined : best(await keptByHelm(address, environment.env));
  const path = (ours ?? helms)?.path;
  const chart = path === undefined ? undefined : await unpacked(path, environment);
  if (!chart || (!ours && chart.name !== address.name)) return undefined;
  const note = `The chart ${chart.name} ${chart.version} is from Helm's cache, which does not say from which repository.`;
  return { chart, notes: ours ? [] : [note] };
}

/** Every unit that needs one chart shares its download. One that was cancelled is started again. */
function pulled(address: ChartAddress, what: string, scene: Scene): Promise<PackedChart> {
  const { workspace } = scene;
  const { environment } = scene;
  const own = pulls.get(workspace) ?? new Map<string, { until: number; chart: Promise<PackedChart> }>();
  const key = JSON.stringify(address);
  const known = own.get(key);
  if (known && Date.now() < known.until) return known.chart;
  const chart = workspace.download(`the chart ${what}`, () => download(address, environment));
  const pull = { until: Date.now() + FRESH_MILLISECONDS.found, chart };
  chart.catch((error) => (pull.until = error instanceof InputError ? Date.now() + FRESH_MILLISECONDS.failed : 0));
  pulls.set(workspace, own.set(key, pull));
  return chart;
}

/** A URL may hold a password. */
function hostOf({ url }: ChartAddress): string {
  return /^\w+:\/\/(?:[^/]*@)?([^/?#]*)/.exec(url)?.[1] ?? 'its repository';
}

/** Helm's ranges are npm's, but for commas, and for letting any prerelease in if the range names one. */
export async function versionsMatching(
  text: string,
): Promise<{ isExact: boolean; best: <T extends { version: string }>(all: T[]) => T | undefined }> {
  const { compare, satisfies, valid } = await import('semver');
  const range = text.replaceAll(',', ' ');
  const fits = (version: string): boolean => satisfies(version, range, { includePrerelease: /\d-\w/.test(range) });
  return {
    isExact: valid(text) !== null,
    best: (all) => all.filter(({ version }) => fits(version)).sort((a, b) => compare(b.version, a.version))[0],
  };
}
