import { basename, join, posix } from 'node:path';
import type { Finding } from '../findings/finding';
import { notChecked, Undecided } from '../findings/not-checked';
import { InputError } from '../manifest/input-error';
import type { Options } from '../options/options';
import { kustomizeVersion } from '../render/kustomize/build';
import type { ChartEntry } from '../render/kustomize/charts';
import { type Customization, type Customized, renderCustomized } from '../render/kustomize/customized';
import { KUSTOMIZATION_NAMES } from '../render/kustomize/kustomization';
import type { Scene } from '../units/scene';
import { fetchedEntry, mounted, withFile } from './fetched';
import { inflateChart, type InflatedChart, type Inflation } from './helm/inflate';

const MOST_REMOTE_ENTRIES = 100;
const NO_OBJECTS = '{"apiVersion": "v1", "kind": "List", "items": []}\n';
export const NEEDS_FLAG = 'Kustomize renders helmCharts only with --enable-helm. Add that flag.';

/** Whether a build renders its `helmCharts`. If it does not, `refusal` says why in whole sentences. */
export type HelmInKustomize = { refusal: string } | { capabilities?: () => Promise<Inflation['capabilities']> };

export interface WholeRequest extends Customization {
  /** A remote resource that cannot be had is left out and becomes one of the `gaps`, so that the rest is checked. */
  allowsGaps?: boolean;
}

export interface Kustomized extends Customized {
  notes: string[];
  /** The values files of its charts. */
  inputs: string[];
  /** Why the real build has objects that this one lacks. Each is a `not-checked`. */
  gaps: Finding[];
  hasCharts?: boolean;
}

/** A build with its remote entries and its charts. Kustomize itself never uses the network or runs Helm. */
export async function buildWhole(
  request: WholeRequest,
  helm: HelmInKustomize,
  options: Options,
  scene: Scene,
): Promise<Kustomized> {
  const { whole, build, notes, leftOut } = await withRemotes(request, options, scene);
  // A patch for an object that is left out fails the build, through no fault of the user's.
  if (leftOut && !build.charts && build.problems.length > 0) throw leftOut;
  const missing = leftOut ? [leftOut.finding] : [];
  const plain = { ...build, notes, inputs: [], gaps: [...missing, ...gapsOf(build)] };
  if (!build.charts) return plain;
  if ('refusal' in helm) {
    return { ...plain, problems: build.problems.map(({ location }) => ({ location, message: helm.refusal })) };
  }

  const [major = 0, minor = 0] = await scene.once('kustomize version', () => kustomizeVersion(scene.environment));
  // Since 5.8 Kustomize hands its namespace to Helm, and no longer sets it on what Helm prints.
  const inheritsNamespace = major > 5 || (major === 5 && minor >= 8);
  const { view } = build;
  const inflation: Inflation = {
    options,
    root: request.root,
    view,
    isInCheckout: (path) => !request.view && (view?.realPath(path) ?? path) === path,
    inheritsNamespace,
    capabilities: await helm.capabilities?.(),
  };
  const charts = await Promise.all(build.charts.map((entry) => inflateOrSkip(entry, inflation, scene)));
  const all = <T>(part: (chart: (typeof charts)[number]) => readonly T[]): T[] => [...new Set(charts.flatMap(part))];
  const problems = all((chart) => chart.problems);
  const manifests = Object.fromEntries(charts.map(({ key, manifests }) => [key, manifests]));
  const result =
    problems.length > 0
      ? { ...build, problems }
      : await renderCustomized({ ...whole, charts: { manifests, inheritsNamespace } }, scene);
  const [skipped = leftOut] = charts.flatMap((chart) => chart.skipped ?? []);
  if (skipped && problems.length === 0 && result.problems.length > 0) throw skipped;
  return {
    ...result,
    hasCharts: true,
    sources: [...new Set([...result.sources, ...all((chart) => chart.sources)])],
    notes: [...notes, ...all((chart) => chart.notes)],
    inputs: all((chart) => chart.inputs),
    gaps: [...missing, ...gapsOf(result), ...all((chart) => (chart.skipped ? [chart.skipped.finding] : gapsOf(chart)))],
  };
}

export function gapsOf({ incomplete }: { incomplete?: string }): Finding[] {
  return incomplete ? [notChecked('beyond-model', incomplete)] : [];
}

/** A chart that cannot be had is left out, so that the rest of the kustomization is still checked. */
async function inflateOrSkip(
  entry: ChartEntry,
  inflation: Inflation,
  scene: Scene,
): Promise<InflatedChart & { key: string; skipped?: Undecided }> {
  const { key, home } = entry;
  const nothing = { key, manifests: [], problems: [], sources: [], inputs: [], notes: [] };
  try {
    return { key, ...(await inflateChart(entry, inflation, scene)) };
  } catch (error) {
    if (error instanceof Undecided) return { ...nothing, skipped: error };
    if (!(error instanceof InputError)) throw error;
    return { ...nothing, problems: [{ message: error.message, location: error.location ?? home }] };
  }
}

/** Builds again with each download that the last try asked for. */
async function withRemotes(
  { allowsGaps, ...request }: WholeRequest,
  options: Options,
  scene: Scene,
): Promise<{ whole: Customization; build: Customized; notes: string[]; leftOut?: Undecided }> {
  const remotes: Record<string, string> = {};
  const mounts = new Map<string, string>();
  const notes = new Set<string>();
  const emptyFile = join(request.root, '(left out).yaml');
  let leftOut: Undecided | undefined;
  for (let count = 0; count <= MOST_REMOTE_ENTRIES; count++) {
    const downloads = mounts.size > 0 ? mounted(request.view, new Map(mounts)) : request.view;
    const view = leftOut ? withFile(downloads, emptyFile, NO_OBJECTS) : downloads;
    const whole = { ...request, view, remotes: { ...remotes } };
    const build = await renderCustomized(whole, scene);
    const { remote, problems } = build;
    if (remote === undefined) {
      if (leftOut && (await renamesObjects(request, build, scene))) throw leftOut;
      const sources = build.sources.filter((file) => file !== emptyFile);
      return { whole, build: { ...build, sources }, notes: [...notes], leftOut };
    }
    const [problem] = problems;
    const where = problem && scene.workspace.nameOf(problem.location);
    try {
      const fetched = await fetchedEntry(remote, `the remote entry at ${where}`, options, scene);
      const mount = join(request.root, `(download ${basename(fetched.root)})`);
      mounts.set(mount, fetched.root);
      remotes[remote.text] = join(mount, posix.join('/', fetched.path));
      for (const note of fetched.notes) notes.add(note);
    } catch (error) {
      // A component or a patch changes the other objects, so those cannot be checked without it.
      if (!(error instanceof Undecided) || !allowsGaps || remote.role !== 'resource') throw error;
      leftOut ??= error;
      remotes[remote.text] = emptyFile;
    }
  }
  throw new Undecided('too-large', `It has more than ${MOST_REMOTE_ENTRIES} remote entries, which is the limit.`);
}

/** Kustomize renames a reference only if it has its target, so such a build needs all of its objects. */
async function renamesObjects({ settings }: Customization, build: Customized, scene: Scene): Promise<boolean> {
  const tree = build.view?.tree ?? scene.workspace.tree;
  const files = build.sources.filter((file) => KUSTOMIZATION_NAMES.includes(basename(file)));
  const texts = await Promise.all(files.map((file) => tree.read(file).catch(() => '')));
  return [...texts, ...settings.map(({ key }) => key.join())].some((text) => /\bname(Prefix|Suffix)\b/i.test(text));
}
