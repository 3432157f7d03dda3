import { type Json, type JsonObject, stringifyJson } from '../../engine/json';

export const FORMAT = 'applylens-snapshot';
export const VERSION = 1;
export const RECORDED_FAILURES = ['forbidden', 'unknown-kind'] as const;

/** An answer, with null for "there is none", or a failure. A kind's components are stored apart. */
export type Recorded = { value: Json } | { failure: (typeof RECORDED_FAILURES)[number] };

export interface Recording {
  namespace: string;
  /** By `keyOfQuestion`. */
  answers: Record<string, Recorded>;
  components: Record<string, JsonObject>;
}

export interface Snapshot {
  recordedAt: string;
  currentContext?: string;
  contexts: Record<string, Recording>;
}

/** Values that lie deeper than this stay on one line. */
const DEPTHS = { components: 0, answers: 2 };

/** JSON in a fixed order, with one line for each schema and for each top-level field of an object. */
export function printSnapshot({ recordedAt, currentContext, contexts }: Snapshot): string {
  const printRecording = (recording: Recording): string => {
    const parts = (['answers', 'components'] as const).map((part): [string, string] => [
      part,
      block(inOrder<Json>(recording[part]).map(([key, value]) => [key, print(value, DEPTHS[part])])),
    ]);
    return block([['namespace', JSON.stringify(recording.namespace)], ...parts]);
  };
  const head = Object.entries({
    format: FORMAT,
    version: VERSION,
    recordedAt,
    ...(currentContext && { currentContext }),
  });
  const recordings = block(inOrder(contexts).map(([name, recording]) => [name, printRecording(recording)]));
  return `${block([...head.map(([key, value]): [string, string] => [key, JSON.stringify(value)]), ['contexts', recordings]])}\n`;
}

function print(value: Json, depth: number): string {
  const line = stringifyJson(value);
  if (depth === 0 || line.length < 80 || typeof value !== 'object' || value === null) return line;
  if (Array.isArray(value)) return `[\n${indented(value.map((item) => print(item, depth)))}\n]`;
  return block(Object.entries(value).map(([key, child]) => [key, print(child, depth - 1)]));
}

function block(members: [string, string][]): string {
  return members.length ? `{\n${indented(members.map(([key, text]) => `${JSON.stringify(key)}: ${text}`))}\n}` : '{}';
}

function indented(lines: string[]): string {
  return ` ${lines.join(',\n').replaceAll('\n', '\n ')}`;
}

function inOrder<T>(map: Record<string, T>): [string, T][] {
  return Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));
}
