import { cannotRead, type Unverified } from '../engine/admission/unverified';

/** One reason why some objects are not fully verified. */
export interface Cause<T> {
  /** Whole sentences. */
  message: string;
  objects: T[];
}

/** Each cause once. All that could not be read for one reason makes one sentence, since one grant mends it. */
export function causesOf<T extends { unverified: readonly Unverified[] }>(objects: readonly T[]): Cause<T>[] {
  const groups = new Map<string, { first: Unverified; names: Set<string>; objects: Set<T> }>();
  for (const object of objects) {
    for (const entry of object.unverified) {
      const key = entry.reason ?? entry.message;
      const group = groups.get(key) ?? { first: entry, names: new Set(), objects: new Set() };
      group.names.add(entry.name);
      group.objects.add(object);
      groups.set(key, group);
    }
  }
  return [...groups.values()].map(({ first: { reason, message }, names, objects }) => ({
    message: reason ? cannotRead(anyOf([...names]), reason) : message,
    objects: [...objects],
  }));
}

function anyOf(names: string[]): string {
  return [names.slice(0, -1).join(', '), ...names.slice(-1)].filter(Boolean).join(' or ');
}
