import { join } from 'node:path';
import type { FieldEdit } from '../../engine/edit';
import { at, equal, type Pointer, stringifyJson } from '../../engine/json';
import { annotation, type KubeObject } from '../../engine/object';
import { isSecret, SHORTEST_TELLTALE } from '../../engine/secret';
import type { Directive, Location, Manifest, Reading, SourceChange } from '../../manifest/manifest';
import { differences, isSecretValue, samePointer } from '../fields';
import { lineOf } from '../problem';
import type { RenderedOutput } from '../proof';
import { tracedManifest } from '../traced-manifest';
import { commentInChart, templateDirectives, valuesDirectives } from './comments';
import { overrideAt, switchOf } from './deciding';
import { editChart, type Mapped } from './edit';
import { isHook } from './kind-lines';
import type { Layout } from './layout';
import { folderOf } from './request';
import { type ChartJob, helmTemplate, readSection, type Section, sectionsOf } from './run';
import { secretsAmong, textsIn, type Twinned } from './secrets';
import { isComplete, type Survey } from './survey';
import { piecesOf } from './template';
import { TemplateMap } from './template-map';
import { uncertainFields } from './uncertain';
import { editedLayers, type Values, type ValuesPlace } from './values';
import { ValuesMap } from './values-map';

export interface SurveyedChart extends Survey {
  job: ChartJob;
  layout: Layout;
  values: Values;
  sections: Section[];
  /** From `kindLinesOf`. */
  kindLines: ReadonlyMap<KubeObject, number>;
  /** Whether an edit must satisfy values.schema.json. */
  validates: boolean;
}

interface PrintedObject extends Mapped, Twinned {
  home: [Location, ...Location[]];
  /** The fields that differ from one render to the next. */
  noise: Pointer[];
}

/** Whether the lines of fields are needed only to show them: no secret, comment or problem has to be traced. */
export function linesCanWait(chart: Pick<SurveyedChart, 'job' | 'kindLines' | 'values' | 'sections'>): boolean {
  const { job, kindLines, values, sections } = chart;
  const isSimple = (section: Section): boolean => {
    const { manifests, problems, directives } = readSection(section);
    return (
      problems.length + directives.length === 0 &&
      manifests.every(({ object, directives: own }) => own.length === 0 && !isSecret(object) && kindLines.has(object))
    );
  };
  return (
    job.environment.missedLines !== undefined &&
    job.request.found === undefined &&
    values.documents.every((document) => !document.isSecret && document.directives.length === 0) &&
    sections.every(isSimple) &&
    job.environment.missedLines.mayDefer({ files: job.sources.files, objects: sections.flatMap(objectsIn) })
  );
}

/** The objects of a chart's output, with positions in its templates and values. */
export function chartManifests(chart: SurveyedChart): Reading & { hooks: Manifest[] } {
  const { whole, job } = chart;
  const { manifests, problems } = allManifests(chart);
  const all =
    (whole &&
      job.environment.missedLines?.deferring(
        manifests,
        async () => allManifests({ ...chart, ...(await whole()) }).manifests,
      )) ??
    manifests;
  return {
    manifests: all.filter(({ object }) => !isHook(object)),
    hooks: all.filter(({ object }) => isHook(object)),
    problems,
  };
}

function allManifests(chart: SurveyedChart): Reading {
  const onlyPrints = onlyPrinted(chart);
  const readings = chart.sections.map((section) => readMapped(section, chart, onlyPrints));
  const found = readings.flatMap((reading) => reading.found);
  const output: RenderedOutput = {
    objects: found.map(({ manifest }) => manifest.object),
    noise: found.map(({ noise }) => noise),
    sources: chart.job.sources,
    locate: (index, pointer) => all[index]?.locate(pointer) ?? [],
    renderWith: async (changes, chosen) => {
      const request = { ...chart.job.request, values: editedLayers(chart.job.request.values, chosen) };
      const { ok, stdout } = await helmTemplate({ ...chart.job, request }, changes, chart.validates ? [] : undefined);
      return ok ? sectionsOf(stdout).flatMap(objectsIn) : undefined;
    },
  };
  const fileWide = readings.flatMap((reading) => reading.fileWide);
  const secrets = secretsAmong(found, chart.values, chart.job.request);
  const hidden = output.objects.filter(isSecret).flatMap(textsIn);
  const all = found.map((one, i) => {
    const shared = fileWide.filter(({ source }) => source === one.section.source).map(({ directive }) => directive);
    return manifestOf({ ...one, secrets: secrets[i], hidden }, shared, output, chart);
  });
  return { manifests: all, problems: readings.flatMap((reading) => reading.problems) };
}

function onlyPrinted({ layout, validates }: SurveyedChart): Mapped['onlyPrints'] {
  let used: Set<string> | undefined;
  const wordsInLogic = (): string[] =>
    [...layout.templates.values()]
      .flatMap(({ text }) => piecesOf(text))
      .filter(({ kind, code }) => kind !== 'print' || !/^[$\w.]+(\s*\|\s*quote)?$/.test(code))
      .flatMap(({ code }) => code.match(/[\w-]+/g) ?? []);
  return (key) => !validates && /^\w+$/.test(key) && !(used ??= new Set(wordsInLogic())).has(key);
}

function objectsIn(section: Section | undefined): KubeObject[] {
  return section ? readSection(section).manifests.map(({ object }) => object) : [];
}

