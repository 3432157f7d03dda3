import { join } from 'node:path';
import { ifPresent } from '../../engine/fact';
import { at, listAt, objectAt, type Pointer, stringAt } from '../../engine/json';
import { identityOf } from '../../engine/object';
import { findingFor } from '../../world/world';
import type { Finding } from '../../findings/finding';
import { notChecked, Undecided } from '../../findings/not-checked';
import { InputError } from '../../manifest/input-error';
import { type Location, startOf } from '../../manifest/manifest';
import type { Rendering } from '../../render/environment';
import { requireInside } from '../../tree/boundary';
import type { Scene } from '../../units/scene';
import type { App } from './application';
import { DIRECTORY } from './directory';
import { type Files, filesOf, gitSourceIn } from './files';
import { renderHelmSource } from './helm';
import { renderKustomizeSource } from './kustomize';
import { PLUGIN, renderPluginSource } from './plugin';
import { namesOf } from './send/tracking';
import { ArgoSource, isOnlyRef, sourcePointers } from './sources';

/** What one source gives, or all of an Application's. */
export interface Yield extends Rendering {
  inputs?: string[];
  notes?: string[];
  /** Why objects may be missing. */
  gaps?: Finding[];
}

/** One source with all that rendering it needs. */
export interface SourceJob {
  app: App;
  source: ArgoSource;
  scene: Scene;
  /** Where an object or an error is shown if it has no line of its own. */
  home: () => Promise<Location | undefined>;
  /** The files of the source with this `ref`. */
  filesOfRef(ref: string): Promise<Files | undefined>;
}

/** The folder of a Git source. */
export interface Folder extends Files {
  dir: string;
}

const NO_COMMIT = '0'.repeat(40);

/** Each source is rendered alone. `gaps` says why objects may be missing. */
export async function renderSources(app: App, scene: Scene): Promise<Required<Omit<Yield, 'incomplete' | 'digest'>>> {
  const pointers = sourcePointers(app.definition.object);
  const gaps: Finding[] = [];
  if (pointers.length === 0) gaps.push(notChecked('bad-input', 'The Application has no source. Add spec.source.'));
  const yields = await Promise.all(
    pointers.map(async (pointer, index): Promise<Yield> => {
      const notes = new Set<string>();
      const source = sourceAt(app, pointer, index, notes);
      const home = (): ReturnType<SourceJob['home']> => scene.locate(source.written.manifest, pointer);
      const filesOfRef = async (ref: string): Promise<Files | undefined> => {
        const lender = pointers.find((each) => at(app.definition.object, ...each, 'ref') === ref);
        return lender && filesFor(sourceAt(app, lender, index, notes), app, scene, notes);
      };
      try {
        const given = await renderSource({ app, source, scene, home, filesOfRef }, index, notes);
        if (given.incomplete) gaps.push(notChecked('beyond-model', given.incomplete));
        gaps.push(...(given.gaps ?? []));
        return { ...given, sources: [...given.sources, ...source.files], notes: [...notes, ...(given.notes ?? [])] };
      } catch (error) {
        scene.signal?.throwIfAborted();
        const location = error instanceof InputError ? (error.location ?? (await home())) : undefined;
        if (!location) gaps.push(findingFor(error));
        const problems = location ? [{ message: (error as Error).message, location }] : [];
        return { manifests: [], problems, sources: source.files };
      }
    }),
  );
  const all = <T>(part: (each: Yield) => readonly T[] | undefined): T[] => [
    ...new Set(yields.flatMap((each) => part(each) ?? [])),
  ];
  gaps.push(
    ...(await filteredAmong(
      all(({ sources }) => sources),
      app,
      scene,
    )),
  );
  return {
    manifests: yields.flatMap(({ manifests }) => manifests),
    problems: all(({ problems }) => problems),
    sources: all(({ sources }) => sources),
    inputs: all(({ inputs }) => inputs),
    notes: all(({ notes }) => notes),
    gaps,
  };
}

