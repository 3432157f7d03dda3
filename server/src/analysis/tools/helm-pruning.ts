import { type Reader, Unavailable } from '../../cluster/cluster';
import type { Kind } from '../../engine/kind';
import { annotation, type Identity, identityOf, type KubeObject } from '../../engine/object';
import { isSameObject } from './helm-release';

export const KEEP = { annotation: 'helm.sh/resource-policy', value: 'keep' };

/** What an upgrade does about an object of the revision that it starts from, apart from updating it. */
export type Fate =
  | { type: 'deleted'; identity: Identity; kind: Kind; live: KubeObject }
  /** The cluster no longer serves its type. Helm cannot read its own record then, and refuses the whole upgrade. */
  | { type: 'unserved'; identity: Identity };

export async function fateOf(
  recorded: KubeObject,
  rendered: readonly KubeObject[],
  releaseNamespace: string,
  reader: Reader,
): Promise<Fate | undefined> {
  const written = identityOf(recorded);
  const kind = await servedKind(reader, written);
  if (!kind) return { type: 'unserved', identity: written };
  const namespace = kind.resource.namespaced ? (written.namespace ?? releaseNamespace) : undefined;
  const identity = { ...written, namespace };
  if (rendered.some((object) => isSameObject(object, identity, releaseNamespace))) return undefined;
  const live = await reader.get(kind.resource, namespace, identity.name);
  // Only the live object's annotation saves it, whatever the chart said.
  if (!live || annotation(live, KEEP.annotation) === KEEP.value) return undefined;
  return { type: 'deleted', identity, kind, live };
}

async function servedKind(reader: Reader, { apiVersion, kind }: Identity): Promise<Kind | undefined> {
  try {
    return await reader.kind(apiVersion, kind);
  } catch (error) {
    if (error instanceof Unavailable && error.reason === 'unknown-kind') return undefined;
    throw error;
  }
}
