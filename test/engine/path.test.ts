import { expect, test } from 'vitest';
import { at, equal, parseJson, stringifyJson, withValue } from '../../server/src/engine/json';
import { follow, formatPath, valueAt } from '../../server/src/engine/path';
import { schemaOf } from '../../server/src/engine/schema';
import { recordedKind } from './writes/recording';

const service = {
  spec: {
    selector: { app: 'web' },
    ports: [
      { port: 53, protocol: 'UDP' },
      { port: 53, name: 'dns' },
    ],
  },
};
const tcp = ['f:spec', 'f:ports', 'k:{"port":53,"protocol":"TCP"}', 'f:name'];

test('a path is printed as the server prints it', () => {
  expect(formatPath(tcp)).toBe('.spec.ports[port=53,protocol="TCP"].name');
  expect(formatPath(['f:finalizers', 'v:"a"', 'i:3'])).toBe('.finalizers[="a"][3]');
});

test('a path finds an item that leaves a key to its default', () => {
  expect(valueAt(service as any, tcp)).toBe('dns');
  expect(follow(service as any, ['f:spec', 'f:ports', 'k:{"port":53,"protocol":"SCTP"}'])).toEqual(['spec', 'ports']);
});

test('the path of a place ends at the first atomic value', () => {
  const schema = schemaOf(recordedKind('v1', 'Service'));
  expect(schema.pathOf(service as any, ['spec', 'ports', 1, 'name'])).toEqual(tcp);
  expect(schema.pathOf(service as any, ['spec', 'selector', 'app'])).toEqual(['f:spec', 'f:selector']);
});

test.each(['{"a":9007199254740993}', '{"__proto__":{"a":1},"b":[-9223372036854775808]}', '{"a":"9007199254740993]"}'])(
  '%s survives parsing',
  (text) => {
    expect(stringifyJson(parseJson(text))).toBe(text);
  },
);

test('inherited names are not keys', () => {
  const object = withValue({}, ['__proto__', 'a'], 1);
  expect([at({}, 'constructor'), at(object, '__proto__', 'a'), equal(object, {})]).toEqual([undefined, 1, false]);
});
