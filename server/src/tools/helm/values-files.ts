import { basename, dirname, isAbsolute, join, relative } from 'node:path';
import { chartOf, HOLDS_NO_VALUES, knownShare } from '../../render/helm/chart';
import { boundaryOf, isInside, upwardsFrom } from '../../tree/boundary';
import type { Tree } from '../../tree/tree';
import type { Workspace } from '../../units/workspace';
import { wordsOf } from './pairing';

/** As in `envs/prod/eu/values.yaml`. */
const DEEPEST = 3;
const FOR_TESTS = /^(ci|tests?|unittests)$/;
/** The folders in which a repository keeps its charts. */
const SHELF = /chart|helm/i;

/** Whether a file in a chart holds the values of some release, and not the defaults of them all. */
export async function isReleaseValues(file: string, { environment }: Workspace): Promise<boolean> {
  return (await chartOf(file, environment))?.role === 'values';
}

/** The values files that lie in a chart, and those that rules give it. */
export async function valuesFilesOf(dir: string, workspace: Workspace): Promise<string[]> {
  const all = await yamlFiles(workspace.tree, dir, DEEPEST);
  const fits = await Promise.all(all.map((file) => chartOf(file, workspace.environment)));
  const own = all.filter((_, i) => fits[i]?.role === 'values' && fits[i].dir === dir);
  return [...new Set([...own, ...(await workspace.rules.valuesOf(dir))])];
}

async function yamlFiles(tree: Tree, folder: string, depth: number): Promise<string[]> {
  const found = (await tree.list(folder)).map(async ({ type, name, path }) => {
    if (type !== 'folder') return type === 'file' && /\.ya?ml$/.test(name) ? [path] : [];
    return depth === 0 || HOLDS_NO_VALUES.test(name) || FOR_TESTS.test(name) ? [] : yamlFiles(tree, path, depth - 1);
  });
  return (await Promise.all(found)).flat();
}

/** For a values file outside any chart: the one chart nearby that has all its keys. Its name settles a tie. */
export async function chartBeside(file: string, { environment, tree }: Workspace): Promise<string | undefined> {
  if (!isAbsolute(file) || !/\.ya?ml$/.test(file) || !/values/i.test(file)) return undefined;
  const boundary = await boundaryOf(dirname(file), environment);
  if (boundary === undefined || !/values/i.test(relative(boundary, file))) return undefined;
  const words = wordsOf(relative(boundary, file));
  for (const folder of upwardsFrom(dirname(file)).filter((each) => isInside(each, boundary))) {
    const charts = await chartsIn(tree, folder);
    const shares = await Promise.all(charts.map((chart) => knownShare(file, chart, environment)));
    const fitting = charts.filter((_, i) => shares[i] === 1);
    const named = fitting.filter((chart) => wordsOf(basename(chart)).every((word) => words.includes(word)));
    const [chart, another] = named.length > 0 ? named : fitting;
    if (chart) return another ? undefined : chart;
  }
  return undefined;
}

async function chartsIn(tree: Tree, folder: string, mayDescend = true): Promise<string[]> {
  const folders = (await tree.list(folder).catch(() => [])).filter(({ type }) => type === 'folder');
  const found = folders.map(async ({ name, path }) => {
    if ((await tree.kind(join(path, 'Chart.yaml'))) === 'file') return [path];
    return mayDescend && SHELF.test(name) ? chartsIn(tree, path, false) : [];
  });
  return (await Promise.all(found)).flat();
}
