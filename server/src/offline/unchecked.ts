import { dirname, relative } from 'node:path';
import { listed } from '../findings/wording';
import { readManifests } from '../manifest/reader';
import type { Run } from '../planning/gather';
import { RepositoryUnits } from '../planning/repository';
import type { ReviewedFiles } from '../review/sources';
import { isInside } from '../tree/boundary';
import { isManifestName } from '../tree/tree';
import { Scene } from '../units/scene';
import type { Rendered } from '../units/unit';
import { World } from '../world/world';
import { offlineCluster } from './empty';
import { mayDefineRoot, type Root, rootsIn } from './roots';

/** Names the clusters of a repository that a change reaches, and that none of the `checked` units stands for. */
export async function uncheckedClusters(
  checked: readonly Rendered[],
  sources: ReviewedFiles,
  scene: Scene,
  run: Run,
): Promise<string[]> {
  const { root: top, now, revision, checkout } = sources;
  if (revision.changed.size === 0 || !checked.some(({ unit }) => unit.deployedBy)) return [];
  const read = new Set(checked.flatMap(({ contents }) => contents.sources));
  const folders = new Set(checked.map(({ unit }) => unit.folder));
  const isChecked = (root: Root): boolean =>
    root.files.some((file) => read.has(file)) || root.folders.some((folder) => folders.has(folder));
  const here = new Scene(now, scene.tools, scene.connect, scene.signal);
  const unread = [...checkout.workTree.entries(now.tree).keys()].filter((file) => !read.has(file));
  if (!(await mayDefineRoot(unread, here))) return [];
  const others = (await rootsIn(top, here)).filter((root) => !isChecked(root));
  const reached = await Promise.all(
    others.map(async (root) => {
      const files = await filesReached(root, sources, scene, run);
      const where = [...new Set(files.map((file) => folderOf(file, top)))].sort();
      return files.length > 0 ? [`${root.context} (through ${listed(where)})`] : [];
    }),
  );
  const names = reached.flat();
  return names.length > 0
    ? [`Not checked: this change also reaches ${listed(names)}. Add a --context for each, or use --offline.`]
    : [];
}

/** Names the folders with changed manifests that no unit reads. A cluster whose root was not found may deploy them. */
export async function uncheckedFiles(checked: readonly Rendered[], sources: ReviewedFiles): Promise<string[]> {
  const { root: top, now, then, revision } = sources;
  const read = new Set(checked.flatMap(({ contents }) => contents.sources));
  const folders = new Set<string>();
  for (const file of [...revision.changed].filter((each) => isManifestName(each) && !read.has(each))) {
    const texts = await Promise.all([now, then].map(({ tree }) => tree.read(file).catch(() => '')));
    if (texts.some((text) => readManifests(text, file).kubernetes)) folders.add(folderOf(file, top));
  }
  const advice = 'If something deploys them, name its definition with --gitops, or the files with -f.';
  return folders.size > 0
    ? [
        `Not checked: nothing that was reviewed reads the changed manifests in ${listed([...folders].sort())}. ${advice}`,
      ]
    : [];
}

function folderOf(file: string, top: string): string {
  return relative(top, dirname(file)) || 'the top folder';
}

async function filesReached(
  root: Root,
  { root: top, now, then, revision }: ReviewedFiles,
  scene: Scene,
  run: Run,
): Promise<string[]> {
  const cluster = await offlineCluster(root.context, root.objects, true);
  const world = new World(cluster, cluster.reader);
  const flags = { given: { ...run.options, context: root.context, gitops: undefined, fetch: false }, fallback: {} };
  const isRead = async (file: string): Promise<boolean> => {
    if (root.folders.some((folder) => isInside(file, folder))) return true;
    const side = (await now.tree.kind(file)) ? sides[0] : sides[1];
    return (await (await RepositoryUnits.of(top, flags, side as Scene, 'named')).holding(file, true)).length > 0;
  };
  const sides = [now, then].map(
    (workspace) => new Scene(workspace, scene.tools, () => Promise.resolve(world), scene.signal),
  );
  const files = [...revision.changed];
  const answers = await Promise.all(files.map(isRead));
  return files.filter((_, i) => answers[i]);
}
