import { equal, withValue } from '../engine/json';
import { identityOf } from '../engine/object';
import { InputError } from '../manifest/input-error';
import type { Options } from '../options/options';
import { type Gathered, Gatherer, type Run } from '../planning/gather';
import { jobsOf, type Job } from '../planning/jobs';
import { RepositoryUnits } from '../planning/repository';
import { gitOpsOf } from '../planning/starts';
import type { Tree } from '../tree/tree';
import type { Scene } from '../units/scene';
import type { Definition, Flags, Rendered } from '../units/unit';
import { type Skipping, SkippingScene } from './skipping';
import type { ReviewedFiles } from './sources';

/** The working tree, or the base. */
export interface Side extends Gathered {
  scene: Scene;
  /** The units that the input names, some perhaps only in part. `units` also has all the others of their repository. */
  asked: readonly Rendered[];
}

/** The same input on both sides. */
export async function sidesOf(
  files: ReviewedFiles,
  skipping: Skipping,
  scene: Scene,
  run: Run,
): Promise<[head: Side, base: Side]> {
  const { root } = files;
  const now = new SkippingScene(skipping, files.now, scene);
  const gathering = gather(now, run, files.then.tree);
  const then = new SkippingScene(
    skipping,
    files.then,
    scene,
    Promise.allSettled([gathering]).then(() => true),
  );
  // Before the change there may have been no rule and no manifest at all.
  const emptyBase = (error: unknown): Side => {
    if (!(error instanceof InputError)) throw error;
    const notes = [`The base gives no objects, so all count as changed. ${error.message}`];
    return { scene: then, units: [], asked: [], notes };
  };
  const [first, second] = await Promise.all([
    gathering,
    gather(then, { ...run, onProgress: undefined }, now.workspace.tree).catch(emptyBase),
  ]);
  // A file does not show what its unit prunes, nor what a definition in it deploys. The whole repository does.
  const [written, before] = await Promise.all([definitionsIn(first), definitionsIn(second)]);
  const isEdited = !equal(
    written.map(({ object }) => object),
    before.map(({ object }) => object),
  );
  const all = [...first.units, ...second.units];
  const partial = all.filter(({ inRepository }) => inRepository && !inRepository.plan);
  const leads = isEdited ? [...partial, ...all.filter((each) => appliesDefinitions(each, now))] : partial;
  const [head, base] = await Promise.all([
    withRepositories(first, leads, isEdited ? written : [], root, run),
    withRepositories(second, leads, isEdited ? before : [], root, run),
  ]);
  return [head, base];
}

async function gather(scene: Scene, run: Run, other: Tree): Promise<Side> {
  const options = await inputOn(scene.workspace.tree, run.options, other);
  if (!options) return { scene, units: [], asked: [], notes: [] };
  const gathered = await new Gatherer(scene, { ...run, options }).inputs();
  return { ...gathered, scene, asked: gathered.units };
}

/**
 * The flags for one side, without the paths that only the other side has: the change adds or removes those.
 * Undefined if no input is left.
 */
export async function inputOn(tree: Tree, options: Options, other: Tree): Promise<Options | undefined> {
  const keep = async (paths: string[]): Promise<string[]> => {
    const isKept = async (path: string): Promise<boolean> => !!(await tree.kind(path)) || !(await other.kind(path));
    const kept = await Promise.all(paths.map(isKept));
    return paths.filter((_, i) => kept[i]);
  };
  const [files, values] = await Promise.all([
    options.files && keep(options.files),
    options.values && keep(options.values),
  ]);
  const [[kustomize], [chart]] = await Promise.all([
    keep([options.kustomize ?? []].flat()),
    keep([options.chart ?? []].flat()),
  ]);
  const isGone =
    (options.files ?? options.kustomize ?? options.chart) && !(files?.[0] ?? kustomize ?? chart ?? options.repo);
  return isGone ? undefined : { ...options, files, kustomize, chart, values };
}

function appliesDefinitions({ unit, contents }: Rendered, scene: Scene): boolean {
  return !unit.deployedBy && contents.manifests.some(({ object }) => gitOpsOf(identityOf(object), scene));
}

/** The Flux and Argo CD objects that a person applies, each in the namespace that the command sends it to. */
async function definitionsIn({ units, scene }: Side): Promise<Definition[]> {
  const applying = units.filter((each) => appliesDefinitions(each, scene));
  const jobs = (await Promise.all(applying.map((each) => jobsOf(each, scene.workspace)))).flat();
  const placed = async ({ manifest, options }: Job): Promise<Definition> => {
    const named = identityOf(manifest.object).namespace ?? options.namespace;
    // The object's own step reports a cluster that cannot be opened.
    const namespace = named ?? (await scene.connect(options).catch(() => undefined))?.cluster.namespace;
    return { manifest, object: withValue(manifest.object, ['metadata', 'namespace'], namespace) };
  };
  return Promise.all(jobs.filter(({ manifest }) => gitOpsOf(identityOf(manifest.object), scene)).map(placed));
}

async function withRepositories(
  side: Side,
  leads: Rendered[],
  written: Definition[],
  checkout: string,
  run: Run,
): Promise<Side> {
  const found = leads.map(({ unit, inRepository }) => {
    const { context, snapshot, gitops, kubeconfig } = unit.flags.fallback;
    const flags: Flags = { given: run.options, fallback: { context, snapshot, gitops, kubeconfig } };
    return RepositoryUnits.of(
      inRepository?.root ?? checkout,
      flags,
      side.scene,
      run.options.repo ? 'named' : 'around',
      {},
      written,
    );
  });
  const repositories = [...new Set(await Promise.all(found))].filter(({ hasUnits }) => hasUnits);
  const whole = (await Promise.all(repositories.map((repository) => repository.all()))).flat();
  const keys = new Set(whole.map(({ unit }) => unit.key));
  return { ...side, units: [...side.units.filter(({ unit }) => !keys.has(unit.key)), ...whole] };
}
