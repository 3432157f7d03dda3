import { supports } from '../../features';
import { isObject, type Json, listAt, stringifyJson } from '../../json';
import type { Kind } from '../../kind';
import type { Problem } from '../../write';
import { goName } from '../go-type';
import type { Place } from '../place';
import { CONFIGURATION_RULES } from './configuration';
import { CONTAINER_RULES } from './containers';
import { EXTENSION_RULES } from './extensions';
import { METADATA_RULES } from './metadata';
import { NETWORK_RULES } from './network';
import { POD_RULES } from './pods';
import type { Rule } from './rule';
import { WORKLOAD_RULES } from './workloads';

export const RULES = new Map<string, Rule[]>();
for (const rules of [
  METADATA_RULES,
  CONTAINER_RULES,
  POD_RULES,
  WORKLOAD_RULES,
  NETWORK_RULES,
  CONFIGURATION_RULES,
  EXTENSION_RULES,
]) {
  for (const [type, more] of Object.entries(rules)) RULES.set(type, [...(RULES.get(type) ?? []), ...more]);
}

/** Fields that hold nothing that the rules could judge. */
const SKIPPED = new Set(['metadata', 'status', 'openAPIV3Schema']);

export function problemsByRules(type: string, struct: Place, { server }: Kind): Problem[] {
  const problems: Problem[] = [];
  for (const rule of RULES.get(type) ?? []) for (const problem of rule(struct, server)) problems.push(problem);
  return problems;
}

/** Holds every struct in a built-in object against the rules for its type, and every string against its enum. */
export function builtInProblems(object: Place, kind: Kind): Problem[] {
  const problems: Problem[] = [];
  const visit = (place: Place): void => {
    const { schema, value } = place;
    if (typeof value === 'string' && value && schema.node.enum) problems.push(...enumProblems(place));
    if (typeof value !== 'object' || value === null || isUnchecked(place, kind)) return;
    if (isObject(value)) {
      if (!schema.node.properties) return;
      for (const problem of problemsByRules(goName(schema), place, kind)) problems.push(problem);
    }
    place.children.forEach(visit);
  };
  visit(object);
  return problems;
}

export function enumProblems(place: Place): Problem[] {
  const allowed = listAt(place.schema.node, 'enum');
  const spell = (value: Json | undefined): string =>
    typeof value === 'string' && value ? value : stringifyJson(value);
  if (allowed.some((value) => stringifyJson(value) === stringifyJson(place.value))) return [];
  return [place.problem('invalid-value', `must be one of ${allowed.map(spell).join(', ')}`)];
}

function isUnchecked({ step, parent }: Place, { resource, server }: Kind): boolean {
  if (typeof step === 'string' && SKIPPED.has(step)) return true;
  if (resource.kind !== 'StatefulSet' || supports(server, 'statefulSetTemplatesValidated')) return false;
  // Older servers take any pod spec and any claims in a StatefulSet; its pods fail later.
  return step === 'volumeClaimTemplates' || (step === 'spec' && parent?.step === 'template');
}
