import {
  equal,
  field,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  type Pointer,
  stringAt,
  stringifyJson,
} from '../engine/json';
import type { Resource } from '../engine/kind';
import { entriesOf, withEntries, withoutEntries } from '../engine/managed-fields';
import { identityOf, type KubeObject } from '../engine/object';
import { isSecret } from '../engine/secret';
import type { LiveTarget } from '../engine/writes/patch';
import { jsonPointer, resourceName } from '../findings/fixes/commands';
import { MARKER } from '../findings/fixes/other-ways';
import { patchApplier } from '../tools/kubectl/send/imperative';

/** Runs of `kubectl patch` that the engine has tried. */
export interface Patched {
  /** The words after `kubectl` of each, in order. */
  commands: string[][];
  /** The object that they leave. */
  live: KubeObject;
}

const ENTRIES = '/metadata/managedFields';
/** Linux takes no longer word on a command line. */
const LONGEST_PATCH = 120_000;

/**
 * The patch that makes the live object into `wanted`, and fails if anyone has written the object since it was read.
 * `manager` comes to own the values that it changes. Undefined if there is nothing to do, or no such command.
 */
export function guardedPatch(target: LiveTarget, wanted: KubeObject, manager: string): Patched | undefined {
  const { live, kind } = target;
  const values = operationsBetween(withoutEntries(live), withoutEntries(wanted), []);
  const operations = [...entryOperations(live, wanted), ...values];
  const version = stringAt(live, 'metadata', 'resourceVersion');
  if (operations.length === 0 || !version || (isSecret(live) && values.some(mayHoldSecret))) return undefined;
  const patch = [{ op: 'test', path: '/metadata/resourceVersion', value: version }, ...operations];
  const text = stringifyJson(patch);
  const { result } = patchApplier({ type: 'json', patch, manager }).predict(live, target);
  if (result.status !== 'stored' || Buffer.byteLength(text) > LONGEST_PATCH) return undefined;
  const named = values.length > 0 ? [`--field-manager=${manager}`] : [];
  return {
    commands: [['patch', ...addressWords(kind.resource, live), ...named, '--type=json', '-p', text]],
    live: result.object,
  };
}

/** The same, where nobody is to own the values. Writing them makes an entry, so a second patch removes that. */
export function unownedPatch(target: LiveTarget, wanted: KubeObject): Patched | undefined {
  const patched = guardedPatch(target, wanted, MARKER);
  const entries = entriesOf(patched?.live);
  const others = entries.filter(({ manager }) => manager !== MARKER);
  if (!patched || others.length === entries.length || others.length === 0) return patched;
  // The server puts the latest update last.
  const last = `${ENTRIES}/${others.length}`;
  const text = stringifyJson([
    { op: 'test', path: `${last}/manager`, value: MARKER },
    { op: 'remove', path: last },
  ]);
  const removal = ['patch', ...addressWords(target.kind.resource, target.live), '--type=json', '-p', text];
  return { commands: [...patched.commands, removal], live: withEntries(patched.live, others) };
}

function addressWords(resource: Resource, live: KubeObject): string[] {
  const { name, namespace } = identityOf(live);
  return [resourceName(resource, name), ...(namespace ? [`--namespace=${namespace}`] : [])];
}

function mayHoldSecret({ op, path }: JsonObject): boolean {
  return op !== 'remove' && !(typeof path === 'string' && path.startsWith('/metadata/') && !path.includes('applied'));
}

/** An entry that changes is added anew. The server puts them in order. */
function entryOperations(live: KubeObject, wanted: KubeObject): JsonObject[] {
  const [before = [], after = []] = [live, wanted].map((object) => listAt(object, 'metadata', 'managedFields'));
  const lacks = (list: Json[], entry: Json): boolean => !list.some((other) => equal(other, entry));
  const added = after
    .filter((entry) => lacks(before, entry))
    .map((value) => ({ op: 'add', path: `${ENTRIES}/-`, value }));
  const removed = before.flatMap((entry, i) =>
    lacks(after, entry) ? [{ op: 'remove', path: `${ENTRIES}/${i}` }] : [],
  );
  return [...added, ...removed.reverse()];
}

function operationsBetween(before: Json | undefined, after: Json | undefined, pointer: Pointer): JsonObject[] {
  if (equal(before, after)) return [];
  const path = jsonPointer(pointer);
  if (after === undefined) return [{ op: 'remove', path }];
  if (isObject(before) && isObject(after)) {
    const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
    return keys.flatMap((key) => operationsBetween(field(before, key), field(after, key), [...pointer, key]));
  }
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    return after.flatMap((item, i) => operationsBetween(before[i], item, [...pointer, i]));
  }
  return [{ op: before === undefined ? 'add' : 'replace', path, value: after }];
}
