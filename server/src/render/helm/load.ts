import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import picomatch from 'picomatch';
import { textOf } from '../../bytes/bytes';
import { listAt, stringifyJson } from '../../engine/json';
import { once } from '../../engine/maps';
import { InputError } from '../../manifest/input-error';
import { yamlIn } from '../../manifest/yaml-document';
import { boundaryOf, isInside, requireInside, staysInside } from '../../tree/boundary';
import type { ChartFiles, RenderEnvironment } from '../environment';
import { Sources } from '../sources';
import { assignmentsOf } from './assignments';
import { type ChartRequest, folderOf, type PackedChart, pathIn } from './request';
import type { ChartJob } from './run';

type Ignored = (path: string, isFolder: boolean) => boolean;

/** Packed charts are laid over the tree, so that they are read, marked and copied like any other. */
export function jobFor(request: ChartRequest, environment: RenderEnvironment): ChartJob {
  const dir = folderOf(request);
  const laidAt = (folder: string, { files }: PackedChart): [string, Buffer][] =>
    // Helm takes no notice of this file in an archive.
    [...files].filter(([path]) => path !== '.helmignore').map(([path, content]) => [join(folder, path), content]);
  const packed = new Map([
    ...(typeof request.chart === 'string' ? [] : laidAt(dir, request.chart)),
    ...(request.subcharts ?? []).flatMap((subchart, i) => laidAt(join(dir, 'charts', `packed-${i}`), subchart)),
  ]);
  const written = async (file: string, most: number): Promise<Buffer> =>
    packed.get(file) ?? environment.tree.bytes(file, most);
  // Helm prefers this file to the list in Chart.yaml, so the user's Chart.yaml can stay as it is.
  const requirements = request.dependencies?.length ? [join(dir, 'requirements.yaml')] : [];
  const bytes = async (file: string, most: number): Promise<Buffer> => {
    if (!requirements.includes(file)) return written(file, most);
    const own = await written(file, most).catch(() => written(join(dir, 'Chart.yaml'), most));
    const dependencies = [...listAt(yamlIn(textOf(own)), 'dependencies'), ...(request.dependencies ?? [])];
    return Buffer.from(stringifyJson({ dependencies }));
  };
  return {
    request,
    environment,
    sources: new Sources({ ...environment, tree: { ...environment.tree, bytes } }),
    borrowed: new Set([...packed.keys(), ...requirements]),
    asked: new Map(),
    createdApis: [],
  };
}

/** Reads the chart and the files of its values. Links are followed, but never out of the boundary. */
export async function loadChart({ request, sources, environment, borrowed }: ChartJob): Promise<void> {
  const dir = folderOf(request);
  const isPacked = typeof request.chart !== 'string';
  for (const file of borrowed) await sources.add(file);
  for (const { file, optional, flag } of valuesFilesOf(request)) {
    const path = pathIn(request, file);
    if (borrowed.has(path)) continue;
    const isOwn = isPacked && (!isAbsolute(file) || isInside(path, dir));
    const near = isPacked ? dirname(request.home?.file ?? path) : dir;
    if (!isOwn) await requireInside(path, (await boundaryOf(near, environment)) ?? near, environment);
    if (!isOwn && (await sources.canRead(path))) await sources.add(path);
    else if (!optional) throw new InputError(`${isOwn ? file : path} is not a file. Check the path ${flag}.`);
  }
  if (!isPacked) await loadFolder(dir, sources, environment);
}

function valuesFilesOf({ values, defaults = [] }: ChartRequest): { file: string; optional?: boolean; flag: string }[] {
  const given = values.flatMap((layer) => {
    if (layer.type === 'file') return [{ ...layer, flag: 'after --values' }];
    const paths = layer.type === 'set-file' ? assignmentsOf(layer) : [];
    return paths.map(({ value }) => ({ file: typeof value === 'string' ? value : '', flag: 'after --set-file' }));
  });
  return [...defaults.map((file) => ({ file, flag: 'of these values' })), ...given];
}

/** Reads the files of an unpacked chart, but for those that .helmignore lists. A failure leaves those before it. */
export async function loadFolder(chart: string, sources: Sources, environment: RenderEnvironment): Promise<void> {
  const { tree, chartsRead, root, folder } = environment;
  const known = once(chartsRead, tree, () => new Map<string, ChartFiles>());
  const { files, done } = once(known, JSON.stringify([chart, root, folder]), () => {
    // One render that is cancelled must not end it for the others.
    const shared = new Sources({ ...environment, signal: undefined });
    return { files: shared, done: readFolder(chart, shared, environment) };
  });
  await done.finally(() => sources.include(files));
}

async function readFolder(chart: string, sources: Sources, environment: RenderEnvironment): Promise<void> {
  const { tree } = environment;
  const boundary = (await boundaryOf(chart, environment)) ?? chart;
  await requireInside(chart, boundary, environment);
  if (!(await sources.canRead(join(chart, 'Chart.yaml')))) {
    throw new InputError(`${chart} has no Chart.yaml. Give --chart the folder of an unpacked chart.`);
  }
  const ignoreFile = join(chart, '.helmignore');
  if ((await tree.kind(ignoreFile)) === 'file' && (await staysInside(tree, ignoreFile, boundary))) {
    await sources.add(ignoreFile);
  }
  const ignored = ignoreRules(sources.text(ignoreFile), chart);

  const visit = async (dir: string, above: string[]): Promise<void> => {
    const real = await tree.resolveLinks(dir);
    if (above.includes(real)) throw new InputError(`${dir} is a link to a folder that holds it. Remove the link.`);
    for (const { name, path, type } of await tree.list(dir)) {
      const kind = await tree.kind(path);
      if (!kind || name === '.git' || ignored(path, kind === 'folder')) continue;
      if (type === 'link' && !(await staysInside(tree, path, boundary))) {
        throw new InputError(`${path} is a link that leaves ${boundary}. Put a copy there, or list it in .helmignore.`);
      }
      await (kind === 'folder' ? visit(path, [...above, real]) : sources.add(path));
    }
  };
  await visit(chart, []);
}

/** Helm applies .helmignore again in the copy, so this may keep too much, but must never drop too much. */
function ignoreRules(text: string, chart: string): Ignored {
  const patterns = text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => /^[^#]/.test(line) && /[^/]/.test(line));
  if (patterns.some((pattern) => pattern.startsWith('!'))) return () => false;
  const rules = patterns.map((pattern): Ignored => {
    const glob = pattern.replace(/\/$/, '');
    const matches = picomatch(glob.replace(/^\//, ''), { dot: true, nobrace: true, noextglob: true, noglobstar: true });
    const subject = (path: string): string =>
      glob.includes('/') ? relative(chart, path).replaceAll(sep, '/') : basename(path);
    return (path, isFolder) => (isFolder || !pattern.endsWith('/')) && matches(subject(path));
  });
  return (path, isFolder) => rules.some((rule) => rule(path, isFolder));
}
