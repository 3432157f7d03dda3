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
  /** It was named with `-f`, so it is no part of a chart unless it must be. */
  named?: boolean;
}

/** A patch, a base or a template is never predicted as if it were applied as it stands. */
export async function routeOf(
  { file, reading, templated, given, named }: RouteRequest,
  workspace: Workspace,
): Promise<Route> {
  const comments = optionsIn(reading.directives, workspace.cwd);
  const own = await workspace.fallback(file);
  const said = mergeOptions([comments, own]);
  const around = async (...files: string[]): Promise<Options> =>
    mergeOptions([comments, await workspace.fallback(...files)]);
  if (said.chart)
    return { type: 'chart', dir: said.chart, fallback: await around(file, join(said.chart, 'Chart.yaml')) };
  if (said.kustomize)
    return {
      type: 'kustomize',
      overlays: [{ dir: said.kustomize, fallback: await around(file, entryOf(said.kustomize)) }],
    };
  if (said.files) return { type: 'plain', fallback: own };

  const byKubectl = mergeOptions([given, said]).applier === 'kubectl';
  const standsAlone = reading.kubernetes && !templated && (named === true || byKubectl);
  const chart = standsAlone ? undefined : await chartOf(file, workspace.environment);
  if (chart && (chart.role !== 'other' || basename(file) === 'Chart.yaml')) {
    const fallback = await around(file, join(chart.dir, 'Chart.yaml'));
    const isExtraValues =
      chart.role === 'values' && basename(file) !== 'values.yaml' && !fallback.values?.includes(file);
    return { type: 'chart', dir: chart.dir, fallback: isExtraValues ? { ...fallback, values: [file] } : fallback };
  }
  const dirs = await workspace.overlays.using(file);
  if (dirs.length === 0) return { type: 'plain', fallback: own };
  const overlays = await Promise.all(dirs.map(async (dir) => ({ dir, fallback: await around(entryOf(dir), file) })));
  return { type: 'kustomize', overlays };
}

/** The file that rules name a kustomization by. */
export function entryOf(dir: string): string {
  return join(dir, 'kustomization.yaml');
}
