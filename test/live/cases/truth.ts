import { isDeepStrictEqual } from 'node:util';

/* What an apply really did. None of the engine's code is used here, so its faults cannot cancel out. */

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const EARLIER = ['kubectl-client-side-apply', 'kubectl-create', 'kubectl-last-applied', 'before-first-apply'];

/** An object's values: no status and no bookkeeping. */
export function valuesOf({ status, metadata, ...rest }: any): any {
  const { managedFields, resourceVersion, generation, uid, creationTimestamp, annotations = {}, ...kept } = metadata;
  const { [LAST_APPLIED]: record, ...others } = annotations;
  return { ...rest, metadata: { ...kept, annotations: others } };
}

export function withMaskedData(object: any): any {
  if (object.kind !== 'Secret') return object;
  return { ...object, data: Object.fromEntries(Object.keys(object.data).map((key) => [key, '***'])) };
}

interface Owned {
  owner: string;
  manager: string;
  subresource?: string;
  segments: string[];
}

function ownedIn(object: any): Owned[] {
  const leaves = (fields: any, segments: string[]): string[][] => {
    const keys = Object.keys(fields).filter((key) => key !== '.');
    return keys.length === 0 ? [segments] : keys.flatMap((key) => leaves(fields[key], [...segments, key]));
  };
  return (object?.metadata.managedFields ?? []).flatMap(({ manager, operation, subresource, fieldsV1 }: any) =>
    leaves(fieldsV1, []).map((segments) => ({
      owner: `${manager} ${operation} ${subresource}`,
      manager,
      subresource,
      segments,
    })),
  );
}

export function ownersOf(object: any): string[] {
  return ownedIn(object)
    .map(({ owner, segments }) => `${owner} ${segments.join(' ')}`)
    .sort();
}

function valueAt(object: any, segments: string[]): unknown {
  return segments.reduce((value, segment) => {
    if (segment[0] === 'f') return value?.[segment.slice(2)];
    const wanted = JSON.parse(segment.slice(2));
    const fits = (item: any) =>
      segment[0] === 'v' ? item === wanted : Object.keys(wanted).every((key) => item[key] === wanted[key]);
    return value?.find(fits);
  }, object);
}

/** The owned values that the apply changed or deleted. `theirs` is false for the applier and its earlier identities. */
export function overwritten(before: any, after: any, applier: string): (Owned & { theirs: boolean })[] {
  // Whoever applied `{}` owns the map itself, and loses nothing when its keys change.
  const kept = new Set(ownersOf(after));
  const isKeptMap = ({ owner, segments }: Owned) =>
    typeof valueAt(before, segments) === 'object' && kept.has(`${owner} ${segments.join(' ')}`);
  // Nor does one who owns only a list whose items all belong to others.
  const all = ownedIn(before);
  const isParent = ({ segments }: Owned) =>
    all.some((other) => other.segments.join('\n').startsWith(`${segments.join('\n')}\n`));
  return all
    .filter((owned) => !isKeptMap(owned) && !isParent(owned))
    .filter(({ segments }) => !segments.includes(`f:${LAST_APPLIED}`) && valueAt(before, segments) !== undefined)
    .filter(({ segments }) => !isDeepStrictEqual(valueAt(before, segments), valueAt(after, segments)))
    .map((owned) => ({
      ...owned,
      theirs: Boolean(owned.subresource) || ![applier, ...EARLIER].includes(owned.manager),
    }));
}

/** `manager path` for each conflict in kubectl's or Helm's message. */
export function conflictsIn(stderr: string): string[] {
  const found: string[] = [];
  let manager: string | undefined;
  for (const line of stderr.split('Please review the fields')[0]!.split('\n')) {
    const heading = /conflicts? with "([^"]*)".*?:(?: (\..*))?$/.exec(line);
    manager = heading?.[1] ?? manager;
    const path = heading ? heading[2] : /^- (\..*)/.exec(line)?.[1];
    if (manager && path) found.push(`${manager} ${path}`);
  }
  return [...new Set(found)].sort();
}
