import { cannotRead, type Unverified } from '../engine/admission/unverified';

const NOUNS: Partial<Record<Unverified['type'], string>> = {
  webhook: 'the webhook ',
  policy: 'the policy ',
  rule: 'the rule ',
  hook: 'the hook ',
  version: 'Kubernetes ',
};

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
      const key = (entry.type === 'admission' && entry.reason) || entry.message;
      const group = groups.get(key) ?? { first: entry, names: new Set(), objects: new Set() };
      group.names.add(entry.name);
      group.objects.add(object);
      groups.set(key, group);
    }
  }
  return [...groups.values()].map(({ first: { type, reason, message }, names, objects }) => ({
    message: type === 'admission' && reason ? cannotRead(anyOf([...names]), reason) : message,
    objects: [...objects],
  }));
}

/** The causes of one object in a few words, for a lens. */
export function briefly(unverified: readonly Unverified[]): string {
  const [first = '', ...others] = new Set(unverified.map(({ type, name }) => `${NOUNS[type] ?? ''}${name}`));
  return others.length > 1 ? `${first} and ${others.length} more` : [first, ...others].join(' and ');
}

function anyOf(names: string[]): string {
  return [names.slice(0, -1).join(', '), ...names.slice(-1)].filter(Boolean).join(' or ');
}
