import { dirname, relative, sep } from 'node:path';
import { isEmpty, isObject, stringAt, stringifyJson, withValue } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import { InputError } from '../../manifest/input-error';
import { yamlIn } from '../../manifest/yaml-document';
import type { RenderEnvironment } from '../environment';
import { type Call, type Finished, ProgramNotFound, runIsolated } from '../program';
import { type EditedTexts, inCopy, type Sources } from '../sources';
import { type BuildFolder, buildInBatch } from './batch';
import { everyKustomization, type Kustomization } from './kustomization';

/** All that is needed to build a kustomization again. */
export interface BuildJob {
  dir: string;
  sources: Sources;
  environment: RenderEnvironment;
  /** Lets a kustomization load files from outside its own folder. The copy holds only those that were vetted. */
  unrestricted?: boolean;
  /** Leaves generator plugins to Kustomize, which refuses them. */
  refusesPlugins?: boolean;
  /** For each remote entry that has been downloaded, the path that stands for it. */
  remotes?: Readonly<Record<string, string>>;
  /** What Helm has printed for each chart, by its key. */
  charts?: { objects: Readonly<Record<string, readonly KubeObject[]>>; inheritsNamespace: boolean };
  /** Set once the sources are read. */
  top?: Kustomization;
  /** Set if it can share a run of Kustomize with other builds. */
  sizeInBatch?: number;
}

const ADVICE = 'Put kustomize or kubectl on PATH, or set applylens.kustomizePath.';

/** Builds a copy with these changes. Plugins and Helm stay off. */
export async function build(job: BuildJob, changes: EditedTexts = new Map()): Promise<Finished> {
  const { dir, sources, environment } = job;
  // The sources have been held to the restrictions, but a download lies outside its kustomization's folder.
  const flags = job.unrestricted || !isEmpty(job.remotes) ? ['--load-restrictor=LoadRestrictionsNone'] : [];
  const wish = { dir, sources, environment, flags, changes: forCopy(job, changes) };
  const size = job.sizeInBatch;
  const shared = size === undefined ? undefined : await buildInBatch({ ...wish, size }, buildFolder);
  environment.signal?.throwIfAborted();
  if (shared !== undefined) return { ok: true, stdout: shared, stderr: '' };
  const fill = (folder: string): Promise<string> =>
    sources.copyTo(folder, wish.changes).then(() => inCopy(folder, dir));
  return buildFolder(fill, flags, environment);
}

const buildFolder: BuildFolder = (fill, flags, environment) =>
  runKustomize(
    async (folder, isKubectl) => [isKubectl ? 'kustomize' : 'build', await fill(folder), ...flags],
    environment,
  );

/** The major and the minor version of the Kustomize that builds. Empty if it does not say. */
export async function kustomizeVersion(environment: RenderEnvironment): Promise<number[]> {
  const { stdout } = await runKustomize(
    (_, isKubectl) => Promise.resolve(isKubectl ? ['version', '--client'] : ['version']),
    environment,
  );
  const [, ...numbers] = /v(\d+)\.(\d+)/.exec(stdout.replace(/^[^]*Kustomize Version/, '')) ?? [];
  return numbers.map(Number);
}

async function runKustomize(
  wordsFor: (folder: string, isKubectl: boolean) => Promise<Call['words']>,
  environment: RenderEnvironment,
): Promise<Finished> {
  const programs = environment.kustomizePath ? [environment.kustomizePath] : ['kustomize', 'kubectl'];
  for (const program of programs) {
    const isKubectl = /kubectl(\.exe)?$/.test(program);
    try {
      return await runIsolated(async (folder) => ({ program, words: await wordsFor(folder, isKubectl) }), environment);
    } catch (error) {
      if (!(error instanceof ProgramNotFound)) throw error;
    }
  }
  throw new InputError(`${programs.join(' and ')} ${programs.length > 1 ? 'were' : 'was'} not found. ${ADVICE}`);
}

/** In the copy, each remote entry is the path to its download, and files stand in for charts and plugins. */
function forCopy({ top, remotes = {} }: BuildJob, changes: EditedTexts): EditedTexts {
  const result = new Map(changes);
  for (const { document, parts, standIns } of top ? everyKustomization(top) : []) {
    const { file } = document;
    const changed = changes.get(file);
    const written = changed === undefined ? document.value : yamlIn(changed);
    if (!isObject(written)) continue;
    let value = written;
    for (const { owner, reference } of parts) {
      const { pointer, text } = reference;
      if (owner !== document || !Object.hasOwn(remotes, text)) continue;
      const way = `./${relative(dirname(file), remotes[text] ?? '').replaceAll(sep, '/')}`;
      // A generator's file can have its key in front of it.
      const entry = (stringAt(value, ...pointer) ?? '').replace(text, () => way);
      value = withValue(value, pointer, entry);
    }
    value = standIns.rewritten(value) ?? value;
    if (value !== written) result.set(file, stringifyJson(value));
  }
  return result;
}
