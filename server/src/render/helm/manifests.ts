import { at, equal, type Pointer } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import type { Directive, Location, Manifest, Reading } from '../../manifest/manifest';
import { readManifests } from '../../manifest/reader';
import { differences, isSecretValue } from '../fields';
import type { Output } from '../proof';
import { tracedManifest } from '../traced-manifest';
import { commentInChart, templateDirectives, valuesDirectives } from './comments';
import { editChart, type Mapped } from './edit';
import type { Layout } from './layout';
import { type ChartJob, helmTemplate, type Section, sectionsOf } from './run';
import { isComplete, type Survey } from './survey';
import { TemplateMap } from './template-map';
import { uncertainFields } from './uncertain';
import type { Values } from './values';
import { type ValuesEvidence, ValuesMap } from './values-map';

export interface SurveyedChart extends Survey {
  job: ChartJob;
  layout: Layout;
  values: Values;
  sections: Section[];
  /** The top of Chart.yaml. */
  home: Location;
}

interface Found extends Mapped {
  home: [Location, ...Location[]];
  /** The fields that differ from one render to the next. */
  noise: Pointer[];
}

/** The objects of a chart's output, with positions in its templates and values. */
export function chartManifests(chart: SurveyedChart): Reading {
  const readings = chart.sections.map((section) => readMapped(section, chart));
  const found = readings.flatMap((reading) => reading.found);
  const output: Output = {
    objects: found.map(({ manifest }) => manifest.object),
    noise: found.map(({ noise }) => noise),
    sources: chart.job.sources,
    renderWith: async (changes) => {
      const { ok, stdout } = await helmTemplate(chart.job, changes);
      return ok ? sectionsOf(stdout).flatMap(objectsIn) : undefined;
    },
  };
  const fileWide = readings.flatMap((reading) => reading.fileWide);
  const manifests = found.map((one) => {
    const shared = fileWide.filter(({ source }) => source === one.section.source).map(({ directive }) => directive);
    return manifestOf(one, shared, output, chart);
  });
  return { manifests, problems: readings.flatMap((reading) => reading.problems) };
}

function objectsIn(section: Section | undefined): KubeObject[] {
  return section ? readManifests(section.text, section.source).manifests.map(({ object }) => object) : [];
}

function readMapped(
  section: Section,
  chart: SurveyedChart,
): { found: Found[]; fileWide: { source: string; directive: Directive }[]; problems: Reading['problems'] } {
  const { manifests, problems, directives } = readManifests(section.text, section.source);
  const templates = new TemplateMap(chart.lines.get(section) ?? []);
  const template = chart.layout.templates.get(section.source);
  const [home, scope] = [template?.home ?? ([chart.home] satisfies [Location]), template?.scope ?? []];
  const again = chart.again.get(section);
  const repeated = again?.text === section.text ? manifests.map(({ object }) => object) : objectsIn(again);
  const found = manifests.map((manifest, i): Found => {
    const twins = (): ReturnType<ValuesEvidence['twins']> =>
      chart.tagged.flatMap((tagged) => {
        const object = objectsIn(tagged.twins.get(section))[i];
        return object && object.kind === manifest.object.kind ? [{ object, tagged }] : [];
      });
    const values = new ValuesMap({ manifest, templates, values: chart.values, scope, twins });
    return { section, manifest, templates, values, home, noise: differences(manifest.object, repeated[i]) };
  });
  const placed = <T extends { location: Location }>(item: T): T => ({
    ...item,
    location: templates.place(item.location.range.start.line) ?? home[0],
  });
  const fileWide = directives.map((directive) => ({ source: section.source, directive: placed(directive) }));
  return { found, fileWide, problems: problems.map(placed) };
}

function manifestOf(found: Found, fileWide: Directive[], output: Output, chart: SurveyedChart): Manifest {
  const { manifest, section, templates, values, home } = found;
  const { object } = manifest;
  const doubts = chart.doubts.get(section.source) ?? [];
  const isMapped = isComplete(templates.lines, section) && chart.layout.templates.get(section.source)?.file;
  const uncertain = uncertainFields(found, found.noise, doubts, isMapped ? templates : undefined);
  return tracedManifest({
    object,
    home,
    uncertain: uncertain.length > 0 ? uncertain : undefined,
    directives: [...templateDirectives(found, home[0]), ...fileWide, ...valuesDirectives(found, chart.values)],
    places: (pointer) => [
      ...values.placesOf(pointer).map((place) => place.document.locate(place.pointer)[0]),
      ...templates.locate(manifest.locate(pointer)[0].range.start),
    ],
    plainText: (pointer) => {
      if (isSecretValue(object, pointer)) return undefined;
      // Helm prints a values file's `0755` as 493, so only the values file still has the word.
      const place = values.placesOf(pointer).find(({ value }) => equal(value, at(object, ...pointer)));
      const printed = manifest.plainText(pointer);
      return printed && (place?.document.plainText(place.pointer) ?? printed);
    },
    edit: (edits) => editChart(found, edits, output),
    comment: (pointer, flags) => commentInChart(found, pointer, flags, chart.layout),
  });
}
