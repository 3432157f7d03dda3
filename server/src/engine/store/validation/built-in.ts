import { supports } from '../../features';
import { isObject } from '../../json';
import { remembering } from '../../remembering';
import type { Problem } from '../../write';
import { goName } from '../go-type';
import type { Place } from '../place';
import { ACCESS_RULES } from './kinds/access';
import { AUTOSCALER_RULES } from './kinds/autoscalers';
import { CONFIGURATION_RULES } from './kinds/configuration';
import { CONTAINER_RULES } from './kinds/containers';
import { DEFINITION_RULES } from './kinds/definitions';
import { DEVICE_RULES } from './kinds/devices';
import { EXTENSION_RULES } from './kinds/extensions';
import { JOB_RULES } from './kinds/jobs';
import { METADATA_RULES } from './kinds/metadata';
import { NETWORK_RULES } from './kinds/network';
import { POD_RULES } from './kinds/pods';
import { RESOURCE_RULES } from './kinds/resources';
import { SCHEDULING_RULES } from './kinds/scheduling';
import { SECURITY_RULES } from './kinds/security';
import { SERVICE_RULES } from './kinds/services';
import { STORAGE_RULES } from './kinds/storage';
import { VOLUME_RULES } from './kinds/volumes';
import { WORKLOAD_RULES } from './kinds/workloads';
import { enumProblems, formatProblem, type Occasion, problemsBy, type ValidationRule } from './rule';

export const RULES = new Map<string, ValidationRule[]>();
for (const rules of [
  ...[METADATA_RULES, CONTAINER_RULES, POD_RULES, RESOURCE_RULES, SCHEDULING_RULES, SECURITY_RULES, VOLUME_RULES],
  ...[WORKLOAD_RULES, JOB_RULES, AUTOSCALER_RULES, SERVICE_RULES, NETWORK_RULES, STORAGE_RULES, DEVICE_RULES],
  ...[CONFIGURATION_RULES, ACCESS_RULES, EXTENSION_RULES, DEFINITION_RULES],
]) {
  for (const [type, more] of Object.entries(rules)) RULES.set(type, [...(RULES.get(type) ?? []), ...more]);
}

/** Fields that hold nothing that the rules for types could judge. */
const SKIPPED = new Set(['metadata', 'status', 'openAPIV3Schema']);

/** Fields that the server does not hold to the rules for their type. */
const UNCHECKED = new Map([
  ['autoscaling.v2.MetricIdentifier', 'selector'],
  ['storage.VolumeAttachmentSource', 'inlineVolumeSpec'],
]);

/** Fields with an enum that may also be empty. */
const MAY_BE_EMPTY = new Set(['storage.StorageClass.reclaimPolicy']);
/** Other types may fill an empty enum with a default that is not known here. */
const STABLE_TYPE = /^io\.k8s\.api\.\w+\.v\d+\./;

/** By a type and the fields of a struct, joined by NUL. Most rules are about fields that most structs lack. */
const rulesFor = remembering((shape) => {
  const [type = '', ...fields] = shape.split('\0');
  return (RULES.get(type) ?? []).filter(({ about }) => about?.some((name) => fields.includes(name)) ?? true);
});

export function problemsByRules(type: string, struct: Place, occasion: Occasion): Problem[] {
  if (!RULES.has(type)) return [];
  const fields = isObject(struct.value) ? Object.keys(struct.value) : [];
  return problemsBy(rulesFor(`${type}\0${fields.join('\0')}`), struct, occasion);
}

/** Holds every struct in a built-in object against the rules for its type, and every string against its enum. */
export function builtInProblems(object: Place, occasion: Occasion): Problem[] {
  const problems: Problem[] = [];
  const visit = (place: Place): void => {
    const { schema, value } = place;
    if (typeof value === 'string' && schema.choices?.includes(value) === false) {
      const problem = (value || refusesEmpty(place)) && formatProblem(place, enumProblems(place)[0]?.detail);
      if (problem) problems.push(problem);
    }
    if (typeof value !== 'object' || value === null || isUnchecked(place, occasion)) return;
    if (isObject(value)) {
      if (!schema.isStruct) return;
      for (const problem of problemsByRules(goName(schema), place, occasion)) problems.push(problem);
    }
    place.children.forEach(visit);
  };
  visit(object);
  return problems;
}

function fieldOf({ parent, step }: Place): string {
  return parent ? `${goName(parent.schema)}.${step}` : '';
}

function refusesEmpty(place: Place): boolean {
  return STABLE_TYPE.test(place.parent?.schema.typeName ?? '') && !MAY_BE_EMPTY.has(fieldOf(place));
}

function isUnchecked(place: Place, { server }: Occasion): boolean {
  const { step, parent } = place;
  if (typeof step !== 'string') return false;
  if (SKIPPED.has(step) || (parent && UNCHECKED.get(goName(parent.schema)) === step)) return true;
  // Older servers take any pod spec and any claims in a StatefulSet; its pods fail later.
  const isTemplate = step === 'volumeClaimTemplates' || (step === 'spec' && parent?.step === 'template');
  return (
    isTemplate && place.root.at('kind').text === 'StatefulSet' && !supports(server, 'statefulSetTemplatesValidated')
  );
}
