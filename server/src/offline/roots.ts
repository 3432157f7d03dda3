import { dirname, join, relative, resolve, sep } from 'node:path';
import pLimit from 'p-limit';
import { addTo, grouped } from '../engine/maps';
import { groupKindOf, identityKey, identityOf, type KubeObject } from '../engine/object';
import type { SourceProblem } from '../manifest/manifest';
import { readManifests } from '../manifest/reader';
import { remotesOf } from '../planning/checkout';
import { isInside, upwardsFrom } from '../tree/boundary';
import { GitIgnore } from '../tree/git-ignore';
import { isManifestName, type Tree } from '../tree/tree';
import type { Scene } from '../units/scene';
import type { Bootstrap, Tool } from '../units/tool';

/** Where the deploy of one cluster starts. */
export interface Root {
  /** Its folder, from the top of the repository. It stands in for the name of a context. */
  context: string;
  /** The files that define it. */
  files: string[];
  /** Those of them that nothing deploys, so that a person applies them. */
  byHand: string[];
  /** The folders that it deploys. */
  folders: string[];
  /** What a person puts into a new cluster by hand, so that the tool takes it from there. */
  objects: KubeObject[];
}

/** An action that starts a line, or that gives a key one of a chart's values with no quotes around it. */
const BARE_ACTION = /^ *\{\{|: \{\{ *\$?\.(Values|Release|Chart)\./m;

interface PossibleRoot {
  file: string;
  definition: KubeObject;
  /** All objects of its file. */
  beside: KubeObject[];
  bootstrap: Bootstrap;
  /** The folders of the repository that it deploys. */
  folders: string[];
}

/**
 * The roots of a repository, shallowest first. A definition that deploys its own file is one, as `flux bootstrap` makes
 * it. Where a tool has none of those, its roots are the definitions that lie in no folder which another deploys.
 */
export async function rootsIn(top: string, scene: Scene): Promise<Root[]> {
  const [candidates, [remote = 'localhost/repository']] = await Promise.all([
    candidatesIn(top, scene.workspace.tree, scene.tools),
    remotesOf(top, scene),
  ]);
  const branch = (await scene.checkout(top))?.baseBranch;
  const groups = new Map<string, PossibleRoot[]>();
  const add = (folder: string, candidate: PossibleRoot): void => {
    addTo(groups, folder, candidate);
  };
  const ownFolderOf = ({ file, folders }: PossibleRoot): string | undefined =>
    folders.find((folder) => isInside(file, folder));
  const deployed = new Map<string, PossibleRoot[]>();
  for (const each of candidates) {
    for (const folder of each.folders) addTo(deployed, folder, each);
  }
  const isBelowAnother = (candidate: PossibleRoot): boolean =>
    upwardsFrom(dirname(candidate.file)).some((folder) =>
      deployed
        .get(folder)
        ?.some((other) => other.file !== candidate.file && !candidate.folders.some((own) => isInside(other.file, own))),
    );
  const selfDeploying = candidates.filter((each) => ownFolderOf(each) !== undefined && !isBelowAnother(each));
  for (const each of selfDeploying) add(ownFolderOf(each) ?? top, each);
  const bootstrapped = new Set(selfDeploying.map(({ bootstrap }) => bootstrap));
  const tops = candidates.filter((each) => !bootstrapped.has(each.bootstrap) && !isBelowAnother(each));
  // Two files with the same definition are for two clusters.
  const placeOf = (each: PossibleRoot): string => `${dirname(each.file)} ${keyOf(each)}`;
  const twins = grouped(tops, placeOf);
  for (const each of tops) add(twins.get(placeOf(each))?.length === 1 ? dirname(each.file) : each.file, each);
  const roots = [...groups].map(([place, group]): Root => {
    const context = relative(top, place).replaceAll(sep, '/') || '.';
    const files = [...new Set(group.map(({ file }) => file))];
    const folder = context === '.' || files.includes(place) || group.some(ownFolderOf) ? undefined : context;
    const objects = group.flatMap(({ definition, beside, bootstrap }) =>
      bootstrap.objectsFor(definition, { beside, folder, url: `https://${remote}`, branch }),
    );
    const first = objects
      .flatMap((object) => group[0]?.bootstrap.foldersOf(object) ?? [])
      .map((path) => folderAt(top, path));
    const byHand = files.filter((file) => !first.some((each) => isInside(file, each)));
    return { context, files, byHand, folders: group.flatMap(({ folders }) => folders), objects };
  });
  return roots.sort(
    (a, b) => a.context.split('/').length - b.context.split('/').length || a.context.localeCompare(b.context, 'en'),
  );
}

function folderAt(top: string, path: string): string {
  return resolve(top, `.${join('/', path)}`);
}

function keyOf({ definition }: PossibleRoot): string {
  return identityKey(identityOf(definition));
}

/** Whether one of these files could define a root. It is far quicker to ask than `rootsIn`. */
export async function mayDefineRoot(files: readonly string[], { workspace, tools }: Scene): Promise<boolean> {
  for (const file of files.filter(isManifestName)) {
    if (mentionsDefinition(file, await workspace.tree.read(file).catch(() => ''), tools)) return true;
  }
  return false;
}

function mentionsDefinition(file: string, text: string, tools: readonly Tool[]): boolean {
  // Such a template of a chart is no YAML, and failing to parse it is slow.
  if (file.includes(`${sep}templates${sep}`) && BARE_ACTION.test(text)) return false;
  const kinds = tools.flatMap(({ bootstrap }) => bootstrap?.kinds ?? []);
  return kinds.some((groupKind) => {
    const dot = groupKind.indexOf('.');
    return text.includes(`${groupKind.slice(dot + 1)}/`) && text.includes(groupKind.slice(0, dot));
  });
}

/** The first mistake in a file that seems to hold a definition. A chart's template is not YAML, so it does not count. */
export async function unreadableDefinition(
  top: string,
  { workspace, tools }: Scene,
): Promise<SourceProblem | undefined> {
  const texts = await definitionTexts(top, workspace.tree, tools);
  return texts.flatMap(({ file, text }) => (text.includes('{{') ? [] : readManifests(text, file).problems))[0];
}

async function definitionTexts(
  top: string,
  tree: Tree,
  tools: readonly Tool[],
): Promise<{ file: string; text: string }[]> {
  const files = (await new GitIgnore(tree, top).files()).filter(isManifestName);
  const found = await pLimit(32).map(files, async (file) => {
    const text = await tree.read(file).catch(() => '');
    return mentionsDefinition(file, text, tools) ? [{ file, text }] : [];
  });
  return found.flat();
}

async function candidatesIn(top: string, tree: Tree, tools: readonly Tool[]): Promise<PossibleRoot[]> {
  const bootstraps = tools.flatMap(({ bootstrap }) => bootstrap ?? []);
  return (await definitionTexts(top, tree, tools)).flatMap(({ file, text }) => {
    const beside = readManifests(text, file).manifests.map(({ object }) => object);
    return beside.flatMap((definition): PossibleRoot[] => {
      const bootstrap = bootstraps.find(({ kinds }) => kinds.includes(groupKindOf(identityOf(definition))));
      const paths = bootstrap?.foldersOf(definition);
      return bootstrap && paths
        ? [{ file, definition, beside, bootstrap, folders: paths.map((path) => folderAt(top, path)) }]
        : [];
    });
  });
}
