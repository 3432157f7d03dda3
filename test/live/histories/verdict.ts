import { at, equal, isObject, type Json, type Pointer, stringifyJson } from '../../../server/src/engine/json';
import type { KubeObject } from '../../../server/src/engine/object';
import { formatPath } from '../../../server/src/engine/path';
import type { Conflict, WriteResult } from '../../../server/src/engine/write';
import type { Answer } from './history';

/** What really happened in one write. */
export interface Observation {
  before?: KubeObject;
  answer: Answer;
  after?: KubeObject;
}

/** What the server draws at random or from a pool. A prediction may lack these when they are new. */
const ALLOCATED = [
  /^metadata\.(uid|creationTimestamp)$/,
  /^spec\.(clusterIPs?|ipFamilies|healthCheckNodePort|ports\.\d+\.nodePort)$/,
  /labels\.(batch\.kubernetes\.io\/)?controller-uid$/,
];

/** How a prediction differs from the truth, in outcome, conflicts, values and owners. Empty if they agree. */
export function differences(predicted: WriteResult, { before, answer, after }: Observation): string[] {
  const outcome = answer.accepted ? 'stored' : answer.conflicts ? 'conflict' : 'invalid';
  if (predicted.status !== outcome) return [`predicted ${summary(predicted)}, but: ${answer.message ?? 'stored'}`];
  if (predicted.status === 'conflict') return onOneSide('conflict', predicted.conflicts.map(spell), answer.conflicts!);
  if (predicted.status !== 'stored') return [];
  const values = unequal(predicted.object, after, []).filter((pointer) => {
    const text = pointer.join('.');
    if (text === 'metadata.resourceVersion' || text === 'metadata.managedFields') return false;
    const drawn =
      ALLOCATED.some((pattern) => pattern.test(text)) || (text === 'spec.selector' && after?.kind === 'Job');
    return !(drawn && at(predicted.object, ...pointer) === undefined && isNew(pointer, before, after));
  });
  const show = (object: Json | undefined, pointer: Pointer) => stringifyJson(at(object, ...pointer)) ?? 'nothing';
  return [
    ...values.map((p) => `${p.join('.')}: predicted ${show(predicted.object, p)}, but is ${show(after, p)}`),
    ...onOneSide('owner', owners(predicted.object), owners(after)),
  ];
}

function isNew(pointer: Pointer, before: KubeObject | undefined, after: KubeObject | undefined): boolean {
  if (pointer.at(-1) !== 'nodePort') return at(before, ...pointer) === undefined;
  const ports = (at(before, 'spec', 'ports') ?? []) as any[];
  return !ports.some((port) => port.nodePort === at(after, ...pointer));
}

function unequal(a: Json | undefined, b: Json | undefined, pointer: Pointer): Pointer[] {
  if (equal(a, b)) return [];
  const lists = Array.isArray(a) && Array.isArray(b) && a.length === b.length && pointer.at(-1) !== 'managedFields';
  if (!lists && !(isObject(a) && isObject(b))) return [pointer];
  const steps = lists ? [...a.keys()] : Object.keys({ ...a, ...b });
  return steps.flatMap((step) => unequal(at(a, step), at(b, step), [...pointer, step]));
}

/** Read from the raw entries, so that a fault in the engine's own decoding cannot cancel out. */
function owners(object: KubeObject | undefined): string[] {
  const members = (fields: any, path: string): string[] =>
    Object.keys(fields).length === 0 ? [path] : Object.keys(fields).flatMap((k) => members(fields[k], `${path} ${k}`));
  return ((at(object, 'metadata', 'managedFields') ?? []) as any[]).flatMap((entry) =>
    members(entry.fieldsV1, `${[entry.manager, entry.operation, entry.subresource, entry.apiVersion].join('/')}:`),
  );
}

function onOneSide(what: string, predicted: string[], real: string[]): string[] {
  return [
    ...predicted.filter((line) => !real.includes(line)).map((line) => `invented ${what} ${line}`),
    ...real.filter((line) => !predicted.includes(line)).map((line) => `missed ${what} ${line}`),
  ];
}

/** A conflict in the server's words. */
function spell({ owner, path }: Conflict): string {
  const subresource = owner.subresource ? ` with subresource "${owner.subresource}"` : '';
  const version = owner.operation === 'Update' ? ` using ${owner.apiVersion}` : '';
  return `"${owner.manager}"${subresource}${version}: ${formatPath(path)}`;
}

function summary(result: WriteResult): string {
  if (result.status === 'conflict') return `conflict (${result.conflicts.map(spell).join(', ')})`;
  if (result.status === 'unknown') return `unknown (${result.why})`;
  if (result.status === 'stored') return 'stored';
  return `invalid (${result.problems.map(({ path, detail }) => `${formatPath(path)} ${detail}`).join('; ')})`;
}
