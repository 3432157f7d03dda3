import { expect, test } from 'vitest';
import { formatPath } from '../../server/src/engine/path';
import { changesValue, valuesOf } from '../../server/src/findings/changes';
import { env, web } from '../engine/writes/vocabulary';
import { assess, ssa } from './check';

const keys = (count: number) => ({ data: Object.fromEntries(Array.from({ length: count }, (_, i) => [`k${i}`, '1'])) });
const volume = (source: object) => web({}, {}, { volumes: [{ name: 'v', ...source }] });

function changes(kind: string, before: object, after: object): string[] {
  const all = assess(kind, [ssa('ci', before), ssa('ci', after)]).changes.filter(changesValue);
  return all.map(({ type, path }) => `${type} ${formatPath(path.slice(-2))}`);
}

test.each<[string, object, object, string[]]>([
  ['each item of a list that comes', web(), env('A B'), ['added .env[name="A"]', 'added .env[name="B"]']],
  ['another order', env('A B'), env('B A'), ['reordered [name="web"].env']],
  ['no other order where an item comes before the rest', env('A B'), env('C A B'), ['added .env[name="C"]']],
  [
    'a struct that comes as one',
    web(),
    web({ livenessProbe: { tcpSocket: { port: 80 } } }),
    ['added [name="web"].livenessProbe'],
  ],
  [
    'a list that is owned whole as one',
    web({ args: ['a'] }),
    web({ args: ['b', 'c'] }),
    ['modified [name="web"].args'],
  ],
  [
    'each field that fills an empty struct',
    volume({ emptyDir: {} }),
    volume({ emptyDir: { medium: 'Memory' } }),
    ['added .emptyDir.medium'],
  ],
  ['an empty struct that comes', web(), web({ securityContext: {} }), ['added [name="web"].securityContext']],
])('the changes count %s', (_, before, after, expected) => {
  expect(changes('Deployment', before, after)).toEqual(expected);
});

test('up to twenty keys that come together are each a change, and more are one', () => {
  expect(changes('ConfigMap', {}, keys(20))).toHaveLength(20);
  expect(changes('ConfigMap', {}, keys(21))).toEqual(['added .data']);
});

test("an object's values are without the server's and kubectl's bookkeeping", () => {
  const server = {
    managedFields: [],
    resourceVersion: '1',
    generation: 1,
    uid: 'a',
    creationTimestamp: 'a',
    selfLink: 'a',
  };
  const annotations = {
    'kubectl.kubernetes.io/last-applied-configuration': '{}',
    'deprecated.daemonset.template.generation': '1',
  };
  const object = { metadata: { name: 'a', ...server, annotations }, status: { ready: true } };
  expect(valuesOf(object, false)).toEqual({ metadata: { name: 'a' } });
  expect(valuesOf(object, true)).toEqual({ metadata: { name: 'a' }, status: { ready: true } });
});
