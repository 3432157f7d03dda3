import { type JsonObject, objectAt, withoutKeys, withValue } from '../json';
import { entriesOf } from '../managed-fields';
import { groupKindOf, identityKey, identityOf, type KubeObject, label } from '../object';
import { fieldPath } from '../path';
import { says } from '../says';
import { lastAppliedOf } from '../writes/last-applied';
import { newAllocations } from './allocations';

/** A list as admission will find it once the input is applied. `written` are the input's objects, with defaults. */
export function withWritten(listed: readonly KubeObject[], written: readonly KubeObject[]): KubeObject[] {
  const keyOf = (object: KubeObject): string => identityKey(identityOf(object));
  const others = new Map(listed.map((object) => [keyOf(object), object]));
  const pairs = written.map((manifest) => ({ manifest, live: others.get(keyOf(manifest)) }));
  for (const { manifest } of pairs) others.delete(keyOf(manifest));
  // A Service that has a node port goes before one that asks for it.
  const asks = ({ manifest, live }: (typeof pairs)[number]): number => newAllocations(manifest, live).length;
  const ordered = pairs.sort((a, b) => Math.sign(asks(a)) - Math.sign(asks(b)));
  return [...others.values(), ...ordered.map(({ manifest, live }) => asApplied(manifest, live))];
}

/** Whether the cluster lacks one of the input's objects, or has it otherwise. */
export function bringsNews(listed: readonly KubeObject[], written: readonly KubeObject[]): boolean {
  const stored = new Map(listed.map((object) => [identityKey(identityOf(object)), object]));
  return written.some((object) => {
    const live = stored.get(identityKey(identityOf(object)));
    return !live || !says(live, withoutKeys(object, ['metadata', 'status']));
  });
}

/** What admission reads of an object, once its manifest is applied. */
export function asApplied(manifest: KubeObject, live: KubeObject | undefined): KubeObject {
  const metadata = { ...objectAt(live, 'metadata'), ...objectAt(manifest, 'metadata') };
  const own = manifest.kind === 'Namespace' && { 'kubernetes.io/metadata.name': identityOf(manifest).name };
  const labels = { ...labelsOfOthers(manifest, live), ...objectAt(manifest, 'metadata', 'labels'), ...own };
  const object = { ...manifest, metadata: { ...metadata, labels } };
  if (groupKindOf(identityOf(manifest)) !== 'ResourceQuota') return object;
  // Its controller copies the limits into the status. What it has not counted so far is at least nothing.
  const hard = objectAt(manifest, 'spec', 'hard') ?? {};
  const nothing = Object.fromEntries(Object.keys(hard).map((name) => [name, '0']));
  return withValue(object, ['status'], { hard, used: { ...nothing, ...objectAt(live, 'status', 'used') } });
}

/** The live labels that an apply leaves alone. Whoever applies is known by the labels that it has written before. */
function labelsOfOthers(manifest: KubeObject, live: KubeObject | undefined): JsonObject {
  const pathOf = (key: string): readonly string[] => fieldPath('metadata', 'labels', key);
  const written = Object.keys(objectAt(manifest, 'metadata', 'labels') ?? {});
  const own = entriesOf(live).filter(
    ({ operation, fields }) => operation === 'Apply' && written.some((key) => fields.has(pathOf(key))),
  );
  const isDropped = (key: string): boolean =>
    label(lastAppliedOf(live), key) !== undefined || own.some(({ fields }) => fields.has(pathOf(key)));
  return Object.fromEntries(
    Object.entries(objectAt(live, 'metadata', 'labels') ?? {}).filter(([key]) => !isDropped(key)),
  );
}
