import { expect, test } from 'vitest';
import { Lull } from '../../server/src/cluster/follow/lull';

test('all who wait go on together, and the next one waits anew', async () => {
  const lull = new Lull(1);
  const first = lull.wait();
  expect(lull.wait()).toBe(first);
  await first;
  const next = lull.wait();
  expect(next).not.toBe(first);
  await next;
});
