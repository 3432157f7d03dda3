import { type Feature, supports } from '../../../server/src/engine/features';
import { field, isObject } from '../../../server/src/engine/json';
import type { ServerVersion } from '../../../server/src/engine/kind';
import { DEFAULTS } from '../../../server/src/engine/store/default-values';
import { RULES } from '../../../server/src/engine/store/validation/built-in';
import { IMMUTABLE } from '../../../server/src/engine/store/validation/immutable-fields';

/** Every entry of the tables that has yet to make a difference to an answer that the server confirmed. */
const unconfirmed = new Map<{ until?: Feature; feature?: Feature }, string>();
let used: object[] = [];

/** The names of those entries that this server has. */
export function unconfirmedOn(server: ServerVersion): string[] {
  return [...unconfirmed]
    .filter(([{ until, feature }]) => !(until && supports(server, until)) && (!feature || supports(server, feature)))
    .map(([, name]) => name);
}

/** Runs a prediction. Call `confirm` if the server agrees with it. */
export function watched<T>(predict: () => T): { result: T; confirm: () => object[] } {
  const entries: object[] = (used = []);
  const confirm = () => {
    for (const entry of entries) unconfirmed.delete(entry);
    return entries;
  };
  return { result: predict(), confirm };
}

/** Replaces each entry of a table with one that tells when it is used. Types may share an entry. */
function watch<T extends object>(table: string, rows: [string, T[]][], spy: (entry: T, use: () => void) => T): void {
  for (const [type, entries] of rows) {
    if (seen.has(entries)) continue;
    seen.add(entries);
    entries.forEach((entry, index) => {
      if (!unconfirmed.has(entry)) unconfirmed.set(entry, `${table} ${index} of ${type}`);
      entries[index] = spy(entry, () => used.push(entry));
    });
  }
}
const seen = new Set<object>();

const lacks = (struct: any, values: any): boolean =>
  struct === undefined ||
  (isObject(values) && Object.keys(values).some((key) => lacks(field(struct, key), values[key])));

watch('default', Object.entries(DEFAULTS), (entry, use) => ({
  ...entry,
  values(struct) {
    const values = typeof entry.values === 'function' ? entry.values(struct) : entry.values;
    if (lacks(struct, values)) use();
    return values;
  },
}));

watch('rule', [...RULES], (rule, use) => (struct, occasion) => {
  const problems = rule(struct, occasion);
  if (problems.length) use();
  return problems;
});

// The detail is read only to word a problem.
watch('immutable field', Object.entries(IMMUTABLE), (entry, use) => ({
  ...entry,
  get detail() {
    use();
    return entry.detail;
  },
}));
