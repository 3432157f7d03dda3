import { basename, join } from 'node:path';
import type { FileReading } from '../../manifest/reader';
import { mergeOptions } from '../../options/merge';
import type { Options } from '../../options/options';
import { chartOf } from '../../render/helm/chart';
import { optionsIn } from '../comments';
import type { Workspace } from './workspace';

/** How a file reaches a cluster. `fallback` has its comments too, unless it is applied as it stands. */
export type Route =
  | { type: 'plain'; fallback: Options }
  | { type: 'chart'; dir: string; fallback: Options }
  /** One for each kustomization that could be meant. */
  | { type: 'kustomize'; overlays: { dir: string; fallback: Options }[] };

export interface RouteRequest {
  file: string;
  reading: FileReading;
  /** Whether it has `{{ }}` actions. */
  templated: boolean;
  given: Options;
  /** It was named with `-f`, is open in an editor, or was found in a folder. */
  chosen: 'named' | 'open' | 'found';
}

/** A patch, a base or a template is never predicted as if it were applied as it stands. */
export async function routeOf(request: RouteRequest, workspace: Workspace): Promise<Route> {
  const { file, reading, templated, given, chosen } = request;
  const comments = optionsIn(reading.directives, workspace.cwd);
  const plain: Route = { type: 'plain', fallback: await workspace.fallback(file) };
  const said = mergeOptions([comments, plain.fallback]);
  const around = async (...files: string[]): Promise<Options> =>
    mergeOptions([comments, await workspace.fallback(...files)]);
  if (said.chart) return { type: 'chart', dir: said.chart, fallback: await around(file, chartFile(said.chart)) };
  if (said.kustomize) {
    const overlay = { dir: said.kustomize, fallback: await around(file, entryOf(said.kustomize)) };
    return { type: 'kustomize', overlays: [overlay] };
  }
  if (said.files) return plain;

  const isManifest = reading.kubernetes && !templated;
  const standsAlone = isManifest && (chosen === 'named' || mergeOptions([given, said]).applier === 'kubectl');
  const chart = standsAlone ? undefined : await chartOf(file, workspace.environment);
  if (chart && (chart.role !== 'other' || basename(file) === 'Chart.yaml')) {
    const fallback = await around(file, chartFile(chart.dir));
    const isExtraValues =
      chart.role === 'values' && basename(file) !== 'values.yaml' && !fallback.values?.includes(file);
    // Found in a folder, such a file is most likely for another release.
    const isMeant = isExtraValues && chosen !== 'found';
    return { type: 'chart', dir: chart.dir, fallback: isMeant ? { ...fallback, values: [file] } : fallback };
  }
  const dirs = await workspace.overlays.using(file);
  const isExact = isManifest && chosen === 'named' && namesKubectl(given);
  if (dirs.length === 0 || (isExact && !(await workspace.overlays.isPatch(file)))) return plain;
  const overlays = await Promise.all(dirs.map(async (dir) => ({ dir, fallback: await around(entryOf(dir), file) })));
  // An editor shows the first, and one that a rule names is more likely meant.
  const isNamed = ({ dir, fallback }: (typeof overlays)[number]): number => Number(fallback.kustomize === dir);
  return { type: 'kustomize', overlays: overlays.toSorted((a, b) => isNamed(b) - isNamed(a)) };
}

function namesKubectl({ applier, serverSide, fieldManager }: Options): boolean {
  return applier ? applier === 'kubectl' : serverSide !== undefined || fieldManager !== undefined;
}

export function chartFile(dir: string): string {
  return join(dir, 'Chart.yaml');
}

/** The file that rules name a kustomization by. */
export function entryOf(dir: string): string {
  return join(dir, 'kustomization.yaml');
}
