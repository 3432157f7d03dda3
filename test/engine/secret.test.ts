import { expect, test } from 'vitest';
import { LAST_APPLIED } from '../../server/src/engine/object';
import { masked } from '../../server/src/engine/secret';

const VALUE = 'hunter2-marker';
const ENCODED = Buffer.from(VALUE).toString('base64');
const secret = (body: object, annotations = {}): any => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { annotations },
  ...body,
});

test.each([
  ['data', secret({ data: { k: ENCODED } })],
  ['a mistyped key', secret({ stringdata: { k: VALUE } })],
  ['a key that lost its indentation', secret({ password: VALUE })],
  ['last-applied', secret({}, { [LAST_APPLIED]: JSON.stringify(secret({ stringData: { k: VALUE } })) })],
  ["another tool's copy, which cannot be read", secret({}, { 'objectset.rio.cattle.io/applied': ENCODED })],
  ['an annotation that repeats a value', secret({ data: { k: ENCODED } }, { note: `it is ${VALUE}` })],
])('%s is masked', (_, object) => {
  const text = JSON.stringify(masked(object));
  expect(text).toContain('***');
  expect(text).not.toMatch(new RegExp(`${VALUE}|${ENCODED}`));
});

test('keys, the type and other annotations stay', () => {
  const shown = masked(secret({ type: 'Opaque', stringData: { k: 'true' } }, { sync: 'true' }));
  expect(shown).toEqual(secret({ type: 'Opaque', stringData: { k: '***' } }, { sync: 'true' }));
});
