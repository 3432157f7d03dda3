import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { at, equal, type Json, stringifyJson } from '../../engine/json';
import { identityOf } from '../../engine/object';
import { rememberingFor } from '../../engine/remembering';
import { InputError } from '../../manifest/input-error';
import type { Manifest } from '../../manifest/manifest';
import { type FileReading, readManifests } from '../../manifest/reader';
import { readYaml, yamlIn } from '../../manifest/yaml-document';
import type { RenderEnvironment } from '../environment';
import { type Call, type Copy, type Finished, ProgramNotFound, runIsolated } from '../program';
import { type EditedTexts, inCopy, type Sources } from '../sources';
import { type Assignment, assignmentsOf, escaped, merged, textOf, withAssignments } from './assignments';
import { capabilityWords, withRealCapabilities } from './capabilities';
import { type LookupQuestion, withLookups } from './lookup';
import { type ChartRequest, folderOf, isSetLayer, pathIn, type SetLayer, type ValuesLayer } from './request';

/** All that is needed to render a chart again. */
export interface ChartJob {
  request: ChartRequest;
  sources: Sources;
  environment: RenderEnvironment;
  /** The sources that are not in the tree, so that no line of them can be shown or edited. */
  borrowed: ReadonlySet<string>;
  /** What `lookup` has asked that the request has no answer to. */
  asked: Map<string, LookupQuestion>;
  /** The APIs that the chart's crds/ adds to those of the cluster. */
  createdApis: string[];
}

/** One piece of Helm's output. Its text starts after the `# Source:` line. */
export interface Section {
  source: string;
  text: string;
}

/** An object of Helm's output. The manifest's positions lie in its section's text. */
export interface Printed {
  section: Section;
  manifest: Manifest;
}

export async function runHelm(
  prepare: (folder: string) => Promise<Omit<Call, 'program'>>,
  environment: RenderEnvironment,
  copy?: Copy,
): Promise<Finished> {
  const program = environment.helmPath || 'helm';
  try {
    return await runIsolated(async (folder) => ({ program, ...(await prepare(folder)) }), environment, copy);
  } catch (error) {
    if (!(error instanceof ProgramNotFound)) throw error;
    throw new InputError(`${error.message} Install Helm 3 or 4 and put it on PATH, or set applylens.helmPath.`);
  }
}

/** Which Helm's rules apply. */
export async function helmMajor(environment: RenderEnvironment): Promise<3 | 4> {
  const { stdout } = await runHelm(() => Promise.resolve({ words: ['version', '--short'] }), environment);
  const major = /^v?(\d+)\.\d+/m.exec(stdout)?.[1];
  if (major === '3') return 3;
  if (major === '4') return 4;
  const found = major ? `is Helm ${major}` : 'did not print a Helm version';
  throw new InputError(`${environment.helmPath || 'helm'} ${found}. Use Helm 3 or 4, or set applylens.helmPath.`);
}

/** `helm template` on a copy with these changes. Only `flags` can turn the schema on: its `$ref` may name a URL. */
export async function helmTemplate(
  job: ChartJob,
  changes: EditedTexts = new Map(),
  flags = ['--skip-schema-validation'],
): Promise<Finished> {
  const { request, sources, environment } = job;
  const read = (file: string): string => changes.get(file) ?? sources.text(file);
  const all = new Map([...changes, ...replacedFiles(job, read)]);
  const copy: Copy = {
    // The kubeconfig for `lookup` is written into the folder, and serves one run.
    key: request.found ? randomUUID() : sources.digest(all),
    bytes: sources.size,
    write: (folder) => sources.copyTo(folder, all),
  };
  const run = (writeKubeconfig?: (folder: string) => Promise<void>): Promise<Finished> =>
    runHelm(
      async (folder) => {
        await writeKubeconfig?.(folder);
        const values = valuesCall(job, read, (file) => inCopy(folder, pathIn(request, file)));
        const words = [
          'template',
          ...(request.withTests ? [] : ['--skip-tests']),
          ...(writeKubeconfig ? ['--dry-run=server', '--disable-openapi-validation'] : []),
          `--namespace=${request.namespace}`,
          ...(request.isUpgrade ? ['--is-upgrade'] : []),
          ...capabilityWords(request, job.createdApis),
          ...values.words,
          ...flags,
          // No release name can pass for a flag.
          '--',
          request.release,
          inCopy(folder, folderOf(request)),
        ];
        return { words, stdin: values.stdin, env: { KUBECACHEDIR: join(folder, 'discovery') } };
      },
      environment,
      copy,
    );
  return request.found ? withLookups(request, job.asked, run) : run();
}

