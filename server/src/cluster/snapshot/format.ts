import type { Json, JsonObject } from '../../engine/json';

export const FORMAT = 'applylens-snapshot';
export const VERSION = 1;
export const RECORDED_FAILURES = ['forbidden', 'unknown-kind'] as const;

/** An answer, with null for "there is none", or a failure. A kind's components are stored apart. */
export type Entry = { value: Json } | { failure: (typeof RECORDED_FAILURES)[number] };

export interface Recording {
  namespace: string;
  /** By `keyOfQuestion`. */
  answers: Record<string, Entry>;
  components: Record<string, JsonObject>;
}

export interface Snapshot {
  recordedAt: string;
  currentContext?: string;
  contexts: Record<string, Recording>;
}
