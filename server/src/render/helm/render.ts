import { join } from 'node:path';
import { InputError } from '../../manifest/input-error';
import type { Manifest } from '../../manifest/manifest';
import { limitsOf, type RenderEnvironment, type Rendering } from '../environment';
import { failedRendering } from '../problem';
import type { Renderer } from '../renderer';
import { onceFor } from '../sources';
import { apisOf, definitionsOf } from './definitions';
import { helmFailure } from './failure';
import { kindLinesOf } from './kind-lines';
import { type Dependency, layoutOf, missingDependencies } from './layout';
import { jobFor, loadChart } from './load';
import type { LookupQuestion } from './lookup';
import { chartManifests, linesCanWait } from './manifests';
import { type ChartRequest, folderOf, keyOf, valuesHoldersOf } from './request';
import { type ChartJob, helmTemplate, sectionsOf } from './run';
import { foreignSchemas } from './schema';
import { survey } from './survey';
import { Values } from './values';

/** The manifests are what `helm upgrade --install` would apply, without what Helm adds later. */
export interface ChartRendering extends Rendering {
  /** Every hook but the tests, whether or not it would run. */
  hooks: Manifest[];
  /** The objects in crds/, of the chart and of its enabled subcharts. */
  definitions: () => Promise<Manifest[]>;
  /** What was left unchecked. Whole sentences. */
  notes: string[];
  /** If it failed for want of dependencies: those that charts/ lacks. */
  missing?: Dependency[];
  /** If any, it is not done: `lookup` needs the answers to these. */
  asked: LookupQuestion[];
  /** The same, with its lines in the places that an equal request names. */
  placedFor: (request: ChartRequest) => ChartRendering;
}

export const HELM_TEMPLATE: Renderer<ChartRequest, ChartRendering> = { keyOf, folderOf, render: renderTemplates };

export async function renderTemplates(request: ChartRequest, environment: RenderEnvironment): Promise<ChartRendering> {
  const job = jobFor(request, environment);
  let missing: Dependency[] | undefined;
  try {
    await loadChart(job);
    missing = missingDependencies(job, limitsOf(environment).sourceBytes);
    if (environment.readsOnly && missing.length === 0) {
      const read = { ...NO_EXTRAS, manifests: [], problems: [], sources: sourcesOf(job), digest: job.sources.digest() };
      return placed(request, () => read);
    }
    const key = (): string => keyOf(request);
    return (await onceFor(key, job.sources, environment, () => rendered(job))).placedFor(request);
  } catch (error) {
    return failed(error, job, missing);
  }
}

const NO_EXTRAS = { hooks: [], definitions: () => Promise.resolve([]), notes: [], asked: [] };

/** Runs Helm on a chart that has been read. */
async function rendered(job: ChartJob): Promise<ChartRendering> {
  const { request, environment } = job;
  const layout = layoutOf(job, limitsOf(environment).sourceBytes);
  const values = new Values(job, layout);
  const notes = request.skipsSchema ? [] : foreignSchemas(layout);
  const validates = !request.skipsSchema && notes.length === 0 && layout.schemas.size > 0;
  const definitions = definitionsOf(job, layout);
  if (request.createsDefinitions) job.createdApis = (await definitions(request.home)).flatMap(apisOf);
  const { ok, stdout, stderr } = await helmTemplate(job, undefined, validates ? [] : undefined);
  const asked = [...job.asked.values()];
  if (asked.length > 0) {
    const endless = new InputError('The chart makes ever more calls of `lookup`. Check it without --lookup.');
    return failed(endless, job, undefined, asked);
  }
  if (!ok) throw await helmFailure(stderr, job, layout, values);

  const sections = sectionsOf(stdout);
  const kindLines = kindLinesOf(sections, layout);
  let surveyed = await survey(job, layout, values, sections, linesCanWait({ job, kindLines, values, sections }));
  const { whole } = surveyed;
  // Once the lines are found, manifests that are made for another request have them from the start.
  if (whole) surveyed = { ...surveyed, whole: async () => (surveyed = await whole()) };
  const incomplete = [...surveyed.doubts.values()].flat().find(({ indent }) => indent === 0)?.why;
  return placed(request, (equal) => {
    const again = { ...job, request: equal };
    const own = equal === request ? values : new Values(again, layout);
    const reading = chartManifests({ ...surveyed, job: again, layout, values: own, sections, kindLines, validates });
    return {
      ...reading,
      sources: sourcesOf(job),
      incomplete,
      notes,
      asked,
      definitions: () => definitions(equal.home),
    };
  });
}

function failed(error: unknown, job: ChartJob, missing?: Dependency[], asked: LookupQuestion[] = []): ChartRendering {
  const { request, environment, borrowed } = job;
  const chartFile = join(folderOf(request), 'Chart.yaml');
  const files = request.values.flatMap((layer) => (layer.type === 'file' ? [layer.file] : []));
  const sources = [...new Set([...sourcesOf(job), chartFile, ...files])].filter((file) => !borrowed.has(file));
  const rendering = failedRendering(error, chartFile, sources, environment);
  return placed(request, ({ home }) => ({
    ...NO_EXTRAS,
    ...rendering,
    problems: rendering.problems.map((problem) =>
      home && borrowed.has(problem.location.file) ? { ...problem, location: home } : problem,
    ),
    missing,
    asked,
  }));
}

function sourcesOf({ sources, borrowed }: ChartJob): string[] {
  return sources.files.filter((file) => !borrowed.has(file));
}

/** The objects that give values move in their files far more often than Helm has to run. */
function placed(
  first: ChartRequest,
  make: (request: ChartRequest) => Omit<ChartRendering, 'placedFor'>,
): ChartRendering {
  const placesOf = (request: ChartRequest): unknown[] => [JSON.stringify(request.home), ...valuesHoldersOf(request)];
  const placedFor = (request: ChartRequest): ChartRendering => {
    const places = placesOf(request);
    if (places.some((place, i) => place !== last.places[i])) last = { places, result: { ...make(request), placedFor } };
    return last.result;
  };
  let last = { places: placesOf(first), result: { ...make(first), placedFor } };
  return last.result;
}
