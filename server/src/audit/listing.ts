import { Unavailable } from '../cluster/cluster';
import { HttpFailure } from '../cluster/http/failures';
import type { Resource } from '../engine/kind';
import { groupKindOf, type KubeObject } from '../engine/object';
import type { World } from '../world/world';
import { InputError } from '../manifest/input-error';

/** Which objects are audited. */
export interface Selection {
  /** `KIND`, several of them with commas, or `KIND/NAME`. */
  target?: string;
  allNamespaces?: boolean;
  /** As in `kubectl -l`. */
  selector?: string;
}

/** Nobody applies these, and most cannot be listed. */
const NEVER_APPLIED =
  /^(Binding|ComponentStatus|Event|Event\.events\.k8s\.io|\w+\.(authentication|authorization)\.k8s\.io|\w+\.((custom|external)\.)?metrics\.k8s\.io)$/;

/** The kinds to list. Those outside namespaces count only for the whole cluster, or if they are named. */
export async function resourcesOf({ target, allNamespaces }: Selection, { reader }: World): Promise<Resource[]> {
  if (target !== undefined) {
    const named = (target.split('/')[0] ?? '').split(',').map(async (type) => {
      const resource = await reader.resource(type);
      if (resource) return resource;
      throw new InputError(`The cluster has no kind named ${type}. \`kubectl api-resources\` lists the names.`);
    });
    return [...new Map((await Promise.all(named)).map((resource) => [groupKindOf(resource), resource])).values()];
  }
  const served = (await reader.apiVersions()).flatMap((name) => {
    const [, apiVersion, kind] = /^(v1|[^/]+\/[^/]+)\/([^/]+)$/.exec(name) ?? [];
    return apiVersion && kind ? [groupKindOf({ apiVersion, kind })] : [];
  });
  const names = [...new Set(served)].filter((name) => !NEVER_APPLIED.test(name));
  const resources = await Promise.all(names.map((name) => reader.resource(name)));
  return resources.flatMap((resource) => (resource && (allNamespaces || resource.namespaced) ? resource : []));
}

/** The groups that are advertised and do not answer, so that their kinds are not known. */
export async function silentApis({ reader }: World): Promise<{ apiVersion: string; error: Unavailable }[]> {
  const all = await reader.apiVersions();
  const bare = all.filter((name) => /^[^/]+\/v\d\w*$/.test(name) && !all.some((other) => other.startsWith(`${name}/`)));
  const asked = bare
    .filter((apiVersion) => !NEVER_APPLIED.test(groupKindOf({ apiVersion, kind: 'Any' })))
    .map((apiVersion) =>
      reader.kind(apiVersion, 'Any').then(
        () => [],
        (error: unknown) =>
          error instanceof Unavailable && error.reason === 'server-error' ? [{ apiVersion, error }] : [],
      ),
    );
  return (await Promise.all(asked)).flat();
}

/** The objects of one kind, a page at a time. The next page is on its way while one is worked on. */
export async function* pagesOf(
  resource: Resource,
  namespace: string | undefined,
  { target, selector }: Selection,
  { reader }: World,
): AsyncIterable<readonly KubeObject[]> {
  const name = target?.split('/')[1];
  if (name !== undefined) {
    const live = await reader.get(resource, namespace, name);
    const where = resource.namespaced ? ` in the namespace ${namespace}` : '';
    if (!live) {
      throw new InputError(`${resource.kind} ${name} does not exist${where}. Check the name, -n and --context.`);
    }
    yield [live];
    return;
  }
  const pages = reader.pages(resource, { namespace, selector })[Symbol.asyncIterator]();
  try {
    for (let page = await pages.next(); !page.done;) {
      const next = pages.next();
      next.catch(() => undefined);
      yield page.value;
      page = await next;
    }
  } catch (error) {
    // Discovery lists kinds that can only be created, too.
    if (!(error instanceof HttpFailure && error.status === 405)) throw error;
  }
}