/** The files of the chart that a request puts something else in place of. */
function replacedFiles({ request, sources }: ChartJob, read: (file: string) => string): Map<string, string> {
  const all = withRealCapabilities(request, sources.files, read);
  if (request.storedDefaults) {
    all.set(join(folderOf(request), 'values.yaml'), stringifyJson(request.storedDefaults));
  }
  if (request.defaults) {
    const layers = request.defaults.map((file) => ({ type: 'file' as const, file }));
    all.set(join(folderOf(request), 'values.yaml'), stringifyJson(mergedValues(layers, request, read)));
  }
  if (request.version) {
    const file = join(folderOf(request), 'Chart.yaml');
    all.set(file, stringifyJson(merged(yamlIn(read(file)), { version: request.version })));
  }
  return all;
}

/** Files and flags go to Helm as they are. Other layers have no place in its order, so all is merged for its input. */
function valuesCall(
  { request, sources }: ChartJob,
  read: (file: string) => string,
  copyOf: (file: string) => string,
): Omit<Call, 'program'> {
  const end = request.values.findLastIndex((layer) => !isSetLayer(layer) || layer.secret) + 1;
  const [early, late] = [request.values.slice(0, end), request.values.slice(end).filter(isSetLayer)];
  const flagOf = (layer: SetLayer): string => {
    if (layer.type !== 'set-file') return `--${layer.type}=${layer.text}`;
    const copies = assignmentsOf(layer).map(({ key, value }) => ({ key, text: escaped(copyOf(value as string)) }));
    return `--set-file=${textOf(copies)}`;
  };
  if (early.every((layer) => layer.type === 'file')) {
    const files = early.filter(({ file }) => sources.content(pathIn(request, file)).length > 0);
    // Helm reads this flag as a line of CSV.
    const words = files.map(({ file }) => `--values="${copyOf(file).replaceAll('"', '""')}"`);
    return { words: [...words, ...late.map(flagOf)] };
  }
  const values = mergedValues(early, request, read);
  // From a flag 1000000 is an integer. From a file it is a float, which a template prints as 1e+06.
  const integers = early
    .flatMap((layer) => (layer.type === 'set' && !layer.secret ? assignmentsOf(layer) : []))
    .filter(({ pointer, value }) => typeof value === 'number' && equal(at(values, ...pointer), value));
  const again = integers.map((each) => `--set=${textOf([each])}`);
  return { words: ['--values=-', ...again, ...late.map(flagOf)], stdin: stringifyJson(values) };
}

/** What these layers say together, without the chart's own values. */
export function mergedValues(
  layers: readonly ValuesLayer[],
  request: ChartRequest,
  read: (file: string) => string,
): Json {
  return layers.reduce<Json>((values, layer) => {
    if (layer.type === 'inline') return merged(values, layer.values);
    if (layer.type !== 'file') return withAssignments(values, contentsOf(layer, request, read));
    const file = pathIn(request, layer.file);
    const { documents, problems } = readYaml(read(file), file);
    if (problems[0]) throw new InputError(problems[0].message, problems[0].location);
    return documents.reduce((result, { value }) => merged(result, value), values);
  }, {});
}

/** A layer's assignments, with the text of the files that they name. */
export function contentsOf(layer: SetLayer, request: ChartRequest, read: (file: string) => string): Assignment[] {
  const all = assignmentsOf(layer);
  if (layer.type !== 'set-file') return all;
  return all.map((each) => ({ ...each, value: read(pathIn(request, each.value as string)) }));
}

export function sectionsOf(output: string): Section[] {
  const [, ...parts] = output.split(/---(?<=(?:^|\n)---)\n# Source: (.*)\n/);
  return parts.flatMap((source, i) => (i % 2 === 0 ? [{ source, text: parts[i + 1] ?? '' }] : []));
}

/** A hook may leave its name to the server, which adds five characters. */
export const readSection = rememberingFor(({ text, source }: Section): FileReading => {
  const reading = readManifests(text, source);
  if (reading.manifests.every(({ object }) => identityOf(object).name)) return reading;
  return readManifests(text.replace(/generateName: *["']?([\w.-]{1,58})[\w.-]*["']?/, 'name: $1xxxxx'), source);
});

/** Each section's twin in another render. A file that printed another number of sections there has none. */
export function twinsOf(sections: Section[], others: Section[]): Map<Section, Section> {
  const theirs = bySource(others);
  const twins = new Map<Section, Section>();
  for (const [source, own] of bySource(sections)) {
    const candidates = theirs.get(source) ?? [];
    if (candidates.length === own.length) own.forEach((section, i) => twins.set(section, candidates[i] ?? section));
  }
  return twins;
}

function bySource(sections: Section[]): Map<string, Section[]> {
  const groups = new Map<string, Section[]>(sections.map(({ source }) => [source, []]));
  for (const section of sections) groups.get(section.source)?.push(section);
  return groups;
}
