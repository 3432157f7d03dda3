import { equal, isObject, type Json, listAt, stringAt } from '../../json';
import type { Problem } from '../../write';
import type { Place } from '../place';
import { hasType, wrongType } from '../scalars';
import { enumProblems } from './built-in';
import { failsPattern } from './pattern';
import { doubled } from './rule';

const UNCHANGING = /^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$/;

/**
 * Holds a custom resource against its OpenAPI schema. `old` is the same place in the live object.
 * A server that `ratchets` lets a value pass that the write does not change.
 */
export function customProblems(place: Place, old: Json | undefined, ratchets: boolean): Problem[] {
  if (ratchets && equal(place.value, old)) return [];
  const mistyped = typeProblem(place);
  if (mistyped) return [mistyped];
  if (place.value === null) return [];
  const oldChild = oldChildren(place, old);
  const children = place.children.filter((child) => child.step !== 'metadata' || !child.schema.typeName);
  return [
    ...(place.schema.node.enum ? enumProblems(place) : []),
    ...limitsBroken(place).map((detail) => place.problem('invalid-value', detail)),
    ...missingFields(place),
    ...choicesBroken(place),
    ...repeatedItems(place),
    ...changesRefused(place, old),
    ...children.flatMap((child) => customProblems(child, oldChild(child), ratchets)),
  ];
}

function typeProblem(place: Place): Problem | undefined {
  const { schema, value } = place;
  const type = schema.extension('int-or-string') ? 'int-or-string' : schema.type;
  if (hasType(value, type) || (value === null && schema.node.nullable)) return undefined;
  const wasEmptied = value === null && (type === 'object' || type === 'array') && typeof place.step === 'string';
  return wasEmptied
    ? place.problem('null-left', 'would be null, which its schema does not allow')
    : wrongType(place, type ?? '');
}

/** The server pairs map values by key and the items of a keyed list by theirs. Other items have no past. */
function oldChildren({ schema }: Place, old: Json | undefined): (child: Place) => Json | undefined {
  if (isObject(old)) return ({ step }) => (Object.hasOwn(old, step) ? old[step] : undefined);
  if (!Array.isArray(old) || !schema.keys.length) return () => undefined;
  const byKey = new Map(old.map((item) => [schema.elementOf(item), item]));
  return (child) => byKey.get(schema.elementOf(child.value ?? null));
}

function limitsBroken({ schema: { node }, value }: Place): string[] {
  const broken: string[] = [];
  const checkSize = (size: number, keyword: string, unit: string): void => {
    const [least, most] = [node[`min${keyword}`], node[`max${keyword}`]];
    if (typeof least === 'number' && size < least) {
      broken.push(`must have at least ${least} ${unit}${least === 1 ? '' : 's'}`);
    }
    if (typeof most === 'number' && size > most) {
      broken.push(`must have at most ${most} ${unit}${most === 1 ? '' : 's'}`);
    }
  };
  if (Array.isArray(value)) checkSize(value.length, 'Items', 'item');
  else if (isObject(value)) checkSize(Object.keys(value).length, 'Properties', 'key');
  else if (typeof value === 'string') {
    if (node.minLength !== undefined || node.maxLength !== undefined) {
      checkSize([...value].length, 'Length', 'character');
    }
    if (typeof node.pattern === 'string' && failsPattern(node.pattern, value)) {
      broken.push(`must match ${node.pattern}`);
    }
  } else if (typeof value === 'number' || typeof value === 'bigint') {
    const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = node;
    if (typeof minimum === 'number' && (exclusiveMinimum ? value <= minimum : value < minimum)) {
      broken.push(`must be ${exclusiveMinimum ? 'more than' : 'at least'} ${minimum}`);
    }
    if (typeof maximum === 'number' && (exclusiveMaximum ? value >= maximum : value > maximum)) {
      broken.push(`must be ${exclusiveMaximum ? 'less than' : 'at most'} ${maximum}`);
    }
    if (Number.isSafeInteger(multipleOf) && Number.isSafeInteger(value) && Number(value) % Number(multipleOf)) {
      broken.push(`must be a multiple of ${Number(multipleOf)}`);
    }
  }
  return broken;
}

function missingFields(place: Place): Problem[] {
  if (!isObject(place.value)) return [];
  const ofResource = place.schema.extension('embedded-resource') ? ['apiVersion', 'kind'] : [];
  return [...new Set([...listAt(place.schema.node, 'required'), ...ofResource])]
    .filter((name) => typeof name === 'string')
    .map((name) => place.child(name))
    .filter((child) => child.value === undefined)
    .map((child) => child.problem('required', 'is required'));
}

/** `oneOf` and `anyOf`, in their usual form: each branch only requires some fields. */
function choicesBroken(place: Place): Problem[] {
  return ['oneOf', 'anyOf'].flatMap((keyword) => {
    const branches = listAt(place.schema.node, keyword);
    const isPlain = (branch: Json): boolean => isObject(branch) && Object.keys(branch).join() === 'required';
    if (!isObject(place.value) || !branches.length || !branches.every(isPlain)) return [];
    const choices = branches.map((branch) => listAt(branch, 'required').filter((name) => typeof name === 'string'));
    const made = choices.filter((names) => names.every((name) => place.child(name).value !== undefined));
    if (!made.length) {
      return [place.problem('required', `needs ${choices.map((names) => names.join(' and ')).join(', or ')}`)];
    }
    return keyword === 'oneOf' && made.length > 1
      ? doubled([...new Set(made.flat())].map((name) => place.child(name)))
      : [];
  });
}

function repeatedItems(list: Place): Problem[] {
  const type = list.schema.extension('list-type');
  if (type !== 'map' && type !== 'set') return [];
  const seen = new Set<string>();
  return list.children.flatMap((item) => {
    const element = list.schema.elementOf(item.value ?? null);
    if (seen.has(element)) return [item.problem('repeated-key', 'may occur only once in the list')];
    seen.add(element);
    return [];
  });
}

/** CEL cannot be evaluated here, but its commonest rule needs no evaluator. */
function changesRefused(place: Place, old: Json | undefined): Problem[] {
  const rule = listAt(place.schema.node, 'x-kubernetes-validations').find((one) =>
    UNCHANGING.test(stringAt(one, 'rule') ?? ''),
  );
  if (!rule || old === undefined || old === null || sameForCel(place, old)) return [];
  return [place.problem('immutable', 'cannot be changed, by a rule of its CRD')];
}

/** To CEL, sets and keyed lists have no order. */
function sameForCel(place: Place, old: Json | undefined): boolean {
  const { schema, value, children } = place;
  if (equal(value, old)) return true;
  if (!children.length || typeof old !== 'object' || Object.keys(old ?? {}).length !== children.length) return false;
  if (!Array.isArray(old) || schema.keys.length) {
    const oldChild = oldChildren(place, old);
    return children.every((child) => sameForCel(child, oldChild(child)));
  }
  if (schema.extension('list-type') !== 'set') return children.every((child, index) => sameForCel(child, old[index]));
  const members = new Set(old.map((item) => schema.elementOf(item)));
  return children.every((child) => members.has(schema.elementOf(child.value ?? null)));
}
