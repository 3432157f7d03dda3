import { at, equal, isObject, type Json, listAt, stringAt, withoutKeys } from '../../../json';
import { formatPath } from '../../../path';
import { Schema } from '../../../schema';
import type { Problem } from '../../../write';
import { Place } from '../../place';
import { expression, fieldsReadBy } from '../expressions';
import { among, matching } from '../formats';
import { compiledPattern } from '../pattern';
import {
  each,
  excludedBy,
  given,
  has,
  is,
  not,
  type Occasion,
  refused,
  required,
  selector,
  since,
  unique,
  valid,
  type ValidationRule,
  validKeys,
  when,
  within,
} from '../rule';
import { schemaProblems } from '../schema-keywords';
import { oneLine } from './extensions';

const X = 'x-kubernetes-';
const [OPEN, EMBEDDED, INT_OR_STRING] = [`${X}preserve-unknown-fields`, `${X}embedded-resource`, `${X}int-or-string`];
const [LIST_TYPE, LIST_KEYS, MAP_TYPE] = [`${X}list-type`, `${X}list-map-keys`, `${X}map-type`];
const CHOICES = 'allOf.* anyOf.* oneOf.* not';

const choicesOf = selector(CHOICES);
const partsOf = selector('properties.* items additionalProperties');
const isFalse = ({ value }: Place): boolean => value === false;
const isScalar = (node: Json | undefined): boolean => !['object', 'array'].includes(stringAt(node, 'type') ?? '');

