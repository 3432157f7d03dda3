// When a render is reused, with a renderer that only counts.
import { expect, test, vi } from 'vitest';
import { Renders } from '../../server/src/units/renders';

function counting(problems: object[] = []) {
  const render = vi.fn(async (_: string, { signal }: any) => ({ sources: ['/base/a.yaml'], problems, signal }));
  const renderer: any = { keyOf: (folder: string) => folder, folderOf: (folder: string) => folder, render };
  const renders = new Renders({} as any);
  const get = (signal?: AbortSignal, from = renders): Promise<any> => from.get(renderer, '/app', signal);
  return { renders, get, count: () => render.mock.calls.length };
}

test.each([
  ['a source is edited', '/base/a.yaml', false, [], 2],
  ['another file is edited', '/app/b.yaml', false, [], 1],
  ['a file appears in its folder', '/app/b.yaml', true, [], 2],
  ['a file appears elsewhere', '/other/b.yaml', true, [], 1],
  ['a file appears elsewhere, after a failure', '/other/b.yaml', true, [{}], 2],
])('%s, after the render or during it', async (_, file, mayBeNew, problems, count) => {
  const [after, during] = [counting(problems), counting(problems)];
  const other = after.renders.over({} as any);
  await after.get(undefined, other);
  after.renders.changed(file, mayBeNew);
  await after.get(undefined, other);
  const running = during.get();
  during.renders.changed(file, mayBeNew);
  await running;
  expect([after.count(), during.count()]).toEqual([count, count]);
});

test.each([
  [[], 1],
  [[{}], 2],
])('only a failure is tried again: %j', async (problems, count) => {
  const { renders, get, count: counted } = counting(problems);
  await get();
  renders.forgetFailures();
  await get();
  expect(counted()).toBe(count);
});

test('a render is stopped only when all who wait for it have given up', async () => {
  const { get, count } = counting();
  const [first, second] = [new AbortController(), new AbortController()];
  const waits = [get(first.signal), get(second.signal)];
  first.abort();
  expect([(await waits[1]).signal.aborted, count()]).toEqual([false, 1]);
  await expect(get(first.signal)).rejects.toThrow();

  const alone = new AbortController();
  const givenUp = counting().get(alone.signal);
  alone.abort();
  await expect(givenUp).rejects.toThrow();
});
