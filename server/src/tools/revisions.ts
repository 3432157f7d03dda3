import { Undecided } from '../findings/not-checked';
import { mergeOptions } from '../options/options';
import type { Remote } from '../render/download';
import { type Checkout, folderOfCommit } from '../tree/checkout';
import { DEFAULT_BRANCH, isMergedInto } from '../tree/merge-target';
import { isTrunkName, type Refs, trunkOf } from '../tree/refs';
import type { Repository } from '../units/tool';
import { type Fetched, fetchedSource } from './fetched';

/** A revision of this checkout's own repository that a source names. */
export interface FollowedRevision {
  remote: Remote;
  /** What the sources of this repository name in the live cluster. */
  live: Remote[];
  /** Only tags that start with this count for a range. */
  tagPrefix?: string;
  /** Whether a tag such as v1.2 counts as the version 1.2.0. */
  takesShortVersions?: boolean;
}

export interface WorkingTree {
  view?: undefined;
  notes: string[];
}

const COMMIT = /^[0-9a-f]{7,64}$/;
const VERSION = /\d+\.\d+\.\d+(-[\w.]+)?$/;
const OTHER_REVISIONS =
  'Some units follow a tag, a commit, or a branch that your work is not merged into. Your files do not reach those, so they are checked as git has that revision.';

/**
 * The working tree stands only for the branch that it will be merged into. Any other
 * revision is read from git, or downloaded. Rejects with `Undecided` if neither can be done.
 */
export async function filesAt(following: FollowedRevision, repository: Repository): Promise<Fetched | WorkingTree> {
  const { remote, live } = following;
  const { root, scene, flags } = repository;
  const checkout = await scene.checkout(root);
  const branch = branchOf(remote, checkout?.refs);
  const followed = [...new Set(live.flatMap((each) => branchOf(each, checkout?.refs) ?? []))];
  if (branch !== undefined && (await isMergedInto(branch, followed, checkout))) {
    const isPlain = branch === DEFAULT_BRANCH || isTrunkName(branch) || branch === checkout?.baseBranch;
    return {
      notes: isPlain ? [] : [`Its source follows the branch ${branch}. Your files are taken to be merged into that.`],
    };
  }
  if (!repository.notes.includes(OTHER_REVISIONS)) repository.notes.push(OTHER_REVISIONS);

  const options = mergeOptions([flags.given, flags.fallback]);
  const name = remote.range ?? remote.revision?.replace(/^refs\/(heads|tags)\//, '') ?? DEFAULT_BRANCH;
  const download = (): Promise<Fetched> =>
    fetchedSource(remote, `the revision ${name} of this repository`, options, scene);
  const commit = checkout && (await commitFor(following, branch, checkout));
  if (!checkout || commit === undefined) return download();
  const fromGit: Fetched = {
    ...committed(checkout, commit),
    notes: [`Its source follows ${name}, so its files are those of the commit ${commit.slice(0, 7)}, not yours.`],
  };
  // The server may be further on a branch or in a range than this clone is.
  const canMove = branch !== undefined || remote.range !== undefined;
  if (!canMove || following.tagPrefix || !scene.workspace.allows('fetch', options)) return fromGit;
  return download().catch((error: unknown) => {
    if (error instanceof Undecided) return fromGit;
    throw error;
  });
}

/** Undefined for what is not a branch. A bare name that the checkout does not know is judged by its look. */
function branchOf({ revision, range }: Remote, refs: Refs | undefined): string | undefined {
  if (range !== undefined) return undefined;
  if (revision === undefined) return DEFAULT_BRANCH;
  if (revision.startsWith('refs/')) return /^refs\/heads\/(.+)$/.exec(revision)?.[1];
  if (refs?.branches.has(revision)) return revision;
  return refs?.tags.has(revision) || COMMIT.test(revision) || VERSION.test(revision) ? undefined : revision;
}

async function commitFor(
  following: FollowedRevision,
  branch: string | undefined,
  checkout: Checkout,
): Promise<string | undefined> {
  const { remote } = following;
  const { refs } = checkout;
  let ref: string | undefined;
  if (branch !== undefined) {
    ref = refs.branches.get(branch === DEFAULT_BRANCH ? (trunkOf(refs) ?? '') : branch);
  } else if (remote.range !== undefined) {
    ref = await newestTag(remote.range, following, refs);
  } else {
    const name = remote.revision ?? '';
    ref = refs.tags.get(name.replace(/^refs\/tags\//, '')) ?? (COMMIT.test(name) ? name : undefined);
  }
  return ref === undefined ? undefined : checkout.commitOf(ref);
}

async function newestTag(range: string, following: FollowedRevision, { tags }: Refs): Promise<string | undefined> {
  const { tagPrefix = '', takesShortVersions } = following;
  const { coerce, maxSatisfying } = await import('semver');
  const byVersion = new Map<string, string>();
  for (const [tag, ref] of tags) {
    if (!tag.startsWith(tagPrefix)) continue;
    const version = tag.slice(tagPrefix.length);
    const isShort = takesShortVersions && /^v?\d+(\.\d+)?$/.test(version);
    byVersion.set(isShort ? String(coerce(version)) : version, ref);
  }
  return byVersion.get(maxSatisfying([...byVersion.keys()], range.replaceAll(',', ' ')) ?? '');
}

/** They get a folder of their own, so that no finding or edit lands in the working tree's text. */
function committed(checkout: Checkout, commit: string): Pick<Fetched, 'root' | 'view'> {
  const root = folderOfCommit(checkout.git.root, commit);
  const open = async (): ReturnType<Fetched['view']['open']> => ({
    tree: await checkout.at(commit, root),
    realPath: (path) => path,
    read: [],
    sought: () => [],
  });
  return { root, view: { key: root, open } };
}
