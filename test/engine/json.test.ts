import fc from 'fast-check';
import { expect, test } from 'vitest';
import { equal, sharing } from '../../server/src/engine/json';

/** Few keys and values, so that two of them often have parts in common. */
const { json } = fc.letrec<{ json: any }>((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, 0, 'a'),
    fc.array(tie('json'), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom('a', 'b', 'constructor', '__proto__'), tie('json'), { maxKeys: 2 }),
  ),
}));

test('sharing parts with another value changes neither of them', () => {
  fc.assert(
    fc.property(json, json, (value, model) => {
      const before = JSON.stringify([value, model]);
      const shared = sharing(value, model);
      expect([equal(shared, value), shared === model]).toEqual([true, equal(value, model)]);
      expect(JSON.stringify([value, model])).toBe(before);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('the equal parts of a changed value are shared', () => {
  const model = { same: { a: [1] }, list: [{ a: 1 }, { b: 1 }] };
  const shared = sharing({ same: { a: [1] }, list: [{ a: 1 }, { b: 2 }] }, model);
  expect(shared).toEqual({ same: { a: [1] }, list: [{ a: 1 }, { b: 2 }] });
  expect(shared.same).toBe(model.same);
  expect(shared.list[0]).toBe(model.list[0]);
});
