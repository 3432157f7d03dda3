import { join } from 'node:path';
import { stringifyJson } from '../../engine/json';
import { limitsOf, type RenderEnvironment, type Rendering } from '../environment';
import { failedRendering, lineOf } from '../problem';
import type { Renderer } from '../renderer';
import { Sources } from '../sources';
import { helmFailure } from './failure';
import { layoutOf } from './layout';
import { loadChart } from './load';
import { chartManifests } from './manifests';
import { type ChartRequest, helmTemplate, sectionsOf } from './run';
import { survey } from './survey';
import { Values } from './values';

export type { ChartRequest };

export const HELM_TEMPLATE: Renderer<ChartRequest> = {
  keyOf: (request) => `helm ${stringifyJson(request)}`,
  folderOf: ({ chart }) => chart,
  render: renderChart,
};

/** The objects that `helm upgrade --install` would apply, without hooks and crds/, and without what Helm adds later. */
export async function renderChart(request: ChartRequest, environment: RenderEnvironment): Promise<Rendering> {
  const sources = new Sources(environment);
  const job = { request, sources, environment };
  const chartFile = join(request.chart, 'Chart.yaml');
  try {
    await loadChart(request, sources, environment);
    const layout = layoutOf(request.chart, sources, limitsOf(environment).sourceBytes);
    const values = new Values(job, layout);
    const { ok, stdout, stderr } = await helmTemplate(job);
    if (!ok) throw await helmFailure(stderr, job, layout, values);
    const sections = sectionsOf(stdout);
    const surveyed = await survey(job, layout, values, sections);
    const home = lineOf(chartFile, sources.text(chartFile), 0);
    const reading = chartManifests({ ...surveyed, job, layout, values, sections, home });
    const incomplete = [...surveyed.doubts.values()].flat().find(({ indent }) => indent === 0)?.why;
    return { ...reading, sources: sources.files, incomplete };
  } catch (error) {
    return failedRendering(
      error,
      chartFile,
      [...new Set([...sources.files, chartFile, ...request.values])],
      environment,
    );
  }
}