function readMapped(
  section: Section,
  chart: SurveyedChart,
  onlyPrints: Mapped['onlyPrints'],
): { found: PrintedObject[]; fileWide: { source: string; directive: Directive }[]; problems: Reading['problems'] } {
  const { manifests, problems, directives } = readSection(section);
  const templates = new TemplateMap(chart.lines.get(section) ?? []);
  const template = chart.layout.templates.get(section.source);
  const [home, scope] = [homeOf(template?.home ?? [], chart.job), template?.scope ?? []];
  const again = chart.again.get(section);
  const repeated = again?.text === section.text ? manifests.map(({ object }) => object) : objectsIn(again);
  const found = manifests.map((manifest, i): PrintedObject => {
    let known: ReturnType<Twinned['twins']> | undefined;
    const twins = (): ReturnType<Twinned['twins']> =>
      (known ??= chart.tagged.flatMap((tagged) => {
        const object = objectsIn(tagged.twins.get(section))[i];
        return object && object.kind === manifest.object.kind ? [{ object, tagged }] : [];
      }));
    const values = new ValuesMap({ manifest, templates, values: chart.values, scope, twins });
    const isEditable = template?.file !== undefined && !chart.job.borrowed.has(template.file);
    return {
      object: manifest.object,
      twins,
      section,
      manifest,
      templates,
      values,
      home,
      isEditable,
      onlyPrints,
      noise: differences(manifest.object, repeated[i]),
    };
  });
  const placed = <T extends { location: Location }>(item: T): T => ({
    ...item,
    location: inTree([templates.place(item.location.range.start.line)], chart.job)[0] ?? home[0],
  });
  const fileWide = directives.map((directive) => ({ source: section.source, directive: placed(directive) }));
  return { found, fileWide, problems: problems.map(placed) };
}

/** Rewriting `{ password: x, mode: slow }` as a whole would carry the password in the edit. */
function copiesAny({ edits }: SourceChange, hidden: readonly string[], asked: readonly FieldEdit[]): boolean {
  const telling = hidden.filter((text) => text.length >= SHORTEST_TELLTALE && !stringifyJson(asked).includes(text));
  return edits.some(({ newText }) => telling.some((text) => newText.includes(text)));
}

/** A hook that never meets its last run is a new object, whatever random name or revision it bears. */
function isShortLived(object: KubeObject): boolean {
  const policy = annotation(object, 'helm.sh/hook-delete-policy') ?? 'before-hook-creation';
  return isHook(object) && /before-hook-creation|hook-succeeded/.test(policy);
}

function inTree(places: (Location | undefined)[], { borrowed }: ChartJob): Location[] {
  return places.flatMap((place) => (place && !borrowed.has(place.file) ? [place] : []));
}

function homeOf(places: Location[], job: ChartJob): [Location, ...Location[]] {
  const [first, ...rest] = inTree(places, job);
  const chartFile = join(folderOf(job.request), 'Chart.yaml');
  return [first ?? job.request.home ?? lineOf(chartFile, job.sources.text(chartFile), 0), ...rest];
}

function manifestOf(
  found: PrintedObject & Pick<Manifest, 'secrets'> & { hidden: string[] },
  fileWide: Directive[],
  output: RenderedOutput,
  chart: SurveyedChart,
): Manifest {
  const { manifest, section, templates, values, home } = found;
  const { object } = manifest;
  const doubts = chart.doubts.get(section.source) ?? [];
  const template = chart.layout.templates.get(section.source);
  const file = template?.file;
  const isMapped = isComplete(templates.lines, section) && file;
  const uncertain = uncertainFields(found, found.noise, doubts, isMapped ? templates : undefined);
  // Each finding of an object offers the same fix for all its fields.
  const changes = new Map<string, Promise<SourceChange | undefined>>();
  const changeFor = async (edits: readonly FieldEdit[]): Promise<SourceChange | undefined> => {
    const change = await editChart(found, edits, output);
    return change && !copiesAny(change, found.hidden, edits) ? change : undefined;
  };
  const linesOf = (places: ValuesPlace[], pointer: Pointer): Location[] => [
    ...places.flatMap((place) => place.document.locate(place.pointer)),
    ...inTree(templates.locate(manifest.locate(pointer)[0].range.start), chart.job),
  ];
  return tracedManifest({
    object,
    home,
    secrets: found.secrets,
    uncertain: uncertain.length > 0 && !isShortLived(object) ? uncertain : undefined,
    directives: [
      ...(chart.job.borrowed.has(file ?? '') ? [] : [...templateDirectives(found, home[0]), ...fileWide]),
      ...valuesDirectives(found, chart.values),
    ],
    places: (pointer) => {
      const line = samePointer(pointer, ['kind']) ? chart.kindLines.get(object) : undefined;
      if (!template || line === undefined) return linesOf(values.placesOf(pointer), pointer);
      return inTree([file === undefined ? file : lineOf(file, template.text, line)], chart.job);
    },
    placesInText: (pointer, inner) => linesOf(values.placesInText(pointer, inner), [...pointer, ...inner]),
    overrideAt: (pointer) => {
      const [place] = values.placesOf(pointer);
      return place && overrideAt(place, chart.values, chart.job.request);
    },
    switchOf: (identity) => switchOf(identity, chart.layout, chart.values),
    plainText: (pointer) => {
      if (isSecretValue(object, pointer)) return undefined;
      // Helm prints a values file's `0755` as 493, so only the values file still has the word.
      const place = values.placesOf(pointer).find(({ value }) => equal(value, at(object, ...pointer)));
      const printed = manifest.plainText(pointer);
      return printed && (place?.document.plainText(place.pointer) ?? printed);
    },
    edit: (edits) => {
      const key = stringifyJson(edits);
      const change = changes.get(key) ?? changeFor(edits);
      changes.set(key, change);
      return change;
    },
    comment: (pointer, flags) => commentInChart(found, pointer, flags, chart.layout),
  });
}
