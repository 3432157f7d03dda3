import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Kind } from '../../../server/src/engine/kind';
import { formatPath } from '../../../server/src/engine/path';
import { decode, emptyObject } from '../../../server/src/engine/store/decode';
import { store } from '../../../server/src/engine/store/store';
import type { Problem } from '../../../server/src/engine/write';

const string = { type: 'string' };
const struct = (properties: object) => ({ type: 'object', properties });
const mapOf = (additionalProperties: object) => ({ type: 'object', additionalProperties });
const core = (name: string) => ({ $ref: `io.k8s.api.core.v1.${name}` });
const keyed = (items: object) => ({
  type: 'array',
  items,
  'x-kubernetes-list-type': 'map',
  'x-kubernetes-list-map-keys': ['name'],
});
const metadata = { $ref: 'io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta', default: {} };
const root = (fields: object) => struct({ apiVersion: string, kind: string, metadata, ...fields });

const components = {
  [metadata.$ref]: struct({ name: string, uid: string, labels: mapOf(string), annotations: mapOf(string) }),
  [core('Secret').$ref]: root({ data: mapOf({ ...string, format: 'byte' }), stringData: mapOf(string), type: string }),
  [core('PodTemplate').$ref]: root({ template: { ...core('PodTemplateSpec'), default: {} } }),
  [core('PodTemplateSpec').$ref]: struct({ spec: { ...core('PodSpec'), default: {} } }),
  [core('PodSpec').$ref]: struct({ containers: keyed(core('Container')) }),
  [core('Container').$ref]: struct({ name: string, image: string, livenessProbe: core('Probe') }),
  [core('Probe').$ref]: struct({ exec: struct({}), tcpSocket: struct({}) }),
  Widget: root({
    spec: struct({ retry: struct({ limit: { type: 'integer' } }), tags: { type: 'array', items: string } }),
  }),
};

function kindOf(name: string): Kind {
  const builtIn = name !== 'Widget';
  const resource = { apiVersion: 'v1', kind: name, plural: '', namespaced: true, subresources: [], servedAt: [] };
  return {
    resource,
    server: { major: 1, minor: 34, patch: 0 },
    components,
    root: builtIn ? core(name).$ref : name,
    builtIn,
  } as Kind;
}

function problemsOf(name: string, object: any, source?: 'merged'): string[] {
  const kind = kindOf(name);
  const decoded = decode(kind, object, source);
  const result = store(decoded.object, { kind, live: undefined, now: '' });
  const spell = ({ cause, path, rivals = [] }: Problem) => [cause, ...[path, ...rivals].map(formatPath)].join(' ');
  return [...decoded.problems, ...(result.status === 'invalid' ? result.problems : [])].map(spell);
}

describe('problems', () => {
  it('name both fields of a doubled one-of, by their keys', () => {
    const containers = [{ name: 'web', image: 'web', livenessProbe: { exec: {}, tcpSocket: {} } }];
    const probe = '.template.spec.containers[name="web"].livenessProbe';
    expect(problemsOf('PodTemplate', { template: { spec: { containers } } })).toEqual([
      `one-of ${probe}.exec ${probe}.tcpSocket`,
    ]);
  });

  it('go on by index below a leaf', () => {
    expect(problemsOf('Widget', { spec: { tags: ['a', 1] } })).toEqual(['wrong-type .spec.tags[1]']);
  });

  it('include a null in a custom resource only after a server-side merge', () => {
    expect(problemsOf('Widget', { spec: { retry: null } })).toEqual([]);
    expect(problemsOf('Widget', { spec: { retry: null } }, 'merged')).toEqual(['null-left .spec.retry']);
  });

  it('never hold the value of a Secret', () => {
    const { problems } = decode(kindOf('Secret'), { data: { a: 'hunter2!' }, stringData: { b: 424242 } });
    expect(problems.map(({ detail }) => detail)).toEqual(['must be base64', 'must be a string, not a number']);
  });
});

it('treats __proto__ and constructor as plain keys', () => {
  const { object, problems } = decode(kindOf('Secret'), JSON.parse('{"stringData":{"__proto__":"a"},"constructor":1}'));
  expect(JSON.stringify(object.data)).toBe('{"__proto__":"YQ=="}');
  expect(problems).toMatchObject([{ cause: 'unknown-field', path: ['f:constructor'] }]);
});

it('starts a creation from the structs that are always there, without defaults', () => {
  const template = { spec: { containers: null } };
  expect(emptyObject(kindOf('PodTemplate'))).toEqual({ apiVersion: 'v1', kind: 'PodTemplate', metadata: {}, template });
});

it('neither throws on a misshapen object nor changes it', () => {
  const key = fc.constantFrom(
    ...'metadata labels name template spec containers livenessProbe data stringData tags'.split(' '),
  );
  const { map } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom(null, '', 'a', 1, true),
      tie('map'),
      fc.array(tie('value'), { maxLength: 2 }),
    ),
    map: fc.dictionary(key, tie('value'), { maxKeys: 4 }),
  }));
  const survives = (name: string, object: unknown) => {
    const before = JSON.stringify(object);
    problemsOf(name, object);
    expect(JSON.stringify(object)).toBe(before);
  };
  fc.assert(fc.property(fc.constantFrom('Secret', 'PodTemplate', 'Widget'), map, survives), { seed: 1, numRuns: 1000 });
});
