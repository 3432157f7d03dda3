import { dirname } from 'node:path';
import { InputError } from '../manifest/input-error';
import type { Run } from '../planning/gather';
import { checkoutAround } from '../tree/boundary';
import { type Checkout, Checkouts } from '../tree/checkout';
import { baseOf, type Revision } from '../tree/revision';
import type { Scene } from '../units/scene';
import type { Workspace } from '../units/workspace';

/** The files on both sides of a review. */
export interface ReviewedFiles {
  /** The top of the checkout. */
  root: string;
  checkout: Checkout;
  revision: Revision;
  now: Workspace;
  then: Workspace;
}

const known = new WeakMap<Workspace, Promise<ReviewedFiles>>();

/** All clusters of a run get the same workspaces, so that equal inputs are rendered once. */
export function sourcesOf(ref: string, scene: Scene, run: Run): Promise<ReviewedFiles> {
  const sources = known.get(scene.workspace) ?? read(ref, scene, run);
  known.set(scene.workspace, sources);
  return sources;
}

async function read(ref: string, scene: Scene, run: Run): Promise<ReviewedFiles> {
  const { workspace } = scene;
  const root = await rootOf(run, scene);
  const checkouts = new Checkouts(scene.environment.env, ref);
  const checkout = await checkouts.at(root);
  if (!checkout) {
    throw checkouts.failures.get(root) ?? new InputError(`${root} is no git checkout. Check without --base.`);
  }
  const revision = await baseOf(ref, checkout, workspace.files);
  const now = workspace.over(workspace.files, checkouts);
  const then = workspace.over(revision.tree, checkouts.before(root, revision.commit));
  return { root, checkout, revision, now, then };
}

async function rootOf({ options }: Run, { workspace: { tree, cwd } }: Scene): Promise<string> {
  const { repo, kustomize, chart, files = [] } = options;
  if (files.includes('-')) {
    throw new InputError('Standard input has no earlier revision. Use --base with files, -k, --chart or --repo.');
  }
  const start = repo ?? kustomize ?? chart ?? files[0] ?? cwd;
  const root = await checkoutAround(tree, (await tree.kind(start)) === 'folder' ? start : dirname(start));
  if (root !== undefined) return root;
  throw new InputError(
    `${start} is not in a git checkout, so --base has nothing to compare with. Check without --base.`,
  );
}
