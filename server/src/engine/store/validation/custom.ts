import { ifPresent } from '../../fact';
import { supports } from '../../features';
import { at, isObject, type Json, listAt, stringAt, withoutKeys } from '../../json';
import type { KubeObject } from '../../object';
import { Schema } from '../../schema';
import { joined, type Problem, type Ruling, type Target } from '../../write';
import { Place } from '../place';
import { hasType } from '../scalars';
import { problemsByRules } from './built-in';
import { rulesRuling } from './custom-rules';
import { dnsLabel } from './formats';
import { valid } from './rule';
import { isMetadata, schemaProblems, underSchema } from './schema-keywords';

/** Holds a custom resource against its schema. Like the server, it leaves the rules until their types can be trusted. */
export function customRuling(root: Place, target: Target): Ruling {
  const { kind, live } = target;
  const old = live && new Place(root.schema, live);
  const hasStatus = kind.resource.subresources.includes('status');
  const ratchetsOn = supports(kind.server, 'ratcheting') ? old : undefined;
  const repeated = repeatedItems(root);
  const problems = [
    ...schemaProblems(root, ratchetsOn, kind.server),
    ...definitionProblems(root, ratchetsOn, target),
    ...embeddedResources(root).flatMap((resource) => embeddedProblems(resource, target)),
    // Every version lets repeated items pass once the live object has any.
    ...(repeated.length && old && repeatedItems(old).length ? [] : repeated),
  ].filter(({ path }) => !hasStatus || path[0] !== 'f:status');
  const blocksRules = problems.some(({ cause }) => ['wrong-type', 'null-left', 'required'].includes(cause));
  // A new object gets the defaults of its status only after validation.
  const judged = hasStatus && !live ? new Place(root.schema, withoutKeys(root.value, ['status'])) : root;
  return joined([{ problems }, blocksRules ? {} : rulesRuling(judged, old, kind)]);
}

/** Every place that the schema describes, apart from metadata, where `wanted` holds. */
function placesWhere(place: Place, wanted: (schema: Schema) => boolean, found: Place[] = []): Place[] {
  if (typeof place.value !== 'object' || place.schema === Schema.FREE || isMetadata(place)) return found;
  if (wanted(place.schema)) found.push(place);
  for (const child of place.children) placesWhere(child, wanted, found);
  return found;
}

function repeatedItems(root: Place): Problem[] {
  const isUnique = (schema: Schema): boolean => schema.keys.length > 0 || schema.extension('list-type') === 'set';
  return placesWhere(root, isUnique).flatMap((list) => {
    const seen = new Set<string>();
    return list.children
      .filter((item) => seen.size === seen.add(list.schema.elementOf(item.value ?? null)).size)
      .map((item) => item.problem('repeated-key', 'may occur only once in the list'));
  });
}

function embeddedResources(root: Place): Place[] {
  const isEmbedded = (schema: Schema): boolean => schema.extension('embedded-resource') === true;
  return placesWhere(root, isEmbedded).filter(({ value, parent }) => parent && isObject(value));
}

function embeddedProblems(resource: Place, { kind }: Target): Problem[] {
  const occasion = { server: kind.server, live: undefined };
  const [apiVersion, name] = [resource.child('apiVersion'), resource.child('kind')];
  return [
    ...[apiVersion, name].filter(({ blank }) => blank).map((place) => place.problem('required', 'is required')),
    ...(/\/.*\//.test(apiVersion.text) ? [apiVersion.problem('invalid-value', 'may hold only one "/"')] : []),
    ...(/^([a-z]([-a-z\d]{0,61}[a-z\d])?)?$/i.test(name.text)
      ? []
      : [name.problem('invalid-value', 'must start with a letter, and hold only letters, digits and "-"')]),
    ...valid('metadata.namespace', dnsLabel)(resource, occasion),
    ...problemsByRules('any object', resource, occasion),
  ];
}

/** What only the CRD itself says: the published schema drops its limits on names, and lacks the path of the scale. */
function definitionProblems(root: Place, old: Place | undefined, { kind, definition, admission }: Target): Problem[] {
  const version = versionIn(ifPresent(admission?.definition) ?? definition, kind.resource.apiVersion);
  const node = at(version, 'schema', 'openAPIV3Schema', 'properties', 'metadata');
  const metadata = node ? underSchema(root.child('metadata'), node) : undefined;
  const replicasPath = stringAt(version, 'subresources', 'scale', 'specReplicasPath');
  const replicas = replicasPath ? root.at(replicasPath.slice(1)) : undefined;
  const count = replicas?.value ?? 0;
  const isCount = hasType(count, 'integer') && Number(count) >= 0 && Number(count) < 2 ** 31;
  // A value of the wrong type has its problem already.
  const isFaulted = replicas && !isCount && hasType(count, replicas.schema.type);
  return [
    ...(metadata ? schemaProblems(metadata, old?.child('metadata'), kind.server) : []),
    ...(isFaulted ? [replicas.problem('invalid-value', 'must be a number of replicas, 0 or more')] : []),
  ];
}

function versionIn(definition: KubeObject | undefined, apiVersion: string): Json | undefined {
  return listAt(definition, 'spec', 'versions').find((each) => apiVersion.endsWith(`/${stringAt(each, 'name')}`));
}
