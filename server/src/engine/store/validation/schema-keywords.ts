// What the keywords of an OpenAPI schema ask of a custom resource.
import { supports } from '../../features';
import { isObject, type Json, type JsonObject, listAt, objectAt } from '../../json';
import type { ServerVersion } from '../../kind';
import { Schema } from '../../schema';
import type { Problem } from '../../write';
import { Place } from '../place';
import { hasType, wrongType } from '../scalars';
import { isUnchanged, pastsBelow } from './correlation';
import { compiledPattern } from './pattern';
import { doubled, enumProblems } from './rule';
import { schemaFormat } from './schema-formats';

/** `old` is the same place in the live object. A value that the write does not change passes. */
export function schemaProblems(place: Place, old: Place | undefined, server: ServerVersion): Problem[] {
  const mistyped = typeProblem(place);
  const problems = mistyped
    ? [mistyped]
    : place.value === null
      ? nullProblems(place)
      : valueProblems(place, old, server);
  return problems.length && isUnchanged(place, old) ? [] : problems;
}

function valueProblems(place: Place, old: Place | undefined, server: ServerVersion): Problem[] {
  const { node } = place.schema;
  const problems = node.enum ? enumProblems(place) : [];
  for (const detail of limitsBroken(place, server)) problems.push(place.problem('invalid-value', detail));
  if (node.required) problems.push(...missingFields(place, listAt(node, 'required')));
  for (const problem of combinationProblems(place, server)) problems.push(problem);
  if (typeof place.value !== 'object') return problems;
  const pastOf = pastsBelow(old);
  for (const child of place.children) {
    if (isMetadata(child) || child.schema === Schema.FREE) continue;
    for (const problem of schemaProblems(child, pastOf(child), server)) problems.push(problem);
  }
  return problems;
}

