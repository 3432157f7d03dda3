import { at, equal, isObject, type Json, type Pointer, stringAt } from '../engine/json';
import { says } from '../engine/says';
import type { Assessment } from './assessment';
import type { Part } from './parts';
import { lacksListType, listed, showItem, showValue } from './wording';

/** What is lost when a list, a map or a block of text is replaced whole, as a sentence. `heading` opens a list. */
export function describeLoss(before: Json | undefined, after: Json | undefined, heading: string): string | undefined {
  const lost = lostParts(before, after);
  const edits = typeof before === 'object' ? editsWithin(before, after, []) : undefined;
  if (edits?.length && edits.length <= 2) return `The only difference: ${listed(edits)}.`;
  return lost.length > 0 ? `${heading}: ${listed(lost)}.` : undefined;
}

/** Whether "from A to B" would be too long or too cut to read. */
export function isBulky(value: Json | undefined): boolean {
  return (typeof value === 'object' && value !== null) || (typeof value === 'string' && value.includes('\n'));
}

function lostParts(before: Json | undefined, after: Json | undefined): string[] {
  if (Array.isArray(before)) {
    const kept = Array.isArray(after) ? after : [];
    const gone = before.filter((item, i) => !equal(kept[i], item) && !kept.some((other) => says(other, item)));
    return gone.map(showItem);
  }
  if (isObject(before)) {
    const gone = Object.entries(before).filter(([key, value]) => !equal(at(after, key), value));
    return gone.map(([key, value]) => `${key}: ${showValue(value)}`);
  }
  if (typeof before !== 'string' || !before.includes('\n')) return [];
  const kept = new Set(typeof after === 'string' ? after.split('\n') : []);
  const gone = before.split('\n').filter((line) => line.trim() && !kept.has(line));
  return gone.map((line) => `the line ${showValue(line.trim())}`);
}

/** The scalars that are changed or added between two values of one shape. Undefined if anything else differs. */
function editsWithin(before: Json | undefined, after: Json | undefined, where: Pointer): string[] | undefined {
  if (equal(before, after)) return [];
  const all = (parts: (string[] | undefined)[]): string[] | undefined =>
    parts.includes(undefined) ? undefined : parts.flatMap((part) => part ?? []);
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length && sameItems(before, after)) {
    return all(before.map((item, i) => editsWithin(item, after[i], [...where, stringAt(item, 'name') ?? i])));
  }
  if (isObject(before) && isObject(after)) {
    const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
    return all(keys.map((key) => editsWithin(at(before, key), at(after, key), [...where, key])));
  }
  if (isBulky(before) || isBulky(after) || after === undefined) return undefined;
  const name = where.map((step, i) => (typeof step === 'number' ? `[${step}]` : i > 0 ? `.${step}` : step)).join('');
  return [`${name} goes from ${showValue(before)} to ${showValue(after)}`];
}

function sameItems(before: Json[], after: Json[]): boolean {
  return before.every((item, i) => isObject(item) && stringAt(item, 'name') === stringAt(after[i], 'name'));
}

/** Why this apply treats a list or map as one value, as a sentence. Undefined if it does not. */
export function whyWhole({ applier, kind }: Assessment, { schema, value, repeated }: Part): string | undefined {
  if (repeated) return 'The live list has this key more than once, and the copies count as one value.';
  const atomic = schema.shapeOf(value) === 'leaf';
  if (isObject(value)) return atomic ? 'The map is owned as one value.' : undefined;
  if (!Array.isArray(value)) return undefined;
  if (!applier.serverSide && !kind.builtIn) return "A client-side apply replaces a custom resource's lists whole.";
  if (!atomic) return undefined;
  const cause = lacksListType(schema, kind.builtIn) ? ', because its CRD declares no list type' : '';
  return `The list is owned and replaced whole${cause}.`;
}
