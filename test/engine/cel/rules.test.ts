import { describe, expect, it } from 'vitest';
import { policies } from '../../../server/src/engine/admission/policy';
import { known } from '../../../server/src/engine/fact';
import type { Kind } from '../../../server/src/engine/kind';
import { formatPath } from '../../../server/src/engine/path';
import { validate } from '../../../server/src/engine/store/validation/validate';

function kindOf(apiVersion: string, kind: string, Root: any = {}): Kind {
  const resource = { apiVersion, kind, plural: 'things', namespaced: true, subresources: [], servedAt: [apiVersion] };
  return { resource, server: { major: 1, minor: 34, patch: 0 }, components: { Root }, root: 'Root', builtIn: false };
}

describe("a CRD's rule", () => {
  const widget = (size: number) => ({ metadata: { name: 'a' }, spec: { size } });
  function judged(rule: object, size: number, { atRoot = false, live = undefined as any } = {}) {
    const rules = { 'x-kubernetes-validations': [rule].flat() };
    const spec = { type: 'object', properties: { size: { type: 'integer' } }, ...(!atRoot && rules) };
    const kind = kindOf('example.com/v1', 'Widget', { type: 'object', properties: { spec }, ...(atRoot && rules) });
    return validate(widget(size), { kind, live, now: '' });
  }

  it('is unverified where it cannot be evaluated', () => {
    const message =
      'The rule "too odd" of Widget.example.com was not evaluated: it calls isOdd, which is not known here.';
    expect(judged({ rule: 'self.size.isOdd()', message: 'too odd' }, 1)).toEqual({
      problems: [],
      unverified: [{ type: 'rule', name: 'self.size.isOdd()', message }],
    });
  });

  it('points at the field that decided it, if it is on the whole object', () => {
    expect(judged({ rule: "self.metadata.name == 'b' || self.spec.size < 3" }, 5, { atRoot: true }).problems).toEqual([
      { cause: 'invalid-value', path: ['f:spec', 'f:size'], detail: expect.stringContaining('self.spec.size < 3') },
    ]);
  });

  it('shares one problem with the other rules that fault its field', () => {
    const rules = [
      { rule: 'self.size < 3', message: 'too large' },
      { rule: 'self.size % 2 == 0', message: 'odd' },
    ];
    expect(judged(rules, 5).problems).toMatchObject([{ detail: 'The CRD says: too large. The CRD says: odd' }]);
  });

  it('only warns of a value that the write leaves as it is', () => {
    const rule = { rule: 'self.size < 3', message: 'too large', fieldPath: "['size']" };
    expect(judged(rule, 5, { live: widget(5) })).toMatchObject({
      problems: [],
      warnings: [{ path: ['f:spec', 'f:size'] }],
    });
    expect(judged(rule, 5, { live: widget(4) }).problems).toMatchObject([{ detail: 'The CRD says: too large' }]);
  });
});

describe('a policy', () => {
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'web', namespace: 'shop', labels: { team: 'a' } },
    spec: {
      hostNetwork: true,
      initContainers: [{ name: 'init', image: 'init:latest' }],
      containers: [
        { name: 'web', image: 'web:1', args: ['a', 'b'], resources: {} },
        { name: 'side', image: 'side', securityContext: { privileged: true } },
      ],
    },
  };
  function judged(validation: string | object, { object = pod as any, spec = {}, binding = {}, facts = {} } = {}) {
    const metadata = { name: 'safe' };
    const validations = [typeof validation === 'string' ? { expression: validation } : validation];
    const all = {
      policies: known<any>([{ metadata, spec: { validations, ...spec } }]),
      bindings: known<any>([{ metadata, spec: { policyName: 'safe', validationActions: ['Deny'], ...binding } }]),
    };
    return policies({ kind: kindOf('v1', object.kind), object, live: undefined, facts: { ...all, ...facts } });
  }
  const variables = [{ name: 'all', expression: 'object.spec.containers + object.spec.initContainers' }];

  it.each([
    ["object.spec.containers.all(c, c.name != '' && c.image.contains(':'))", '.spec.containers[1].image'],
    ["object.metadata.namespace == 'system' || !object.spec.hostNetwork", '.spec.hostNetwork'],
    ['!object.spec.hostNetwork || has(object.metadata.labels.exempt)', '.spec.hostNetwork'],
    ["object.metadata.labels.team == 'a' ? !object.spec.hostNetwork : true", '.spec.hostNetwork'],
    [
      '!object.spec.containers.exists(c, c.?securityContext.privileged.orValue(false))',
      '.spec.containers[1].securityContext.privileged',
    ],
    ["variables.all.map(c, c.image).all(i, !i.endsWith(':latest'))", '.spec.initContainers[0].image'],
    ["size(variables.all.filter(c, c.image == 'side')) == 0", '.spec.containers[1].image'],
    ["object.spec.containers.exists(c, c.name == 'proxy')", '.spec.containers'],
    ["object.spec.containers.all(c, ['a/', 'b/'].exists(r, c.image.startsWith(r)))", '.spec.containers[0].image'],
    ['object.spec.containers.all(c, has(c.resources.limits))', '.spec.containers[0].resources.limits'],
    ["object.spec.containers[0].args.all(a, a != 'b')", '.spec.containers[0].args[1]'],
    ["object.metadata.labels.all(key, key != 'team')", '.metadata.labels.team'],
    ["object.metadata.annotations['a'] == 'b'", '.metadata.annotations'],
  ])('points, for %s, at %s', (expression, path) => {
    expect(judged(expression, { spec: { variables } }).problems?.map((each) => formatPath(each.path))).toEqual([path]);
  });

  it.each([
    ["request.userInfo.username == 'ci'", 'it depends on who applies'],
    ["authorizer.group('').resource('pods').check('create').allowed()", 'it depends on who applies'],
    ["object.metadata.uid != ''", 'it reads uid, which the server has yet to set'],
    ['has(namespaceObject.metadata.labels)', 'it reads the namespace, which could not be read'],
  ])('leaves %s unverified', (expression, why) => {
    const message = `The ValidatingAdmissionPolicy safe was not evaluated: ${why}.`;
    expect(judged(expression)).toEqual({ unverified: [{ type: 'policy', name: 'safe', message }] });
  });

  it('answers where it makes no difference who applies', () => {
    const spec = { matchConditions: [{ expression: "request.userInfo.username != 'admin'" }] };
    expect(judged("request.userInfo.username == 'ci' || object.spec.hostNetwork")).toEqual({});
    expect(judged('true', { spec })).toEqual({});
    expect(Object.keys(judged('false', { spec }))).toEqual(['unverified']);
  });

  it('does not take a parameter that cannot be read for a missing one', () => {
    const given = {
      spec: { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } },
      binding: { paramRef: { name: 'a' } },
    };
    const withParameter = (fact: object) =>
      judged('true', { ...given, facts: { parameters: new Map([['safe', fact]]) } });
    expect(Object.keys(withParameter({ is: 'unreadable' }))).toEqual(['unverified']);
    expect(Object.keys(withParameter(known([])))).toEqual(['problems']);
  });

  it.each([
    { expression: 'false', messageExpression: 'object.data.password' },
    { expression: 'object.metadata[object.data.password]' },
  ])("shows no Secret's value for %o", (validation) => {
    const object = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' }, data: { password: 'aHVudGVy' } };
    const { problems } = judged(validation, { object });
    expect(problems).toHaveLength(1);
    expect(JSON.stringify(problems)).not.toContain('aHVudGVy');
  });
});
