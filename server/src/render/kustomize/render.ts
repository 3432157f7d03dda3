import { join } from 'node:path';
import { stringifyJson } from '../../engine/json';
import type { Manifest } from '../../manifest/manifest';
import { readManifests } from '../../manifest/reader';
import type { RenderEnvironment, Rendering } from '../environment';
import { failedRendering } from '../problem';
import type { RenderedOutput } from '../proof';
import type { Renderer } from '../renderer';
import { onceFor, Sources } from '../sources';
import { SourceMap } from './source-map';
import { sizeInBatch } from './batch';
import { build, type BuildJob } from './build';
import type { ChartEntry } from './charts';
import type { Built } from './edit';
import { buildFailure } from './failure';
import { Inputs } from './inputs';
import { everyKustomization, type Kustomization, type Reference } from './kustomization';
import { ChartsNeeded, loadKustomization, RemoteEntry } from './load';
import { manifestsOf } from './manifest';
import { Provenance } from './provenance';
import { copiesIn, unseenSecrets } from './secrets';
import type { StandInOrigin } from './stand-ins';
import { TaggedBuild } from './tagged-build';

export const KUSTOMIZE: Renderer<string, PlainBuild> = {
  keyOf: (dir) => `kustomize ${dir}`,
  folderOf: (dir) => dir,
  render: renderKustomization,
};

export interface PlainBuild extends Rendering {
  /** Set if its one problem is a remote entry or a chart. */
  needsMore: boolean;
}

/** A rendering whose objects are not yet tied to the user's text, and so are in `built` and not in `manifests`. */
export interface Build extends Rendering {
  built: Built[];
  /** Set if the one problem is that this entry has not been downloaded. Its text may hold a token. */
  remote?: Reference;
  /** Set if the one problem is that these charts have not been rendered. */
  charts?: ChartEntry[];
  /** By the path of each file that stands in for the output of a chart or a plugin. */
  standIns: ReadonlyMap<string, StandInOrigin>;
}

/** The objects of `kustomize build`, with positions in the bases, patches and kustomizations that set them. */
export async function renderKustomization(dir: string, environment: RenderEnvironment): Promise<PlainBuild> {
  const { built, problems, sources, incomplete, standIns, digest, remote, charts } = await buildKustomization(
    dir,
    environment,
  );
  return {
    manifests: manifestsOf(built, new SourceMap(standIns)),
    problems,
    sources,
    incomplete,
    digest,
    needsMore: Boolean(remote ?? charts),
  };
}

export async function buildKustomization(
  dir: string,
  environment: RenderEnvironment,
  reach: Pick<BuildJob, 'unrestricted' | 'refusesPlugins' | 'remotes' | 'charts'> = {},
): Promise<Build> {
  const sources = new Sources(environment);
  const job: BuildJob = { dir, sources, environment, ...reach };
  try {
    const { top, incomplete } = await loadKustomization(job);
    if (environment.readsOnly) {
      const read = { sources: sources.files, digest: sources.digest(), incomplete };
      return { ...read, manifests: [], problems: [], built: [], standIns: new Map() };
    }
    const key = (): string => stringifyJson([dir, reach]);
    return await onceFor(key, sources, environment, () => builtFrom(job, top, incomplete));
  } catch (error) {
    const file = sources.files[0] ?? join(dir, 'kustomization.yaml');
    const failed = failedRendering(error, file, [...new Set([file, ...sources.files])], environment);
    return {
      ...failed,
      built: [],
      standIns: new Map(),
      remote: error instanceof RemoteEntry ? error.entry : undefined,
      charts: error instanceof ChartsNeeded ? error.charts : undefined,
    };
  }
}

/** Runs Kustomize on sources that have been read. */
async function builtFrom(job: BuildJob, top: Kustomization, incomplete: string | undefined): Promise<Build> {
  const { sources } = job;
  job.top = top;
  const inputs = new Inputs(top, sources);
  job.sizeInBatch = sizeInBatch(top, inputs, sources);
  const { ok, stdout, stderr } = await build(job);
  if (!ok) throw buildFailure(stderr, top, inputs, sources);
  const { manifests, problems } = readManifests(stdout, top.document.file);
  const output = outputOf(job, manifests);
  const evidence = { top, inputs, tagged: await TaggedBuild.of(job, top, inputs, output.objects) };
  const texts = stdout.split(/^---\n/m);
  const unseen = unseenSecrets(top, inputs, sources, output.objects);
  const built = manifests.map(({ object, fragment }, i): Built => {
    const secrets = copiesIn(object, unseen);
    return {
      object,
      fragment,
      secrets,
      printed: texts[i] ?? '',
      provenance: new Provenance(object, evidence),
      output,
      job,
    };
  });
  output.locate = (index, pointer) =>
    built[index]?.provenance.placesOf(pointer).map((field) => field.document.locate(field.pointer)[0]) ?? [];
  return {
    manifests: [],
    built,
    problems: problems.map(({ message }) => ({ message, location: top.document.locate([])[0] })),
    sources: sources.files,
    incomplete,
    standIns: new Map(everyKustomization(top).flatMap(({ standIns }) => [...standIns.origins])),
  };
}

function outputOf(job: BuildJob, manifests: Manifest[]): RenderedOutput {
  return {
    objects: manifests.map(({ object }) => object),
    sources: job.sources,
    renderWith: async (changes) => {
      const { ok, stdout } = await build(job, changes);
      return ok ? readManifests(stdout, '').manifests.map(({ object }) => object) : undefined;
    },
  };
}
