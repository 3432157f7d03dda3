import { dirname } from 'node:path';
import { equal, stringifyJson, withValue } from '../engine/json';
import { groupKindOf, identityOf, type KubeObject } from '../engine/object';
import { InputError } from '../manifest/input-error';
import type { Manifest } from '../manifest/manifest';
import { type Gathered, Gatherer, type Run } from '../planning/gather';
import { checkoutAround } from '../tree/boundary';
import { diskTree } from '../tree/disk';
import { mergeBaseOf, type Revision } from '../tree/revision';
import type { Tree } from '../tree/tree';
import type { Scene } from '../units/scene';
import type { Rendered } from '../units/unit';
import { Focus, FocusedScene } from './focus';

/** The units of one side of a review, and the scene that they were found in. */
export interface Side extends Gathered {
  scene: Scene;
}

export interface Sides {
  head: Side;
  base: Side;
  revision: Revision;
  focus: Focus;
}

/** The same input in the working tree and at the merge base, with the units that the change can reach rendered. */
export async function sidesOf(ref: string, scene: Scene, run: Run, unsaved: Iterable<string>): Promise<Sides> {
  if (run.options.files?.includes('-')) {
    throw new InputError('Standard input has no earlier revision. Use --base with files, -k, --chart or --repo.');
  }
  const revision = await mergeBaseOf(ref, { ...scene.environment, root: await checkoutOf(run, scene) }, diskTree());
  const focus = new Focus(new Set([...revision.changed, ...unsaved]));
  const earlier = scene.workspace.over(revision.tree);
  // A changed object can reach a unit that reads no changed file. Each round may bring out more of those.
  for (;;) {
    const [head, base] = await Promise.all([
      gather(new FocusedScene(scene, focus), run, revision.tree),
      gather(new FocusedScene({ ...scene, workspace: earlier }, focus), run, scene.workspace.tree).catch(
        asNoUnits(scene),
      ),
    ]);
    if (!widen(focus, head.units, base.units)) return { head, base, revision, focus };
  }
}

async function checkoutOf({ options }: Run, { workspace }: Scene): Promise<string> {
  const { repo, kustomize, chart, files: [file] = [] } = options;
  const start = repo ?? kustomize ?? chart ?? file ?? workspace.cwd;
  const root = await checkoutAround(
    workspace.tree,
    (await workspace.tree.kind(start)) === 'folder' ? start : dirname(start),
  );
  if (root !== undefined) return root;
  throw new InputError(
    `${start} is not in a git checkout, so --base has nothing to compare with. Check without --base.`,
  );
}

/** An input that only the other side has is no mistake: the change adds or removes it. */
async function gather(scene: Scene, run: Run, other: Tree): Promise<Side> {
  const { tree } = scene.workspace;
  const isHere = async (path: string | undefined): Promise<boolean> =>
    path === undefined || (await tree.kind(path)) !== undefined || (await other.kind(path)) === undefined;
  const keep = async (paths: string[] = []): Promise<string[]> => {
    const present = await Promise.all(paths.map(isHere));
    return paths.filter((_, i) => present[i]);
  };
  const { options } = run;
  const [files, [kustomize], [chart], values] = await Promise.all([
    keep(options.files),
    keep(options.kustomize ? [options.kustomize] : []),
    keep(options.chart ? [options.chart] : []),
    keep(options.values),
  ]);
  const wasNamed = options.files ?? options.kustomize ?? options.chart;
  if (wasNamed && files.length === 0 && !kustomize && !chart && !options.repo) return { scene, units: [], notes: [] };
  const own = { ...options, files: options.files && files, kustomize, chart, values: options.values && values };
  return { ...(await new Gatherer(scene, { ...run, options: own }).inputs()), scene };
}

/** Before the change there may have been no rule and no manifest at all. Every object then counts as changed. */
function asNoUnits(scene: Scene): (error: unknown) => Side {
  return (error) => {
    if (!(error instanceof InputError)) throw error;
    return { scene, units: [], notes: [`The base gives no objects, so all count as changed. ${error.message}`] };
  };
}

/** Forces the skipped units that the change reaches through an object. True if there were any. */
function widen(focus: Focus, head: readonly Rendered[], base: readonly Rendered[]): boolean {
  const skipped = [...head, ...base].filter(({ contents }) => contents.skipped).map(({ unit }) => unit);
  if (skipped.length === 0) return false;
  const rendered = new Set([...head, ...base].flatMap(({ unit, contents }) => (contents.skipped ? [] : unit.key)));
  const keys = [head, base].map((side) => new Map(side.map(({ unit }) => [unit.key, unit.deployedBy?.object])));
  const changed = [...differing(head, base), ...differing(base, head)].map(({ object }) => identityOf(object));
  const names = new Set(changed.map(({ name }) => name));
  const reached = skipped.filter(({ key, deployedBy }) => {
    if (rendered.has(key) || !keys.every((side) => side.has(key))) return true;
    // A generated definition is among no unit's manifests.
    if (!keys.every((side) => equal(side.get(key)?.spec, deployedBy?.object.spec))) return true;
    // Its own definition changed, or something that it names: its source, or a ConfigMap with its values.
    return deployedBy && (names.has(identityOf(deployedBy.object).name) || mentions(deployedBy.object, names));
  });
  const isEverything = changed.some((identity) => steersAll(groupKindOf(identity), identity.name));
  return [...(isEverything ? [undefined] : reached)].map((unit) => focus.force(unit)).includes(true);
}

function mentions(definition: KubeObject, names: ReadonlySet<string>): boolean {
  const references = stringifyJson(definition.spec ?? null).matchAll(/"name":"([^"]*)"/g);
  return [...references].some(([, name = '']) => names.has(name));
}

/** These decide how units are rendered, and no definition names them. */
function steersAll(groupKind: string, name: string): boolean {
  return groupKind.startsWith('ArtifactGenerator.') || (groupKind === 'ConfigMap' && name === 'argocd-cm');
}

/** The manifests of one side that the same unit of the other side does not have just so. */
function differing(side: readonly Rendered[], other: readonly Rendered[]): Manifest[] {
  const byUnit = new Map(other.map(({ unit, contents }) => [unit.key, contents]));
  return side.flatMap(({ unit, contents }) => {
    const theirs = byUnit.get(unit.key);
    if (theirs?.skipped) return [];
    const byName = new Map(theirs?.manifests.map((manifest) => [stringifyJson(identityOf(manifest.object)), manifest]));
    return contents.manifests.filter(
      (manifest) => !isSame(manifest, byName.get(stringifyJson(identityOf(manifest.object)))),
    );
  });
}

/** A value that a chart draws at random on each render is no change. */
export function isSame(one: Manifest, other: Manifest | undefined): boolean {
  if (!other) return false;
  const holes = [...(one.uncertain ?? []), ...(other.uncertain ?? [])].filter(({ pointer }) => pointer.length > 0);
  const settled = ({ object }: Manifest): KubeObject =>
    holes.reduce((rest, { pointer }) => withValue(rest, pointer, null), object);
  return equal(settled(one), settled(other));
}
