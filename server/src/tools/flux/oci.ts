import { basename, dirname, join, posix } from 'node:path';
import { ifPresent } from '../../engine/fact';
import { at, type Json, stringAt, stringifyJson, withValue } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import { Undecided } from '../../findings/not-checked';
import { mergeOptions } from '../../options/options';
import type { Remote } from '../../render/download';
import { GitIgnore } from '../../tree/git-ignore';
import { upwardsFrom, isInside } from '../../tree/boundary';
import { isManifestName } from '../../tree/tree';
import type { Origin, Repository } from '../../units/tool';
import { required } from '../../world/world';
import { fetchedSource } from '../fetched';
import { archived } from './ignored-files';
import type { Artifact, SourceRef } from './source';

const OCI_REPOSITORY = 'OCIRepository.source.toolkit.fluxcd.io';
/** `flux push artifact --source` writes the Git repository here, and Flux copies it into the status. */
const ORIGIN = ['status', 'artifact', 'metadata', 'org.opencontainers.image.source'];

/** An OCIRepository as the cluster has it once it has pulled an artifact that was pushed from this Git repository. */
export function builtFrom(source: KubeObject, repositoryUrl: string): KubeObject {
  return withValue(source, ORIGIN, repositoryUrl);
}

/** The Git repository that an artifact is built from, if that is known. */
export async function ociOrigins(source: SourceRef, path: string, repository: Repository): Promise<Origin[]> {
  const found = ifPresent(await repository.find(OCI_REPOSITORY, source.namespace, source.name));
  const url = stringAt(found?.object, 'spec', 'url') ?? '';
  if ((await folderByRule(url, repository)) !== undefined) return [{ url, path, isCheckout: true }];
  const origin = await originOf(source, url, repository);
  return origin ? [{ url: origin, path }] : [];
}

/** A folder of the working tree, if the artifact is built from this checkout, and else a download. */
export async function ociArtifact(source: SourceRef, name: string, repository: Repository): Promise<Artifact> {
  const { flags, scene } = repository;
  const found = await repository.find(OCI_REPOSITORY, source.namespace, source.name);
  const spec = required(found, `It is not known where the ${name} leads.`)?.object.spec;
  const url = stringAt(spec, 'url');
  if (!url) throw new Undecided('bad-input', `The ${name} is neither in the checkout nor in the cluster. Add it.`);
  const origin = await originOf(source, url, repository);
  const folder =
    (await folderByRule(url, repository)) ??
    (origin && repository.isOurs(origin) ? await guessFolder(source, url, repository) : undefined);
  const fetched = folder
    ? undefined
    : await fetchedSource(remoteOf(url, spec), `the ${name}`, mergeOptions([flags.given, flags.fallback]), scene);
  const selection = { root: fetched?.root ?? folder ?? '', ignore: stringAt(spec, 'ignore') };
  const own = `The ${name} is taken to be built from ${scene.workspace.shorten(selection.root)}: this happens once that is pushed.`;
  return {
    root: selection.root,
    view: {
      key: stringifyJson(selection),
      open: async (tree) => archived(selection, (await fetched?.view.open(tree))?.tree ?? tree),
    },
    notes: fetched?.notes ?? [own],
  };
}

/** What the cluster has pulled says nothing of another address. */
async function originOf(
  { namespace, name }: SourceRef,
  url: string,
  { world }: Repository,
): Promise<string | undefined> {
  const live = ifPresent(await world.get(OCI_REPOSITORY, namespace, name));
  return at(live, 'spec', 'url') === url ? stringAt(live, ...ORIGIN) : undefined;
}

async function folderByRule(url: string, { root, flags, scene }: Repository): Promise<string | undefined> {
  const all = [flags.given, ...(await scene.workspace.rules.all(root))].flatMap(({ artifacts = [] }) => artifacts);
  return all.find((artifact) => artifact.url === url.replace(/\/+$/, ''))?.folder;
}

/**
 * An artifact does not say which folder was pushed. Of those that have the Kustomization's path, it is the one that is
 * named like the artifact, else the top, else the only one.
 */
async function guessFolder(source: SourceRef, url: string, { root, scene }: Repository): Promise<string> {
  const files = await scene.once(`manifest files ${root}`, async () =>
    (await new GitIgnore(scene.workspace.tree, root).files()).filter(
      (file) => isManifestName(file) && !basename(file).startsWith('.'),
    ),
  );
  const path = join('.', join('/', source.path ?? ''));
  const direct = new Set(files.map((file) => dirname(file)));
  const folders = new Set([...direct].flatMap(upwardsFrom).filter((dir) => isInside(dir, root)));
  const fitting = [...folders].filter((dir) => folders.has(join(dir, path)));
  const namesakes = fitting.filter((dir) => dir !== root && basename(dir) === posix.basename(url));
  // Every folder has the path `.`, so there only those count that hold manifests themselves.
  const others = path === '.' ? fitting.filter((dir) => direct.has(dir)) : fitting;
  const [folder] = [namesakes, others.filter((dir) => dir === root), others].find(({ length }) => length === 1) ?? [];
  if (folder) return folder;
  if (fitting.length === 0) return root;
  const flag = `--artifact=${url.replace(/\/\/[^/]*@/, '//')}=FOLDER`;
  throw new Undecided(
    'ambiguous',
    `The OCIRepository ${source.name} is built from this checkout, and it is not known from which folder. Say so with ${flag} in a rule of .applylens.yaml.`,
  );
}

/** A digest beats a range, and a range beats a tag. */
function remoteOf(url: string, spec: Json | undefined): Remote {
  const [digest, range, tag] = ['digest', 'semver', 'tag'].map((key) => stringAt(spec, 'ref', key) || undefined);
  const registry = {
    plainHttp: at(spec, 'insecure') === true,
    mediaType: stringAt(spec, 'layerSelector', 'mediaType'),
  };
  // Renovate pins a tag as `1.2.3@sha256:…`.
  return !digest && range ? { url, range, registry } : { url, revision: digest ?? tag?.split('@').at(-1), registry };
}
