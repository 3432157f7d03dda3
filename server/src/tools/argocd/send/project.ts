import { at, type Json, listAt, stringAt } from '../../../engine/json';
import { groupKindOf, groupOf, identityOf, type KubeObject } from '../../../engine/object';
import { fieldPath } from '../../../engine/path';
import type { Problem } from '../../../engine/write';
import { matchesGlob } from './glob';

/**
 * Why an AppProject does not let its Applications sync an object, which has a namespace if its kind has one. Argo CD's
 * name for the cluster is not known, so a destination for any cluster counts as permitting.
 */
export function projectObjection(project: KubeObject, object: KubeObject): Problem | undefined {
  const identity = identityOf(object);
  const { apiVersion, kind, namespace, name } = identity;
  const refused = `is not permitted in the AppProject ${identityOf(project).name}`;
  const isListed = (key: string): boolean =>
    listAt(project, 'spec', key).some(
      (entry) =>
        matchesGlob(stringAt(entry, 'group') ?? '', groupOf(apiVersion)) &&
        matchesGlob(stringAt(entry, 'kind') ?? '', kind) &&
        matchesGlob(stringAt(entry, 'name') || '*', name),
    );
  const scope = namespace ? 'namespace' : 'cluster';
  const [allowed, denied] = [`${scope}ResourceWhitelist`, `${scope}ResourceBlacklist`];
  const allowsAll = namespace !== undefined && !at(project, 'spec', allowed);
  if (isListed(denied) || !(allowsAll || isListed(allowed))) {
    const advice = isListed(denied) ? `from its ${denied}` : `to its ${allowed}`;
    const detail = `${refused}. ${isListed(denied) ? 'Remove' : 'Add'} ${groupKindOf(identity)} ${advice}`;
    return { cause: 'tool', path: fieldPath('kind'), detail };
  }
  if (!namespace || permitsNamespace(listAt(project, 'spec', 'destinations'), namespace)) return undefined;
  return {
    cause: 'tool',
    path: fieldPath('metadata', 'namespace'),
    detail: `${refused}. Allow it in its destinations`,
  };
}

/** A pattern with `!` in front allows all other namespaces, and denies its own whatever else allows them. */
function permitsNamespace(destinations: Json[], namespace: string): boolean {
  const answers = destinations.map((destination) => {
    const pattern = stringAt(destination, 'namespace') ?? '';
    if (!pattern.startsWith('!')) return matchesGlob(pattern, namespace) ? 'allows' : undefined;
    if (!matchesGlob(pattern.slice(1), namespace)) return 'allows';
    return stringAt(destination, 'server') === '*' ? 'denies' : undefined;
  });
  return answers.includes('allows') && !answers.includes('denies');
}
