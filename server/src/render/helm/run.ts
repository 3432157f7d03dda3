import { type JsonObject, isEmpty, stringifyJson } from '../../engine/json';
import type { RenderEnvironment } from '../environment';
import type { Finished } from '../program';
import { type Changes, inCopy, type Sources } from '../sources';
import { runHelm } from './version';

export interface ChartRequest {
  chart: string;
  release: string;
  namespace: string;
  values: string[];
  set: string[];
  isUpgrade: boolean;
  /** The release's stored user values. They are never written to disk. */
  previousValues?: JsonObject;
  kubeVersion?: string;
  apiVersions?: readonly string[];
}

/** All that is needed to render a chart again. */
export interface ChartJob {
  request: ChartRequest;
  sources: Sources;
  environment: RenderEnvironment;
}

/** One piece of Helm's output. Its text starts after the `# Source:` line. */
export interface Section {
  source: string;
  text: string;
}

/** Helm reuses a release's values only when it is given none at all. */
export function reusedValues({ values, set, previousValues }: ChartRequest): JsonObject | undefined {
  return values.length === 0 && set.length === 0 && !isEmpty(previousValues) ? previousValues : undefined;
}

/** `helm template` on a copy with these changes. */
export function helmTemplate(job: ChartJob, changes: Changes = new Map(), flags: string[] = []): Promise<Finished> {
  const { request, sources, environment } = job;
  const reused = reusedValues(request);
  return runHelm(async (folder) => {
    await sources.copyTo(folder, changes);
    const words = [
      'template',
      '--no-hooks',
      // A `$ref` in values.schema.json would make Helm fetch a URL.
      '--skip-schema-validation',
      `--namespace=${request.namespace}`,
      ...(request.isUpgrade ? ['--is-upgrade'] : []),
      ...(request.kubeVersion ? [`--kube-version=${request.kubeVersion}`] : []),
      ...(request.apiVersions?.length ? [`--api-versions=${request.apiVersions.join(',')}`] : []),
      // Helm reads this flag as a line of CSV.
      ...request.values.map((file) => `--values="${inCopy(folder, file).replaceAll('"', '""')}"`),
      ...request.set.map((assignment) => `--set=${assignment}`),
      ...(reused ? ['--values=-'] : []),
      ...flags,
      // No release name can pass for a flag.
      '--',
      request.release,
      inCopy(folder, request.chart),
    ];
    return { words, stdin: reused && stringifyJson(reused) };
  }, environment);
}

export function sectionsOf(output: string): Section[] {
  const [, ...parts] = output.split(/(?<=^|\n)---\n# Source: (.*)\n/);
  return parts.flatMap((source, i) => (i % 2 === 0 ? [{ source, text: parts[i + 1] ?? '' }] : []));
}