/** A null that the schema allows must still be in its enum. */
function nullProblems(place: Place): Problem[] {
  return place.schema.node.enum ? enumProblems(place) : [];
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

function limitsBroken({ schema: { node }, value }: Place, server: ServerVersion): string[] {
  if (Array.isArray(value)) return sizesBroken(node.minItems, node.maxItems, value.length, 'item');
  if (isObject(value)) return sizesBroken(node.minProperties, node.maxProperties, Object.keys(value).length, 'key');
  if (typeof value === 'number' || typeof value === 'bigint') {
    return [...(supports(server, 'numberFormats') ? numberFormatBroken(node, value) : []), ...rangeBroken(node, value)];
  }
  if (typeof value !== 'string') return [];
  const isSized = node.minLength !== undefined || node.maxLength !== undefined;
  const broken = isSized ? sizesBroken(node.minLength, node.maxLength, [...value].length, 'character') : [];
  const { pattern } = node;
  if (typeof pattern === 'string' && compiledPattern(pattern)?.test(value) === false) {
    broken.push(`must match ${pattern}`);
  }
  const format = typeof node.format === 'string' ? schemaFormat(node.format, server) : undefined;
  if (format && !format.test(value)) broken.push(`must be ${format.wanted}`);
  return broken;
}

function sizesBroken(least: Json | undefined, most: Json | undefined, size: number, unit: string): string[] {
  const units = (count: number): string => `${count} ${unit}${count === 1 ? '' : 's'}`;
  if (typeof least === 'number' && size < least) return [`must have at least ${units(least)}`];
  return typeof most === 'number' && size > most ? [`must have at most ${units(most)}`] : [];
}

/** `int64` and `double` need no check, since JSON that Go can read holds nothing larger. */
function numberFormatBroken({ type, format }: JsonObject, value: number | bigint): string[] {
  const number = Number(value);
  if (type === 'integer' && format === 'int32' && number !== (number | 0)) return ['must fit a 32-bit integer'];
  const overflows = type === 'number' && format === 'float' && !Number.isFinite(Math.fround(number));
  return overflows ? ['must fit a 32-bit floating-point number'] : [];
}

function rangeBroken(node: JsonObject, value: number | bigint): string[] {
  const isWhole = hasType(value, 'integer');
  // For a whole number, the server first cuts the fractions off the limits.
  const [least, most, factor] = [node.minimum, node.maximum, node.multipleOf].map((limit) =>
    typeof limit === 'number' ? (isWhole ? Math.trunc(limit) : limit) : undefined,
  );
  if (least !== undefined && (node.exclusiveMinimum ? value <= least : value < least)) {
    return [`must be ${node.exclusiveMinimum ? 'more than' : 'at least'} ${least}`];
  }
  if (most !== undefined && (node.exclusiveMaximum ? value >= most : value > most)) {
    return [`must be ${node.exclusiveMaximum ? 'less than' : 'at most'} ${most}`];
  }
  if (factor === undefined) return [];
  if (factor <= 0) return ['cannot be a whole number: the server cannot hold one against a multipleOf below 1'];
  // It forgives the rounding of fractions, so 0.3 is a multiple of 0.1.
  const times = Number(value) / factor;
  const isOff = isWhole ? BigInt(value) % BigInt(factor) : Math.abs(times - Math.round(times)) > Math.abs(times) * 2e-9;
  return isOff ? [`must be a multiple of ${factor}`] : [];
}

function missingFields(place: Place, names: Json[]): Problem[] {
  if (!isObject(place.value)) return [];
  return names
    .filter((name) => typeof name === 'string')
    .map((name) => place.child(name))
    .filter((child) => child.value === undefined)
    .map((child) => child.problem('required', 'is required'));
}

/** The same value in the same place, held against another schema. */
export function underSchema({ value, parent, step }: Place, node: Json): Place {
  return new Place(new Schema(objectAt(node) ?? {}, {}, false), value, parent, step);
}

/** `allOf`, `anyOf`, `oneOf` and `not`. Nothing inside their branches is ratcheted. */
function combinationProblems(place: Place, server: ServerVersion): Problem[] {
  const { allOf, anyOf, oneOf, not } = place.schema.node;
  if (!allOf && !anyOf && !oneOf && !not) return [];
  const against = (branch: Json): Problem[] => schemaProblems(underSchema(place, branch), undefined, server);
  // A branch does not know the keys of lists, so its paths are good only down to the first list.
  const problems = listAt(allOf)
    .flatMap(against)
    .map((problem) => ({ ...problem, path: keyedPath(place, problem) }));
  if (not && !against(not).length) {
    const [first, ...others] = requiredBy([not]).map((name) => place.child(name));
    if (first && others.length) problems.push(...doubled([first, ...others]));
    else problems.push((first ?? place).problem('invalid-value', 'is ruled out by its schema'));
  }
  for (const branches of [listAt(anyOf), listAt(oneOf)].filter(({ length }) => length)) {
    const complaints = branches.map(against);
    const met = branches.filter((_, i) => !complaints[i]?.length);
    if (!met.length) problems.push(noChoice(place, complaints));
    else if (branches === oneOf && met.length > 1) {
      const rivals = doubled(requiredBy(met).map((name) => place.child(name)));
      problems.push(
        rivals[0] ?? place.problem('invalid-value', 'fits several forms in its schema, and may fit only one'),
      );
    }
  }
  return problems;
}

function keyedPath(place: Place, { path }: Problem): Problem['path'] {
  const stepOf = (element: string): string | number =>
    element[0] === 'i' ? Number(element.slice(2)) : element.slice(2);
  return path.slice(place.path.length).reduce((here, element) => here.child(stepOf(element)), place).path;
}

function requiredBy(branches: Json[]): string[] {
  return [...new Set(branches.flatMap((branch) => listAt(branch, 'required')))].filter(
    (name) => typeof name === 'string',
  );
}

function noChoice(place: Place, complaints: Problem[][]): Problem {
  const depth = place.path.length;
  const nameIn = ({ path }: Problem): string =>
    path
      .slice(depth)
      .map((element) => element.slice(2))
      .join('.');
  if (complaints.flat().every(({ cause }) => cause === 'required')) {
    return place.problem('required', `needs ${complaints.map((each) => each.map(nameIn).join(' and ')).join(', or ')}`);
  }
  const reasons = complaints
    .flatMap((each) => each.slice(0, 1))
    .map((each) => `${nameIn(each) || 'it'} ${each.detail}`);
  return place.problem('invalid-value', `fits no form in its schema: ${[...new Set(reasons)].join(', or ')}`);
}

/** Of the object itself or of an embedded resource. The published schema shows Kubernetes' own type there. */
export function isMetadata({ step, schema }: Place): boolean {
  return step === 'metadata' && schema.typeName !== undefined;
}