async function renderSource(job: SourceJob, index: number, notes: Set<string>): Promise<Yield> {
  const { app, source, scene } = job;
  const isOneOfSeveral = source.written.pointer.includes('sources');
  const namesNothing = !stringAt(source.spec, 'path') && !stringAt(source.spec, 'chart');
  if (isOnlyRef(source.spec) || (isOneOfSeveral && namesNothing && !objectAt(source.spec, 'plugin'))) {
    return { manifests: [], problems: [], sources: [] };
  }
  if (stringAt(source.spec, 'chart')) {
    if (objectAt(source.spec, 'plugin')) throw new Undecided('beyond-model', PLUGIN);
    return renderHelmSource(job);
  }
  const files = await filesFor(source, app, scene, notes);
  const { root, tree, view } = files;
  const path = stringAt(source.spec, 'path') ?? '';
  const dir = join(root, path, '.');
  await requireInside(dir, root, { tree, root });
  if ((await tree.kind(dir)) !== 'folder') {
    const why = `The path ${path} of the Application ${identityOf(app.definition.object).name} is no folder of its repository, so Argo CD stops syncing it. Correct the path, or remove the Application.`;
    throw new InputError(why, source.locate('path'));
  }
  await source.override(dir, instanceOf(app), root, tree);
  const type = await source.type(dir, tree);
  if (type === 'plugin' || isClaimedByPlugin(app, source, index)) return renderPluginSource(job, { ...files, dir });
  if (type === 'helm') return renderHelmSource(job, { ...files, dir });
  if (type === 'kustomize') return renderKustomizeSource(job, { ...files, dir });
  const [include, exclude] = ['include', 'exclude'].map((key) => stringAt(source.spec, 'directory', key));
  const recurse = at(source.spec, 'directory', 'recurse') === true;
  const rendering = await scene.render(DIRECTORY, { dir, root, view, recurse, include, exclude });
  const home = rendering.problems.length > 0 ? await job.home() : undefined;
  const problems = rendering.problems.map((problem) =>
    problem.location.file === dir ? { ...problem, location: home ?? startOf(dir) } : problem,
  );
  return { ...rendering, problems };
}

async function filesFor({ spec }: ArgoSource, app: App, scene: Scene, notes: Set<string>): Promise<Files> {
  const files = await filesOf(gitSourceIn(spec), app.repository, app.options, scene);
  for (const note of files.notes) notes.add(note);
  return files;
}

/** Argo CD can be set up to undo these two git filters, and nothing that is read here shows whether it is. */
async function filteredAmong(files: string[], { repository }: App, scene: Scene): Promise<Finding[]> {
  const checkout = await scene.checkout(repository.root);
  if (!checkout) return [];
  const own = files.filter((file) => checkout.workTree.has(file));
  const filters = await Promise.all(own.map((file) => checkout.filterOf(file)));
  const index = filters.findIndex((filter) => /^(lfs|git-crypt)/.test(filter ?? ''));
  if (index < 0) return [];
  const why = `Git stores ${scene.workspace.shorten(own[index] ?? '')} through ${filters[index]}, and it is not known whether Argo CD undoes that.`;
  return [notChecked('beyond-model', `${why} Check the output of \`argocd app manifests\` with \`-f -\`.`)];
}

/** A plugin can claim a folder by its files. Only the live Application shows that. */
function isClaimedByPlugin({ live }: App, { spec }: ArgoSource, index: number): boolean {
  const status = at(ifPresent(live), 'status');
  const type = listAt(status, 'sourceTypes')[index] ?? at(status, 'sourceType');
  return type === 'Plugin' && !['helm', 'kustomize', 'directory'].some((key) => objectAt(spec, key));
}

function instanceOf({ definition, installation }: App): string {
  return namesOf({ ...installation, application: definition.object })[0] ?? '';
}

function sourceAt(app: App, pointer: Pointer, index: number, notes: Set<string>): ArgoSource {
  const { object, manifest } = app.definition;
  const spec = objectAt(object, ...pointer) ?? {};
  const sync = at(ifPresent(app.live), 'status', 'sync');
  const commit = (): string => {
    notes.add('The source uses $ARGOCD_APP_REVISION, which changes with each commit. The last synced one is assumed.');
    return stringAt(sync, 'revisions', index) ?? stringAt(sync, 'revision') ?? NO_COMMIT;
  };
  const variables = Object.entries({
    NAME: () => instanceOf(app),
    NAMESPACE: () => stringAt(object, 'spec', 'destination', 'namespace'),
    PROJECT_NAME: () => stringAt(object, 'spec', 'project'),
    REVISION: commit,
    REVISION_SHORT: () => commit().slice(0, 7),
    REVISION_SHORT_8: () => commit().slice(0, 8),
    SOURCE_REPO_URL: () => stringAt(spec, 'repoURL'),
    SOURCE_PATH: () => stringAt(spec, 'path'),
    SOURCE_TARGET_REVISION: () => stringAt(spec, 'targetRevision'),
  });
  return new ArgoSource(
    spec,
    { manifest, pointer },
    new Map(variables.map(([name, get]) => [`ARGOCD_APP_${name}`, get])),
  );
}
