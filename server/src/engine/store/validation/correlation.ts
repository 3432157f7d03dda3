// Which part of the live object a part of a custom resource takes the place of, and whether it changed.
import { equal, isObject } from '../../json';
import type { Place } from '../place';

/** The server pairs map values by key and the items of a keyed list by theirs. Other items have no past. */
export function pastsBelow(old: Place | undefined): (child: Place) => Place | undefined {
  if (old && isObject(old.value)) return ({ step }) => ifThere(old.child(String(step)));
  if (!old?.schema.keys.length) return () => undefined;
  const keyOf = (item: Place): string => old.schema.elementOf(item.value ?? null);
  const byKey = new Map(old.children.map((item) => [keyOf(item), item]));
  return (child) => byKey.get(keyOf(child));
}

function ifThere(place: Place): Place | undefined {
  return place.value === undefined ? undefined : place;
}

/**
 * Whether ratcheting takes a value for unchanged. A keyed list may be in another order. A field that the schema does
 * not declare always counts as changed, and so does a resource: its own fields are not in the CRD.
 */
export function isUnchanged(place: Place, old: Place | undefined): boolean {
  const { schema, value } = place;
  if (!old || !place.parent || schema.extension('embedded-resource')) return false;
  const isPaired = isObject(value) ? isObject(old.value) : Array.isArray(value) && schema.keys.length > 0;
  if (!isPaired) return equal(value, old.value);
  const { children } = place;
  if (!old.present || children.length !== old.children.length) return false;
  const pastOf = pastsBelow(old);
  const isDeclared = (child: Place): boolean =>
    typeof child.step === 'number' || schema.declares(child.step) || isObject(schema.node.additionalProperties);
  return children.every((child) => isDeclared(child) && isUnchanged(child, pastOf(child)));
}
