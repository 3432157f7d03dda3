import { relative } from 'node:path';
import { at, listAt, stringAt } from '../../engine/json';
import { InputError } from '../../manifest/input-error';
import type { Location, Manifest } from '../../manifest/manifest';
import { readManifests } from '../../manifest/reader';
import { isInside } from '../../tree/boundary';
import { tracedManifest } from '../traced-manifest';
import type { Layout, TemplateFile } from './layout';
import { folderOf } from './request';
import { type ChartJob, helmTemplate } from './run';

/** A file that Helm prints. One whose name starts with `_` only holds named templates. */
const TEMPLATE = /(^|[\\/])templates[\\/](.*[\\/])?[^_\\/][^\\/]*$/;

/** The objects in crds/. They can be large and an upgrade ignores them, so they are read when first asked for. */
export function definitionsOf(job: ChartJob, layout: Layout): (home: Location | undefined) => Promise<Manifest[]> {
  let reading: Promise<{ manifest: Manifest; file: TemplateFile }[]> | undefined;
  const read = async (): Promise<Awaited<typeof reading & object>> =>
    (await enabled(job, layout.definitions)).flatMap((file) =>
      manifestsIn(file).map((manifest) => ({ manifest, file })),
    );
  return async (home) =>
    (await (reading ??= read())).map(({ manifest, file }) =>
      isInTree(file, job)
        ? manifest
        : withoutLines(manifest, job.borrowed.has(file.home[0].file) ? home : undefined, file),
    );
}

/** How the APIs that a CRD serves appear in `.Capabilities.APIVersions`. */
export function apisOf({ object }: Manifest): string[] {
  const [group, kind] = [stringAt(object, 'spec', 'group'), stringAt(object, 'spec', 'names', 'kind')];
  return listAt(object, 'spec', 'versions')
    .filter((version) => at(version, 'served') === true)
    .map((version) => `${group}/${stringAt(version, 'name')}`)
    .flatMap((api) => [api, `${api}/${kind}`]);
}

/** Only Helm knows which subcharts the values turn off. */
async function enabled(job: ChartJob, files: TemplateFile[]): Promise<TemplateFile[]> {
  if (files.every(({ scope }) => scope.length === 0)) return files;
  // A template may fail until the chart sees these CRDs, and their list does not depend on any template.
  const dir = folderOf(job.request);
  const templates = job.sources.files.filter((file) => isInside(file, dir) && TEMPLATE.test(relative(dir, file)));
  const blank = new Map(templates.map((file) => [file, '']));
  const { stdout } = await helmTemplate(job, blank, ['--skip-schema-validation', '--include-crds']);
  return files.filter(({ name, scope }) => scope.length === 0 || stdout.includes(`# Source: ${name}\n`));
}

function manifestsIn({ name, text, file }: TemplateFile): Manifest[] {
  const { manifests, problems } = readManifests(text, file ?? name);
  if (problems[0]) throw new InputError(`${name} cannot be read. ${problems[0].message}`);
  return manifests;
}

function isInTree({ file }: TemplateFile, { borrowed }: ChartJob): boolean {
  return file !== undefined && !borrowed.has(file);
}

function withoutLines({ object }: Manifest, home: Location | undefined, file: TemplateFile): Manifest {
  return tracedManifest({
    object,
    home: home ? [home] : file.home,
    directives: [],
    places: () => [],
    plainText: () => undefined,
    edit: () => Promise.resolve(undefined),
    comment: () => undefined,
  });
}
