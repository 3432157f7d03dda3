// Fields with every keyword of a schema, each with values that pass and values that do not.
import fc from 'fast-check';
import { parse } from 'yaml';
import { nearly, TEXTS } from './samples';

const FORMATS = {
  time: 'date date-time datetime',
  duration: 'duration',
  address: 'ipv4 ipv6 cidr',
  url: 'uri',
  name: 'hostname k8s-short-name k8s-long-name',
  mail: 'email',
  code: 'byte mac uuid uuid3 uuid4 uuid5 bsonobjectid isbn isbn10 isbn13 creditcard ssn hexcolor rgbcolor password made-up',
};
const formats = Object.entries(FORMATS).flatMap(([texts, names]) =>
  names.split(' ').map((format) => ({ format, values: nearly(['', ...TEXTS[texts as keyof typeof TEXTS]]) })),
);

export const FORMAT_SCHEMA = {
  type: 'object',
  properties: Object.fromEntries(formats.map(({ format }) => [format, { type: 'string', format }])),
};
export const formatted = fc.record(Object.fromEntries(formats.map(({ format, values }) => [format, values])));

/** `rules` and `keys` are short for the extensions. */
const FIELDS: Record<string, { schema: any; values: unknown[] }> = parse(
  String.raw`
word: {schema: {type: string, pattern: '^[a-z]+$', minLength: 2, maxLength: 4}, values: [ab, café, a, abcde, '', 1]}
mode: {schema: {type: string, pattern: '^(?i)(abort|warn)?$'}, values: [WARN, nope, '']}
level: {schema: {type: string, nullable: true, enum: [low, high]}, values: [low, Low, null]}
ratio: {schema: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 1, multipleOf: 0.1}, values: [0, 0.3, 0.35, 0.7, 1, 1.1]}
count: {schema: {type: integer, format: int32, multipleOf: 2}, values: [2, 3, 4294967296, -2147483648, 1.5]}
half: {schema: {type: number, minimum: 0.5, maximum: 2.5, exclusiveMaximum: true}, values: [0, 0.25, 2, 2.25]}
single: {schema: {type: number, format: float}, values: [1.5, 1.0e+39]}
size: {schema: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: '^\d+%$', maximum: 9}, values: [1, 10, 5%, five, true]}
address: {schema: {type: string, anyOf: [{format: ipv4}, {format: ipv6}]}, values: [1.2.3.4, '::1', host]}
banned: {schema: {type: string, not: {enum: [root]}, allOf: [{minLength: 2}, {pattern: ^r}]}, values: [root, r, rob, bob]}
source:
  schema:
    type: object
    properties: {git: {type: string}, oci: {type: string}, tag: {type: string}}
    oneOf: [{required: [git]}, {required: [oci]}]
    not: {required: [git, tag]}
  values: [{}, {git: a}, {oci: a, tag: b}, {git: a, oci: b}, {git: a, tag: b}]
peer:
  schema:
    type: object
    properties: {type: {type: string, default: IP}, value: {type: string}}
    oneOf:
      - properties: {type: {enum: [IP]}, value: {anyOf: [{format: ipv4}, {format: ipv6}]}}
      - properties: {type: {not: {enum: [IP]}}}
  values: [{value: 1.2.3.4}, {value: host}, {type: Name, value: host}, {}]
tags: {schema: {type: array, x-kubernetes-list-type: set, maxItems: 2, items: {type: string, maxLength: 1}}, values: [[a, b], [b, a], [a, a], [aa], [aa, b], [b, aa], [a, b, c], [null]]}
ports:
  schema:
    type: array
    maxItems: 3
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name]
    rules: [{rule: size(self) != 2 || self.exists(p, p.name == 'b')}]
    items:
      type: object
      required: [name]
      properties: {name: {type: string, maxLength: 5}, port: {type: integer, maximum: 9, rules: [{rule: self >= oldSelf}, {rule: self != 5}]}}
  values:
    - [{name: a, port: 1}]
    - [{name: a, port: 2}, {name: b, port: 10}]
    - [{name: b, port: 10}, {name: a, port: 3}]
    - [{name: a, port: 5}, {name: c}]
    - [{name: c}, {name: a, port: 5}]
    - [{name: a, port: 5}, {name: b}]
    - [{name: a}, {name: a}]
steps:
  schema: {type: array, maxItems: 3, items: {type: object, required: [run], properties: {run: {type: integer, rules: [{rule: self > 0}]}}}}
  values: [[{run: 1}], [{run: 0}], [{run: 0}, {run: 1}], [{}], [{}, {run: 1}]]
limits:
  schema: {type: object, minProperties: 1, maxProperties: 2, additionalProperties: {type: integer, minimum: 0, rules: [{rule: self == oldSelf}]}}
  values: [{}, {a: 1}, {a: 2}, {a: -1}, {a: -1, b: 1}, {a: 1, b: 1, c: 1}]
fixed:
  schema:
    type: object
    rules: [{rule: self == oldSelf, message: is fixed}]
    properties:
      a-b: {type: integer}
      at: {type: string, format: date-time}
      note: {type: string, nullable: true}
      set: {type: array, maxItems: 3, x-kubernetes-list-type: set, items: {type: integer}}
  values: [{}, {a-b: 1}, {a-b: 2}, {note: null}, {note: a}, {set: [1, 2]}, {set: [2, 1]}, {at: '2025-01-01T01:00:00Z'}, {at: '2025-01-01T02:00:00+01:00'}]
range:
  schema:
    type: object
    x-kubernetes-map-type: atomic
    properties: {min: {type: integer, rules: [{rule: self <= oldSelf}]}, max: {type: integer}}
    rules: [{rule: self.min <= self.max, fieldPath: .max}]
  values: [{min: 1, max: 2}, {min: 3, max: 2}, {min: 0, max: 2}, {min: 1}]
open:
  schema: {type: object, x-kubernetes-preserve-unknown-fields: true, required: [id], properties: {id: {type: integer, rules: [{rule: self > 0}]}}, rules: [{rule: self.id != 2}]}
  values: [{id: 1}, {id: 0, more: 1}, {id: 2}, {id: 2, more: 1}, {more: 1}, {}]
template:
  schema: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true, rules: [{rule: self.kind != 'Secret'}]}
  values:
    - {apiVersion: v1, kind: Pod}
    - {apiVersion: v1, kind: Secret}
    - {apiVersion: v1, kind: Pod, metadata: {name: Any_Name}}
    - {apiVersion: v1, kind: Pod, metadata: {name: a/b}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: A}}
    - {apiVersion: v1, kind: Pod, metadata: {labels: {a: not valid}}}
    - {apiVersion: a/b/c, kind: Pod}
    - {apiVersion: v1, kind: My_Kind}
    - {apiVersion: '', kind: Pod}
    - {kind: Pod}
replicas: {schema: {type: integer}, values: [1, -1, 7]}
once: {schema: {type: integer, rules: [{rule: 'oldSelf.hasValue() ? self >= oldSelf.value() : self == 1', optionalOldSelf: true}]}, values: [0, 1, 2]}
`
    .replace(/\{rule: ([^'][^}]*?)(, (message|fieldPath): [^}]*)?\}/g, '{rule: "$1"$2}')
    .replaceAll('rules:', 'x-kubernetes-validations:'),
);

/** Each field with each of its values. */
export const SETTINGS = Object.entries(FIELDS).flatMap(([name, { values }]) =>
  values.map((value) => ({ [name]: value })),
);

/** Servers before 1.30 refuse `optionalOldSelf`. */
export function keywordSchema(minor: number) {
  const properties = Object.fromEntries(Object.entries(FIELDS).map(([name, { schema }]) => [name, schema]));
  if (minor < 30) properties.once = { type: 'integer' };
  return {
    type: 'object',
    'x-kubernetes-validations': [
      { rule: '!has(self.spec.replicas) || self.spec.replicas != 7 || self.metadata.name == "a"' },
    ],
    properties: {
      metadata: { type: 'object', properties: { name: { type: 'string', maxLength: 12 } } },
      spec: { type: 'object', properties },
    },
  };
}
