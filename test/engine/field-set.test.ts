import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FieldSet } from '../../server/src/engine/field-set';
import { isWithin, type Path, pathKey } from '../../server/src/engine/path';

const element = fc.constantFrom('f:a', 'f:b', 'f:.', 'k:{"name":"<x>"}', 'v:1');
const paths = fc.array(fc.array(element, { minLength: 1, maxLength: 3 }), { maxLength: 12 });
const keys = (list: Path[]) => [...new Set(list.map(pathKey))].sort();
const holds = (list: Path[], path: Path) => keys(list).includes(pathKey(path));

/** Each operation against the same on plain lists of paths. */
test.each<[string, (a: Path[], b: Path[]) => Path[]]>([
  ['union', (a, b) => [...a, ...b]],
  ['intersect', (a, b) => a.filter((path) => holds(b, path))],
  ['minus', (a, b) => a.filter((path) => !holds(b, path))],
  ['minusSubtrees', (a, b) => a.filter((path) => !b.some((root) => isWithin(path, root)))],
])('%s', (name, model) => {
  const property = fc.property(paths, paths, (a, b) => {
    const result = FieldSet.of(a)[name as 'union'](FieldSet.of(b));
    expect(keys(result.paths())).toEqual(keys(model(a, b)));
    expect(result.equals(FieldSet.of(model(a, b)))).toBe(true);
    expect(result.isEmpty).toBe(model(a, b).length === 0);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('membership and equality are exact', () => {
  const property = fc.property(paths, paths, (a, b) => {
    for (const path of b) expect(FieldSet.of(a).has(path)).toBe(holds(a, path));
    expect(FieldSet.of(a).equals(FieldSet.of(b))).toBe(keys(a).join() === keys(b).join());
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('FieldsV1 round-trips', () => {
  const property = fc.property(paths, (list) => {
    expect(keys(FieldSet.fromFieldsV1(FieldSet.of(list).toFieldsV1()).paths())).toEqual(keys(list));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('keys are read as values, however they are spelled', () => {
  const set = FieldSet.fromFieldsV1({ 'k:{"protocol": "\\u0054CP", "port": 80}': { '.': {}, 'f:name': {} } });
  const item = 'k:{"port":80,"protocol":"TCP"}';
  expect(set.paths()).toEqual([[item], [item, 'f:name']]);
});
