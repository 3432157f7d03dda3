import { expect, test } from 'vitest';
import { prove, type RenderedOutput } from '../../server/src/render/proof';

/** A renderer whose source has one word on each line. `objectsOf` makes the output from those words. */
function renderer(words: string[], objectsOf: (words: string[]) => any[]) {
  const text = words.join('\n');
  const line = (line: number) => ({
    file: 'source',
    range: { start: { line, character: 0 }, end: { line, character: words[line]!.length } },
  });
  const state = { renders: 0 };
  const output = {
    objects: objectsOf(words),
    sources: { text: () => text },
    renderWith: async (changes: Map<string, string>) => {
      state.renders++;
      const edited = changes.get('source')!;
      return edited.includes('broken') ? undefined : objectsOf(edited.split('\n'));
    },
  } as unknown as RenderedOutput;
  const attempt = (index: number, at: number, value: string, newText = value, shared = true) =>
    prove(
      output,
      output.objects[index]!,
      [{ op: 'set', pointer: ['value'], value }],
      [{ edits: [{ ...line(at), newText }], shared }],
    );
  return { state, output, attempt, line };
}

const object = (value: string, i: number) => ({ kind: 'Thing', metadata: { name: `t${i}` }, value });
const many = Array.from({ length: 400 }, (_, i) => `v${i}`);

test('400 edits of one turn take one render', async () => {
  const { state, attempt } = renderer(many, (words) => words.map(object));
  const changes = await Promise.all(many.map((_, i) => attempt(i, i, `new${i}`)));
  expect(changes.map((change) => change?.edits.map(({ newText }) => newText))).toEqual(many.map((_, i) => [`new${i}`]));
  expect([state.renders, changes.some((change) => change?.alsoChanges)]).toEqual([1, false]);
});

test('an edit that misses or breaks the render fails alone', async () => {
  const { state, attempt } = renderer(many, (words) => words.map(object));
  const texts = new Map([
    [7, 'other'],
    [300, 'broken'],
  ]);
  const changes = await Promise.all(many.map((_, i) => attempt(i, i, 'new', texts.get(i))));
  expect(changes.flatMap((change, i) => (change ? [] : [i]))).toEqual([7, 300]);
  expect(state.renders).toBeLessThan(25);
});

test('a side effect is laid to the edit that has it', async () => {
  const { state, output, attempt, line } = renderer(many, (words) => [...words, words[3]!].map(object));
  output.locate = (index) => [line(index === 400 ? 3 : index)];
  const changes = await Promise.all(many.map((_, i) => attempt(i, i, 'new')));
  expect(changes.flatMap((change, i) => (change?.alsoChanges ? [[i, change.alsoChanges]] : []))).toEqual([
    [3, 'also changes value of Thing t400'],
  ]);
  expect(state.renders).toBe(1);
});

test('one edit that two fields ask for changes both, and says so or is refused', async () => {
  const { attempt } = renderer(['v'], ([word]) => [word!, word!].map(object));
  const both = (shared: boolean) => Promise.all([0, 1].map((index) => attempt(index, 0, 'new', 'new', shared)));
  expect((await both(true)).map((change) => change?.alsoChanges)).toEqual([
    'also changes value of Thing t1',
    'also changes value of Thing t0',
  ]);
  expect(await both(false)).toEqual([undefined, undefined]);
});
