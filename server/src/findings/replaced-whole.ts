import { isObject } from '../engine/json';
import type { Assessment } from './assessment';
import type { Part } from './parts';
import { lacksListType } from './wording';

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
