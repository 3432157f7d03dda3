import { getHeapStatistics } from 'node:v8';
import { MEGABYTE } from '../bytes/bytes';
import type { Json } from '../engine/json';
import type { KubeObject } from '../engine/object';
import { rememberingFor } from '../engine/remembering';
import { InputError } from '../manifest/input-error';
import type { Job } from './jobs';

/** The bytes that a run keeps of an object with its live and predicted forms, as measured on Deployments and ConfigMaps. */
const ROOM = { object: 7000, value: 330, character: 3 };
/** The program itself, and the part of the heap that holds only new objects. */
const RESERVED = 100 * MEGABYTE;
const { heap_size_limit: HEAP } = getHeapStatistics();

const roomForObject = rememberingFor((object: KubeObject) => ROOM.object + roomFor(object));

/** Node ends a process whose heap is full without a word of ours, so a run that would not fit is refused first. */
export function requireRoom(jobs: readonly Job[]): void {
  const needed = jobs.reduce((sum, { manifest }) => sum + roomForObject(manifest.object), RESERVED);
  if (needed <= HEAP) return;
  const [wanted, limit] = [needed, HEAP].map((bytes) => Math.ceil(bytes / MEGABYTE)) as [number, number];
  throw new InputError(
    `Checking these ${jobs.length} objects takes about ${wanted} MB, and the limit of Node's heap is ${limit} MB. ` +
      `Check fewer at once, or set NODE_OPTIONS=--max-old-space-size=${2 * wanted}.`,
  );
}

function roomFor(value: Json): number {
  if (typeof value === 'string') return value.length * ROOM.character;
  if (typeof value !== 'object' || value === null) return 0;
  let room = 0;
  for (const child of Object.values(value)) room += ROOM.value + roomFor(child);
  return room;
}
