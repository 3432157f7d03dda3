import { supports } from '../features';
import { at, equal, isObject, type Json } from '../json';
import type { Kind } from '../kind';
import type { Schema } from '../schema';
import type { Place } from './place';
import { amountOf } from './quantity';
import {
  DROPS_ZERO,
  type FieldTable,
  KEEPS_EMPTY_STRING,
  NULL_WHEN_ABSENT,
  NULL_WHEN_ABSENT_BEFORE_30,
} from './zero-values';

/** How the server's Go struct for an OpenAPI component reads and writes JSON. */
export interface GoStruct {
  name: string;
  fields: Map<string, GoField>;
  /** The fields that are written even if they were not given, each with what it is read from then. */
  alwaysPresent: [name: string, zero: Json][];
}

export interface GoField {
  schema: Schema;
  /** Whether `""`, `0`, `false` or an empty list or map is written back. */
  keepsZero: boolean;
}

/** Values that are no pointers and have a JSON form of their own, so the schema gives them no default. */
const ZERO_OF: Record<string, Json> = {
  'HTTPGetAction.port': 0,
  'TCPSocketAction.port': 0,
  'ServicePort.targetPort': 0,
  'ResourceFieldSelector.divisor': '0',
};

/** An empty list that is not the same as none: it gets no default, and validation refuses it. */
const KEEPS_EMPTY_LIST: FieldTable = { 'autoscaling.v2.HPAScalingRules': 'policies' };

/** Their `name` is published with the default `""`, and dropped all the same. */
const LOCAL_REFERENCE = /^(LocalObjectReference|(ConfigMap|Secret)(EnvSource|KeySelector|Projection|VolumeSource))$/;

const names = new Map<string, string>();
const structs = new WeakMap<Kind, Map<string, GoStruct>>();

/** The name by which the tables here know a type: `Container`, `apps.DeploymentSpec`, `autoscaling.v2.MetricSpec`. */
export function goName({ typeName }: Schema): string {
  if (typeName === undefined) return '';
  let name = names.get(typeName);
  if (name === undefined) {
    const short = typeName.split('.').slice(-3).join('.').replace('core.v1.', '').replace('.v1.', '.');
    name = typeName.startsWith('io.k8s.') ? short : typeName;
    names.set(typeName, name);
  }
  return name;
}

/** Undefined if the schema is not that of a struct. */
export function structOf(kind: Kind, schema: Schema): GoStruct | undefined {
  if (!schema.isStruct) return undefined;
  if (!schema.typeName) return describe(kind, schema);
  let known = structs.get(kind);
  if (!known) structs.set(kind, (known = new Map<string, GoStruct>()));
  let struct = known.get(schema.typeName);
  if (!struct) known.set(schema.typeName, (struct = describe(kind, schema)));
  return struct;
}

function describe(kind: Kind, schema: Schema): GoStruct {
  const name = goName(schema);
  const struct: GoStruct = { name, fields: new Map(), alwaysPresent: [] };
  for (const key of schema.declaredKeys) {
    const field = schema.field(key);
    const zero = zeroOf(kind, name, key, field);
    const optionalZero =
      field.type === 'string'
        ? lists(KEEPS_EMPTY_STRING, name, key)
        : isCollection(field)
          ? lists(KEEPS_EMPTY_LIST, name, key)
          : !lists(DROPS_ZERO, name, key);
    struct.fields.set(key, { schema: field, keepsZero: optionalZero || zero !== undefined });
    if (zero !== undefined) struct.alwaysPresent.push([key, zero]);
  }
  return struct;
}

/** What a field holds when it was not given. The `default` of a built-in type shows Go's zero value. */
function zeroOf(kind: Kind, type: string, key: string, field: Schema): Json | undefined {
  if (lists(NULL_WHEN_ABSENT, type, key)) return null;
  if (!supports(kind.server, 'fewerNullFields') && lists(NULL_WHEN_ABSENT_BEFORE_30, type, key)) return null;
  if (type === 'meta.ObjectMeta' && key === 'creationTimestamp') {
    return kind.builtIn && !supports(kind.server, 'creationTimestampOmitted') ? null : undefined;
  }
  if (lists(DROPS_ZERO, type, key) || (key === 'name' && LOCAL_REFERENCE.test(type))) return undefined;
  const published = field.node.default;
  const isZero = isObject(published) ? field.isStruct : !published;
  return ZERO_OF[`${type}.${key}`] ?? (isZero ? published : undefined);
}

export function isCollection(schema: Schema): boolean {
  return schema.type === 'array' || schema.isMap;
}

function lists(table: FieldTable, type: string, key: string): boolean {
  return Object.hasOwn(table, type) && ` ${table[type]} `.includes(` ${key} `);
}

/** Equality as the server sees it for built-in types: quantities count by amount, so `1Gi` is `1073741824`. */
export function same(place: Place, old: Json | undefined): boolean {
  if (equal(place.value ?? null, old ?? null)) return true;
  if (goName(place.schema) === 'api.resource.Quantity') {
    return typeof old === 'string' && amountOf(old) === amountOf(place.text);
  }
  return stepsInto(place.value, old)?.every((step) => same(place.child(step), at(old, step))) ?? false;
}

/** The keys or indexes by which two values can be compared part by part, if they can. */
export function stepsInto(value: Json | undefined, old: Json | undefined): (string | number)[] | undefined {
  if (Array.isArray(value) && Array.isArray(old)) return value.length === old.length ? [...value.keys()] : undefined;
  return isObject(value) && isObject(old) ? Object.keys({ ...value, ...old }) : undefined;
}
