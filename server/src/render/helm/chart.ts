import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { stringAt } from '../../engine/json';
import { readManifests } from '../../manifest/reader';
import { readYaml } from '../../manifest/yaml-document';
import { isInside, upwardsFrom } from '../../tree/boundary';
import type { RenderEnvironment } from '../environment';

export interface ChartFile {
  /** For a subchart's file, the top chart. */
  dir: string;
  name: string;
  role: 'template' | 'values' | 'other';
}

/** The chart in whose folder a file lies, and what the file is to it. */
export async function chartOf(file: string, environment: RenderEnvironment): Promise<ChartFile | undefined> {
  if (!isAbsolute(file)) return undefined;
  const folders = upwardsFrom(dirname(file)).filter((dir) => isInside(dir, environment.root ?? dir));
  const found = await Promise.all(folders.map((dir) => environment.tree.kind(join(dir, 'Chart.yaml'))));
  const charts = folders.filter((_, i) => found[i] === 'file');
  const own = charts[0];
  if (own === undefined) return undefined;
  let dir = own;
  while (basename(dirname(dir)) === 'charts' && charts.includes(dirname(dirname(dir)))) dir = dirname(dirname(dir));
  const metadata = readYaml(await textOf(join(dir, 'Chart.yaml'), environment), dir).documents[0]?.value;
  return { dir, name: stringAt(metadata, 'name') ?? basename(dir), role: await roleOf(file, own, environment) };
}

async function roleOf(file: string, chart: string, environment: RenderEnvironment): Promise<ChartFile['role']> {
  const way = relative(chart, file);
  const [first] = way.split(sep);
  if (first === 'templates') return 'template';
  if (way === 'values.yaml') return 'values';
  if (first === 'crds' || !/\.ya?ml$/.test(way) || !(first === 'ci' || /values/i.test(way))) return 'other';
  return readManifests(await textOf(file, environment), file).kubernetes ? 'other' : 'values';
}

function textOf(file: string, { tree }: RenderEnvironment): Promise<string> {
  return tree.read(file).catch(() => '');
}
