import { join, sep } from 'node:path';
import { type Json, listAt, type Pointer, stringAt } from '../../engine/json';
import { InputError } from '../../manifest/input-error';
import type { Location } from '../../manifest/manifest';
import type { YamlDocument } from '../../manifest/yaml-document';
import { isInside, wayFrom } from '../../tree/boundary';
import { lineOf } from '../problem';
import { yamlOf } from '../sources';
import { readArchive } from './archive';
import { folderOf } from './request';
import type { ChartJob } from './run';

export interface TemplateFile {
  /** What Helm calls it: `shop/charts/cache/templates/service.yaml`. */
  name: string;
  text: string;
  /** Absent inside a packed subchart. */
  file?: string;
  /** Where its objects are shown when no line is known. */
  home: [Location, ...Location[]];
  /** Where its `.Values` lie in the top chart's values. */
  scope: Pointer;
}

/** A chart and its subcharts, as Helm names them. */
export interface Layout {
  name: string;
  /** The files in crds/. */
  definitions: TemplateFile[];
  /** The text of each values.schema.json, by its name. */
  schemas: Map<string, string>;
  templates: Map<string, TemplateFile>;
  /** Each values.yaml that is not packed, a parent's before its subcharts'. */
  defaults: { file: string; scope: Pointer }[];
}

interface Chart {
  /** By path below the chart, with `/`. */
  files: Map<string, Buffer>;
  /** The folder, or the archive that holds it. */
  path: string;
  packed: boolean;
}

/** An entry of Chart.yaml. */
export interface Dependency {
  name: string;
  /** As Chart.lock has it, if that does. */
  version?: string;
  repository?: string;
  alias?: string;
  location: Location;
}

const MAX_DEPTH = 16;

export function layoutOf(job: ChartJob, maxBytes: number): Layout {
  const { sources, borrowed } = job;
  const top = topChart(job);
  const layout: Layout = { name: nameOf(top), templates: new Map(), defaults: [], definitions: [], schemas: new Map() };
  const visit = (chart: Chart, prefix: string, scope: Pointer, entry?: Location): void => {
    if (scope.length > MAX_DEPTH) {
      throw new InputError(`Subcharts are nested over ${MAX_DEPTH} deep. Check ${chart.path}.`);
    }
    for (const [path, content] of chart.files) {
      const file = chart.packed ? undefined : join(chart.path, path);
      if (file && path === 'values.yaml') layout.defaults.push({ file, scope });
      if (path === 'values.schema.json') layout.schemas.set(`${prefix}/${path}`, content.toString());
      if (!/^templates\/|^crds\/.*\.(json|ya?ml)$/.test(path)) continue;
      const [name, text] = [`${prefix}/${path}`, file ? sources.text(file) : content.toString()];
      const start = file ? lineOf(file, text, 0) : lineOf(chart.path, '', 0);
      const home: TemplateFile['home'] = entry && (!file || borrowed.has(file)) ? [entry, start] : [start];
      if (path.startsWith('crds/')) layout.definitions.push({ name, text, file, scope, home });
      else layout.templates.set(name, { name, text, file, scope, home });
    }
    for (const { subchart, name, location } of usesOf(chart, maxBytes)) {
      visit(
        subchart,
        `${prefix}/charts/${name}`,
        [...scope, name],
        chart.packed || borrowed.has(location?.file ?? '') ? entry : location,
      );
    }
  };
  const missing = missingDependencies(job, maxBytes);
  if (missing.length > 0) {
    const names = missing.map(({ name }) => name).join(', ');
    const message = `charts/ lacks what this chart depends on: ${names}. Run \`helm dependency build\`.`;
    throw new InputError(message, missing[0]?.location);
  }
  visit(top, layout.name, []);
  return layout;
}

function topChart({ request, sources }: ChartJob): Chart {
  const dir = folderOf(request);
  const inside = sources.files.filter((file) => isInside(file, dir));
  const files = new Map(inside.map((file) => [wayFrom(dir, file).replaceAll(sep, '/'), sources.content(file)]));
  return { files, path: dir, packed: false };
}

/** The dependencies that charts/ lacks, each once. */
export function missingDependencies(job: ChartJob, maxBytes: number): Dependency[] {
  const chart = topChart(job);
  const wanted = dependenciesOf(chart);
  const present = wanted.length > 0 ? subchartsOf(chart, maxBytes).map(nameOf) : [];
  const missing = wanted.filter(({ name }) => !present.includes(name));
  return missing.filter(({ name }, i) => missing.findIndex((other) => other.name === name) === i);
}

/** A subchart is rendered once for each alias. */
function usesOf(chart: Chart, maxBytes: number): { subchart: Chart; name: string; location?: Location }[] {
  const dependencies = dependenciesOf(chart);
  return subchartsOf(chart, maxBytes).flatMap((subchart) => {
    const name = nameOf(subchart);
    const uses = dependencies.filter((dependency) => dependency.name === name);
    if (uses.length === 0) return [{ subchart, name }];
    return uses.map(({ alias, location }) => ({ subchart, name: alias ?? name, location }));
  });
}

function subchartsOf(chart: Chart, maxBytes: number): Chart[] {
  return [...chart.files].flatMap(([path, content]): Chart[] => {
    const [, folder, archive] = /^(?:(charts\/[^_./][^/]*)\/Chart\.yaml|(charts\/[^_./][^/]*\.tgz))$/.exec(path) ?? [];
    const own = chart.packed ? chart.path : join(chart.path, folder ?? archive ?? '');
    if (archive) return [{ files: unpack(content, own, maxBytes), path: own, packed: true }];
    if (!folder) return [];
    const below = [...chart.files].filter(([name]) => name.startsWith(`${folder}/`));
    const files = new Map(below.map(([name, bytes]) => [name.slice(folder.length + 1), bytes]));
    return [{ files, path: own, packed: chart.packed }];
  });
}

function unpack(content: Buffer, path: string, maxBytes: number): Map<string, Buffer> {
  try {
    return readArchive(content, maxBytes);
  } catch {
    throw new InputError(
      `${path} is damaged, or too large once unpacked. Run \`helm dependency build\` to get it again.`,
    );
  }
}

function documentOf(chart: Chart, name: string): YamlDocument | undefined {
  const content = chart.files.get(name);
  return content && yamlOf(content, join(chart.path, name)).documents[0];
}

function nameOf(chart: Chart): string {
  return stringAt(documentOf(chart, 'Chart.yaml')?.value, 'name') ?? '';
}

function dependenciesOf(chart: Chart): Dependency[] {
  const document = documentOf(chart, 'requirements.yaml') ?? documentOf(chart, 'Chart.yaml');
  if (!document) return [];
  const locked = listAt(documentOf(chart, 'Chart.lock')?.value, 'dependencies');
  const lockedVersion = (entry: Json): string | undefined =>
    stringAt(
      locked.find((each) => stringAt(each, 'name') === stringAt(entry, 'name')),
      'version',
    );
  return listAt(document.value, 'dependencies').map((entry, i) => ({
    name: stringAt(entry, 'name') ?? '',
    version: lockedVersion(entry) ?? stringAt(entry, 'version'),
    repository: stringAt(entry, 'repository'),
    alias: stringAt(entry, 'alias') || undefined,
    location: document.locate(['dependencies', i, 'name'])[0],
  }));
}
