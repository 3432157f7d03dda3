import { basename, join, relative, sep } from 'node:path';
import picomatch from 'picomatch';
import { InputError } from '../../manifest/input-error';
import { boundaryOf, requireInside, staysInside } from '../../tree/boundary';
import type { RenderEnvironment } from '../environment';
import type { Sources } from '../sources';
import type { ChartRequest } from './run';

type Ignored = (path: string, isFolder: boolean) => boolean;

/** Reads a chart's folder and the values files. Links are followed, but never out of the boundary. */
export async function loadChart(
  request: ChartRequest,
  sources: Sources,
  environment: RenderEnvironment,
): Promise<void> {
  const { chart, values } = request;
  const { tree } = environment;
  const boundary = (await boundaryOf(chart, environment)) ?? chart;
  for (const path of [chart, ...values]) await requireInside(path, boundary, environment);
  if (!(await sources.canRead(join(chart, 'Chart.yaml')))) {
    throw new InputError(`${chart} has no Chart.yaml. Give --chart the folder of an unpacked chart.`);
  }
  const ignoreFile = join(chart, '.helmignore');
  if ((await tree.kind(ignoreFile)) === 'file' && (await staysInside(tree, ignoreFile, boundary)))
    await sources.add(ignoreFile);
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
  for (const file of values) {
    if (!(await sources.canRead(file))) throw new InputError(`${file} is not a file. Check the path after --values.`);
    await sources.add(file);
  }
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
