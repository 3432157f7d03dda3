import { expect, test } from 'vitest';
import { Schema } from '../../../server/src/engine/schema';
import { Place } from '../../../server/src/engine/store/place';
import { RULES } from '../../../server/src/engine/store/validation/built-in';

const server = { major: 1, minor: 34, patch: 0 };

test('a rule that is passed over for a struct would find nothing in it', () => {
  const skippable = [...RULES].flatMap(([type, rules]) =>
    rules.flatMap((rule, i) => (rule.about ? [{ name: `rule ${i} of ${type}`, rules, rule }] : [])),
  );
  for (const { name, rules, rule } of skippable) {
    const others = rules.flatMap(({ about = [] }) => about).filter((field) => !rule.about!.includes(field));
    for (const filler of [undefined, 'Not valid!', -1, {}, [{}]]) {
      const value = Object.fromEntries(filler === undefined ? [] : others.map((field) => [field, filler]));
      expect(rule(new Place(Schema.FREE, value), { server, live: undefined }), name).toEqual([]);
    }
  }
  expect(skippable.length).toBeGreaterThan(100);
});
