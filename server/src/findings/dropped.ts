import { type Child, childrenOf } from '../engine/children';
import type { FieldSet } from '../engine/field-set';
import { equal, isEmpty, withValue } from '../engine/json';
import { entriesOf } from '../engine/managed-fields';
import { type Path, pointerOf, valueAt } from '../engine/path';
import { decode } from '../engine/store/decode';
import type { Assessment } from './assessment';
import { relationOf } from './managers';
import type { Part } from './parts';

/**
 * How we know that the applier once set a live field that the manifest lacks. `applied` is its own record or Apply
 * set; `inherited` is only a set that it wrote by an Update, or that an earlier identity has.
 */
export type Evidence = 'applied' | 'inherited';

/** Defaults are looked for one by one only in small groups: each look decodes the whole object. */
const FEW_LEAVES = 8;

export function dropped(assessment: Assessment, live: Part): Evidence | undefined {
  if (assessment.sets(live.path)) return undefined;
  const alias = assessment.alias(live.path);
  const spellings = alias ? [live.path, alias] : [live.path];
  if (spellings.some((path) => isInApplySet(assessment, path)) || isInRecord(assessment, spellings)) return 'applied';
  if (assessment.owners(live, 'self', 'earlier').length === 0) return undefined;
  const leaves = live.leaves().filter((leaf) => !isKnownDefault(assessment, leaf));
  if (leaves.length === 0) return undefined;
  return leaves.length <= FEW_LEAVES && comesBack(assessment, live) ? undefined : 'inherited';
}

/** True if `dropped` finds nothing anywhere, as after most server-side applies: the manifest sets all that it owns. */
export function dropsNothing(assessment: Assessment): boolean {
  const sent = assessment.applier.serverSide && !assessment.part('record') && assessment.part('sent');
  if (!sent) return false;
  return entriesOf(assessment.live)
    .filter((entry) => ['self', 'earlier'].includes(relationOf(entry, assessment.applier)))
    .every(({ fields }) => setsAll(sent, fields));
}

function setsAll({ schema, value }: Pick<Child, 'schema' | 'value'>, fields: FieldSet): boolean {
  if (value === null || fields.children.size === 0) return value !== null;
  const children = childrenOf(schema, value);
  for (const [element, below] of fields.children) {
    const child = children.get(element);
    if (!child || child.repeated || !setsAll(child, below)) return false;
  }
  return true;
}

// A zero value that is not stored, such as `clusterIP: ""`, set nothing.
function isInRecord(assessment: Assessment, spellings: Path[]): boolean {
  const written = spellings.some((path) => (assessment.part('record', path)?.value ?? null) !== null);
  return written && spellings.some((path) => assessment.part('recordWithDefaults', path));
}

function isInApplySet(assessment: Assessment, path: Path): boolean {
  return entriesOf(assessment.live).some(
    (entry) =>
      entry.operation === 'Apply' && relationOf(entry, assessment.applier) === 'self' && !entry.fields.at(path).isEmpty,
  );
}

function isKnownDefault(assessment: Assessment, { path, value }: Part): boolean {
  if (equal(assessment.part('wanted', path)?.value, value)) return true;
  return equal(assessment.part('recordWithDefaults', path)?.value, value);
}

/** Whether the server fills in this very value when it is taken out of the live object. */
function comesBack({ live, kind }: Assessment, { path, value, schema }: Part): boolean {
  // The keys of a plain map, such as a ConfigMap's data, have no defaults.
  if (!live || (schema.type === 'string' && path.length === 2 && path[0] !== 'f:spec')) return false;
  const pointer = pointerOf(live, path);
  const refilled = pointer && valueAt(decode(kind, withValue(live, pointer, undefined)).object, path);
  return equal(refilled, value) || (isEmpty(value) && refilled !== undefined);
}
