import { posix } from 'node:path';
import { ABSENT, type Unreadable } from '../engine/fact';
import { grouped } from '../engine/maps';
import { groupKindOf, type Identity, identityKey, identityOf } from '../engine/object';
import { unread } from '../world/world';
import type { Finding } from '../findings/finding';
import { notChecked } from '../findings/not-checked';
import { listed } from '../findings/wording';
import type { Scene } from '../units/scene';
import type { GitOps, Origin, Repository } from '../units/tool';
import type { Definition } from '../units/unit';
import { remotesOf, repositoryOf, sourceByPath } from './checkout';

/** Where following a checkout's definitions can start. */
export interface Starts {
  /** The definitions that read this checkout, and that no other of those deploys. */
  roots: Definition[];
  /** Every definition that is known before anything is rendered, with the one that deploys it. */
  parents: Map<Definition, Definition>;
  /** The repositories that are this checkout, as `repositoryOf` spells them. */
  ours: Set<string>;
  notes: string[];
  /** Why units may be missing, or why there are none. Each is a `not-checked`. */
  gaps: Finding[];
}

export function gitOpsOf(identity: Identity, { tools }: Pick<Scene, 'tools'>): GitOps | undefined {
  const groupKind = groupKindOf(identity);
  return tools.find(({ gitops }) => gitops?.kinds.includes(groupKind))?.gitops;
}

/**
 * Starts from the definitions of the `--gitops` files, or else from the cluster's own.
 * `isNamed` if the user says that this is a GitOps repository, and false if a file only happens to lie in it.
 * `written` are those that a person applies with the same change. The new ones among them are starts too.
 */
export async function startsOf(
  repository: Repository,
  given: Definition[],
  isNamed: boolean,
  written: readonly Definition[],
): Promise<Starts> {
  const { root, scene } = repository;
  const { definitions: known, gaps } =
    given.length > 0 ? { definitions: given, gaps: [] } : await liveDefinitions(repository);
  const keyOf = ({ object }: Definition): string => identityKey(identityOf(object));
  const keys = new Set(known.map(keyOf));
  const definitions = [...known, ...written.filter((each) => !keys.has(keyOf(each)))];
  const read = await Promise.all(
    definitions.map(async (definition) => {
      const origins = (await gitOpsOf(identityOf(definition.object), scene)?.originsOf(definition, repository)) ?? [];
      return { definition, origins };
    }),
  );
  const origins = read.flatMap((each) => each.origins);
  const remotes = origins.length > 0 ? await remotesOf(root, scene) : [];
  const ours = new Set(remotes);
  const isOurs = ({ url, isCheckout = false }: Origin): boolean => isCheckout || ours.has(repositoryOf(url));
  const guess = origins.some(isOurs)
    ? undefined
    : await guessSource(origins, remotes, isNamed || given.length > 0, repository);
  if (guess !== undefined) ours.add(guess);
  const notes =
    guess === undefined
      ? []
      : [`No git remote of this checkout is ${guess}. It is taken to be that source, since it has its folders.`];

  // A chart from a Helm repository has no origin, but a file that defines its release is meant to be checked.
  const isMeant = given.length > 0 && isNamed;
  const local = read
    .filter((each) => (each.origins.length > 0 ? each.origins.some(isOurs) : isMeant))
    .map(({ definition }) => definition);
  if (local.length === 0 && gaps.length === 0) gaps.push(nothingFound(origins, remotes, repository));
  const parents = parentsAmong(definitions, local, scene);
  return { roots: topsOf(local, parents), parents, ours, notes, gaps };
}

/** Definitions that deploy each other have no top, so one of each such ring stands for it. Following that says so. */
function topsOf(local: Definition[], parents: ReadonlyMap<Definition, Definition>): Definition[] {
  const tops = new Set<Definition>();
  for (let here of local) {
    for (const seen = new Set<Definition>(); !tops.has(here) && !seen.has(here); here = parents.get(here) ?? here) {
      seen.add(here);
    }
    tops.add(here);
  }
  return local.filter((definition) => tops.has(definition));
}

async function liveDefinitions({ world, scene }: Repository): Promise<{ definitions: Definition[]; gaps: Finding[] }> {
  const kinds = scene.tools.flatMap(({ gitops }) => gitops?.kinds ?? []);
  const optional = scene.tools.flatMap(({ gitops }) => gitops?.optionalKinds ?? []);
  const lists = await Promise.all(
    kinds.map(async (kind) => {
      const list = await world.list(kind);
      return list.is === 'unreadable' && optional.includes(kind) ? ABSENT : list;
    }),
  );
  const definitions = lists.flatMap((list) => (list.is === 'present' ? list.value.map((object) => ({ object })) : []));
  const first = lists.find((list): list is Unreadable => list.is === 'unreadable');
  const hidden = listed(kinds.filter((_, i) => lists[i]?.is === 'unreadable'));
  const consequence = `This user is not allowed to list objects of ${hidden}, so units may be missing. Name the first with --gitops, or get the right to list them.`;
  return { definitions, gaps: first ? [unread(first, consequence)] : [] };
}

/** A checkout with a remote of another name is another repository, unless the user says that it is this one. */
function guessSource(
  origins: Origin[],
  remotes: string[],
  isSaid: boolean,
  { root, scene }: Repository,
): Promise<string | undefined> {
  const isNamesake = ({ url }: Origin): boolean =>
    remotes.some((remote) => posix.basename(remote) === posix.basename(repositoryOf(url)));
  return sourceByPath(isSaid || remotes.length === 0 ? origins : origins.filter(isNamesake), root, remotes, scene);
}

function nothingFound(origins: Origin[], remotes: string[], { world }: Repository): Finding {
  const sources = [...new Set(origins.map(({ url }) => repositoryOf(url)))];
  const checkout = remotes.length > 0 ? `is ${listed(remotes)}` : 'has no git remote and none of their folders';
  const found =
    sources.length > 0
      ? `Flux and Argo CD there deploy from ${listed(sources)}, and this checkout ${checkout}`
      : 'No Flux Kustomization or Argo CD Application there deploys from Git';
  const advice = 'Choose another --context, or name the first Kustomization or Application with --gitops.';
  return notChecked(
    'no-units',
    `Nothing in this checkout deploys to the context ${world.cluster.context}. ${found}. ${advice}`,
  );
}

/** For each definition, the one of `local` that its marks name. One that deploys itself has none. */
function parentsAmong(definitions: Definition[], local: Definition[], { tools }: Scene): Map<Definition, Definition> {
  const byName = grouped(local, ({ object }) => `${groupKindOf(identityOf(object))} ${identityOf(object).name}`);
  const pairs = definitions.flatMap((child): [Definition, Definition][] => {
    const marks = tools.flatMap(({ gitops }) => gitops?.parentOf(child.object) ?? []);
    const named = marks.flatMap(({ groupKind, name, namespace }) =>
      (byName.get(`${groupKind} ${name}`) ?? []).filter(
        ({ object }) => !namespace || identityOf(object).namespace === namespace,
      ),
    );
    const parent = named.find((each) => each !== child);
    return parent ? [[child, parent]] : [];
  });
  return new Map(pairs);
}