/** What holds for every node of a schema. */
const ANY_NODE: ValidationRule[] = [
  valid('type', among('object', 'array', 'string', 'integer', 'number', 'boolean')),
  refused('id $ref $schema definitions dependencies patternProperties additionalItems', 'is not supported in a CRD'),
  refused('uniqueItems', `cannot be true: use ${LIST_TYPE}: set`),
  refused('items', 'must be one schema, not a list', ({ value }) => Array.isArray(value) && value.length > 0),
  when(
    has('properties'),
    refused('additionalProperties', 'cannot be set together with properties', ({ value }) => value !== true),
  ),
  refused(OPEN, 'must be true or absent', isFalse),
  refused('pattern', 'must be a regular expression that Go can read', ({ text }) => !compiledPattern(text)),
  valid(MAP_TYPE, among('atomic', 'granular')),
  when(not(is('type', 'object')), refused(MAP_TYPE, 'needs the type object')),
  valid(LIST_TYPE, among('atomic', 'set', 'map')),
  when(not(is('type', 'array')), refused(LIST_TYPE, 'needs the type array')),
  when(not(is(LIST_TYPE, 'map')), refused(LIST_KEYS, `needs ${LIST_TYPE}: map`)),
  when(is(LIST_TYPE, 'set', 'map'), refused('items.nullable', 'cannot be true in the items of a set or a keyed list')),
  when(
    is(LIST_TYPE, 'set'),
    refused('items', 'must be a scalar or atomic in a set', ({ value }) =>
      at(value, 'type') === 'object'
        ? at(value, MAP_TYPE) !== 'atomic'
        : (at(value, LIST_TYPE) ?? 'atomic') !== 'atomic',
    ),
  ),
  when(
    is(LIST_TYPE, 'map'),
    required(`${LIST_KEYS} items.type`),
    valid('items.type', among('object')),
    unique(`${LIST_KEYS}.*`),
    refused(
      `${LIST_KEYS}.*`,
      'must name a scalar of the items that is not nullable, and is required or has a default',
      ({ text }, list) => {
        const key = at(list.value, 'items', 'properties', text);
        const isSure = at(key, 'default') !== undefined || listAt(list.value, 'items', 'required').includes(text);
        return !key || !isScalar(key) || !isSure || at(key, 'nullable') === true;
      },
    ),
  ),
  within(
    `${X}validations.*`,
    valid('rule messageExpression', expression),
    valid('message', oneLine),
    since(
      'ratcheting',
      refused(
        'optionalOldSelf',
        'needs a rule that reads oldSelf',
        (_, rule) => !rule.at('rule').text.includes('oldSelf'),
      ),
    ),
    valid('fieldPath', matching(/^[.[]/, 'must be a path such as .name')),
    valid('reason', among('FieldValueInvalid', 'FieldValueForbidden', 'FieldValueRequired', 'FieldValueDuplicate')),
  ),
];

/** What an object needs that has a kind and metadata of its own. */
const RESOURCE: ValidationRule[] = [
  valid('type', among('object')),
  refused('additionalProperties', 'cannot be set in the schema of a whole object'),
  required('properties.apiVersion.type properties.kind.type properties.metadata.type'),
  valid('properties.apiVersion.type properties.kind.type', among('string')),
  valid('properties.metadata.type', among('object')),
];

/** What holds for the nodes that give a value its shape: those outside of `allOf`, `anyOf`, `oneOf` and `not`. */
const SHAPING_NODE: ValidationRule[] = [
  when(is(INT_OR_STRING, undefined), when(is(OPEN, undefined), required('type'))),
  when(is('type', 'array'), given('items')),
  excludedBy(INT_OR_STRING, [true], `${OPEN} ${EMBEDDED}`),
  when(
    is(EMBEDDED, true),
    required('type'),
    ...RESOURCE,
    when(is(OPEN, undefined), required('properties', `is required unless ${OPEN} is true`)),
  ),
  defaultProblems,
  each(`${X}validations.*.rule`, readsUndeclaredField),
];

const CHOICE_NODE: ValidationRule[] = [
  refused(
    `type title description default nullable ${OPEN} ${EMBEDDED} ${INT_OR_STRING} ${LIST_TYPE} ${LIST_KEYS} ${MAP_TYPE} ${X}validations properties.metadata`,
    'cannot be set within allOf, anyOf, oneOf or not',
  ),
  refused('additionalProperties', 'cannot be set within allOf, anyOf, oneOf or not', (place) => !isFalse(place)),
];

const ROOT: ValidationRule[] = [
  ...RESOURCE,
  refused('nullable', 'cannot be true at the root'),
  refused(
    CHOICES.replace(/\S+/g, '$&.properties.*'),
    'must be among the properties of the root too',
    ({ step }, root) => !root.at('properties').child(step).present,
  ),
  refused(
    'properties.metadata.*',
    'cannot be set: a schema may restrict only the name and generateName of metadata',
    ({ step }) => !['type', 'properties', 'externalDocs', 'example'].includes(String(step)),
  ),
  validKeys('properties.metadata.properties', among('name', 'generateName')),
  refused(
    'properties.apiVersion.default properties.kind.default properties.metadata.properties.*.default',
    'cannot be set here',
  ),
];

/** Why a version's schema is not one that the server can prune and merge by. */
export function structuralProblems(version: Place, occasion: Occasion): Problem[] {
  const problems: Problem[] = [];
  const apply = (rules: ValidationRule[], node: Place): void => {
    for (const rule of rules) for (const problem of rule(node, occasion)) problems.push(problem);
  };
  const visitChoice = (choice: Place): void => {
    if (!isObject(choice.value)) return;
    apply(ANY_NODE, choice);
    apply(CHOICE_NODE, choice);
    [...choicesOf(choice), ...partsOf(choice)].forEach(visitChoice);
  };
  const visit = (node: Place): void => {
    if (!isObject(node.value)) return;
    apply(ANY_NODE, node);
    apply(SHAPING_NODE, node);
    for (const choice of choicesOf(node)) if (!spellsIntOrString(choice)) visitChoice(choice);
    partsOf(node).forEach(visit);
  };
  const root = version.at('schema.openAPIV3Schema');
  apply(ROOT, root);
  if (version.at('subresources.status').present) {
    apply(
      [
        refused(
          'allOf anyOf oneOf not default minProperties maxProperties enum',
          'cannot be set at the root when there is a status subresource',
        ),
      ],
      root,
    );
  }
  visit(root);
  return problems;
}

/** `anyOf: [{type: integer}, {type: string}]` may name types, alone or as the first item of `allOf`. */
function spellsIntOrString({ value, parent, step }: Place): boolean {
  const first = parent?.step === 'allOf' && step === 0 ? at(value, 'anyOf') : undefined;
  const choices = listAt(parent?.step === 'anyOf' ? parent.value : first);
  return equal(
    choices.map((choice) => withoutKeys(choice, ['example', 'externalDocs'])),
    [{ type: 'integer' }, { type: 'string' }],
  );
}

function readsUndeclaredField(rule: Place, node: Place): Problem | false {
  const undeclared = (schema: Json | undefined, [name, ...rest]: string[]): string | undefined => {
    // A whole object has these without declaring them, and "__" starts an escaped name.
    if (!name || /^(apiVersion|kind|metadata)$|__/.test(name) || !at(schema, 'properties')) return undefined;
    if (at(schema, OPEN) || at(schema, 'additionalProperties')) return undefined;
    const inner = at(schema, 'properties', name);
    return inner ? undeclared(inner, rest) : name;
  };
  const [name] = fieldsReadBy(rule.text).flatMap((chain) => undeclared(node.value, chain) ?? []);
  return !!name && rule.problem('invalid-value', `reads the field ${name}, which the schema does not have`);
}

/** The server does not look at the defaults there. */
function describesMapValues({ step, parent }: Place): boolean {
  return step === 'additionalProperties' || (parent !== undefined && describesMapValues(parent));
}

function defaultProblems(node: Place, { server }: Occasion): Problem[] {
  const preset = node.at('default');
  if (!preset.present || !isObject(node.value) || describesMapValues(node)) return [];
  return schemaProblems(new Place(new Schema(node.value, {}, false), preset.value), undefined, server).map(
    ({ path, detail }) =>
      preset.problem(
        'invalid-value',
        `does not fit its own schema: ${path.length ? formatPath(path) : 'it'} ${detail}`,
      ),
  );
}
