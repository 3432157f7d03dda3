import { equal } from '../engine/json';
import { identityOf } from '../engine/object';
import { InputError } from '../manifest/input-error';
import type { Options } from '../options/options';
import { type Gathered, Gatherer, type Run } from '../planning/gather';
import { RepositoryUnits } from '../planning/repository';
import { gitOpsOf } from '../planning/starts';
import type { Tree } from '../tree/tree';
import type { Scene } from '../units/scene';
import type { Definition, Flags, Rendered } from '../units/unit';

/** The working tree, or the base. */
export interface Side extends Gathered {
  scene: Scene;
  /** The units that the input names, some perhaps only in part. `units` also has all the others of their repository. */
  asked: readonly Rendered[];
}

/** The same input on both sides. */
export async function sidesOf(scenes: [Scene, Scene], run: Run, root: string): Promise<[head: Side, base: Side]> {
  const [now, then] = scenes;
  // Before the change there may have been no rule and no manifest at all.
  const emptyBase = (error: unknown): Side => {
    if (!(error instanceof InputError)) throw error;
    const notes = [`The base gives no objects, so all count as changed. ${error.message}`];
    return { scene: then, units: [], asked: [], notes };
  };
  const [first, second] = await Promise.all([
    gather(now, run, then.workspace.tree),
    gather(then, { ...run, onProgress: undefined }, now.workspace.tree).catch(emptyBase),
  ]);
  // A file does not show what its unit prunes, nor what a definition in it deploys. The whole repository does.
  const [written, before] = [definitionsIn(first), definitionsIn(second)];
  const isEdited = !equal(
    written.map(({ object }) => object),
    before.map(({ object }) => object),
  );
  const all = [...first.units, ...second.units];
  const partial = all.filter(({ inRepository }) => inRepository && !inRepository.plan);
  const leads = isEdited
    ? [...partial, ...all.filter((each) => definitionsIn({ scene: now, units: [each] }).length > 0)]
    : partial;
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

/** The Flux and Argo CD objects that a person applies. */
function definitionsIn({ units, scene }: Pick<Side, 'units' | 'scene'>): Definition[] {
  const manifests = units.flatMap(({ unit, contents }) => (unit.deployedBy ? [] : contents.manifests));
  return manifests
    .filter(({ object }) => gitOpsOf(identityOf(object), scene))
    .map((manifest) => ({ object: manifest.object, manifest }));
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
