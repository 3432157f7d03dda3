import { getHeapStatistics } from 'node:v8';
import { expect, test } from 'vitest';
import { requireRoom } from '../../server/src/planning/capacity';

const MEGABYTE = 1024 * 1024;
const HEAP = getHeapStatistics().heap_size_limit;
/** With 7000 bytes for the object, 330 for each of its three values and 3 for each character, it takes 3 MB. */
const object = { data: { text: 'a'.repeat((3 * MEGABYTE - 7990) / 3), empty: null } };
const jobs = (count: number): any[] => Array(count).fill({ manifest: { object } });

test('a run that would not fit into the heap is refused, with the setting that helps', () => {
  const most = Math.floor((HEAP / MEGABYTE - 100) / 3);
  expect(() => requireRoom(jobs(most))).not.toThrow();
  const wanted = 100 + 3 * (most + 1);
  expect(() => requireRoom(jobs(most + 1))).toThrow(
    new RegExp(`${most + 1} objects takes about ${wanted} MB.* is ${Math.ceil(HEAP / MEGABYTE)} MB.*=${2 * wanted}\\.`),
  );
});
