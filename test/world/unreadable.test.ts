// What a check makes of the things that it is not allowed to read, and of errors.
import { describe, expect, test } from 'vitest';
import { Unavailable } from '../../server/src/cluster/cluster';
import { InputError } from '../../server/src/manifest/input-error';
import { findingFor } from '../../server/src/world/world';
import { binding, object, role, rule } from '../consequences/shop';
import { applied, checked, CLIENT, forbidden, type Row, stored, tells } from '../findings/history';
import { configMap, crd, namespace, printout } from '../support/memory';
import { onTestFinished } from 'vitest';
import { createLens } from '../../server/src/analysis';
import { policyWith } from '../consequences/shop';
import { deployment, secret, setUp } from '../support/memory';
import { web } from '../consequences/shop';

const limits = (cpu: string) =>
  object('v1', 'LimitRange', 'l', { spec: { limits: [{ type: 'Container', max: { cpu } }] } });
const pod = (container: object, spec: object = {}, metadata: object = {}) =>
  object('v1', 'Pod', 'p', { spec: { containers: [{ name: 'a', image: 'a', ...container }], ...spec } }, metadata);
const priority = (name: string) => object('scheduling.k8s.io/v1', 'PriorityClass', name, { value: 1 });
const BIG = { resources: { limits: { cpu: '2' } } };

describe('where the cluster cannot be read', () => {
  test.each<Row>([
    ['a new object may lack its namespace', [forbidden('Namespace')], configMap('c')],
    [
      'an object that exists has its namespace',
      [stored(configMap('c')), forbidden('Namespace')],
      configMap('c', { a: '1' }),
    ],
    ["the deploy's own LimitRange still counts", [forbidden('LimitRange')], [limits('1'), pod(BIG)]],
    [
      "a class that the deploy lacks may be among the cluster's",
      [forbidden('PriorityClass')],
      [priority('low'), pod({}, { priorityClassName: 'high' })],
    ],
    [
      'the limits of a refused write are of no interest',
      [forbidden('LimitRange'), forbidden('Namespace')],
      pod({ image: '' }),
    ],
  ])('%s', tells);
});

test.each<[string, Row[1], object, string, Row[3]?]>([
  [
    'a LimitRange of another namespace does not count',
    [stored({ ...limits('1'), metadata: { name: 'l', namespace: 'other' } })],
    pod(BIG),
    'create',
  ],
  [
    'a LimitRange counts as the deploy has left it',
    [applied(CLIENT, limits('1'))],
    [pod({}, {}, { name: 'first' }), limits('4'), pod({ resources: { limits: { cpu: '2' } } })],
    'create',
  ],
  ['a LimitRange that comes later does not count yet', [], [pod(BIG), limits('1')], 'create'],
  ['a class that the deploy has made counts', [], [priority('high'), pod({}, { priorityClassName: 'high' })], 'create'],
  ['a class that is nowhere gets a Pod refused', [], pod({}, { priorityClassName: 'high' }), 'rejected'],
  [
    'a write that is refused leaves nothing behind',
    [],
    [{ ...priority('high'), value: 2e9 }, pod({}, { priorityClassName: 'high' })],
    'rejected',
  ],
])('%s', async (name, history, file, outcome) => {
  expect((await checked(name, history, file)).report.objects.find((each) => each.name === 'p')).toMatchObject({
    outcome,
  });
});

test('a binding in a Namespace gives rights to that Namespace alone', async () => {
  const inShop = (made: any) => ({ ...made, metadata: { ...made.metadata, namespace: 'shop' } });
  const history = [stored(namespace('other'), inShop(role('r', [rule('*', 'namespaces')])), inShop(binding('r')))];
  const file = ['shop', 'other'].map((name) => namespace(name, { labels: { a: 'b' } }));
  const { report } = await checked('', history, file, { ...CLIENT, as: 'ann' });
  expect(printout(report)).toEqual(['change Namespace shop', 'rejected Namespace other: apply-rejected']);
});

describe('a CRD of the same deploy', () => {
  const at = (version: string) => crd(`example.com/${version}`, 'Widget');
  const widget = (version: string) => object(`example.com/${version}`, 'Widget', 'w');
  const both = at('v1');
  both.spec.versions.push({ ...at('v2').spec.versions[0], storage: false });
  const unserved = structuredClone(both);
  unserved.spec.versions[1].served = false;

  test.each<Row>([
    [
      'that adds a version leaves unknown what the cluster has at it',
      [applied(CLIENT, at('v1'))],
      [both, widget('v2')],
    ],
    ['that stops serving a version leaves its objects unchecked', [applied(CLIENT, both)], [unserved, widget('v2')]],
  ])('%s', tells);
});

test.each<[unknown, string, RegExp]>([
  [new Unavailable('unreachable', 'No answer.'), 'unreachable', /^Not checked\. No answer\.$/],
  [new InputError('Bad file.'), 'bad-input', /^Not checked\. Bad file\.$/],
  [
    new TypeError('hunter2'),
    'internal-error',
    /^Not checked\. Apply Lens failed on this object \(TypeError at \S+unreadable\.test\.ts[:\d]+\)\. Please report it/,
  ],
  [Object.assign(new RangeError('hunter2'), { stack: undefined }), 'internal-error', /\(RangeError\)/],
  ['hunter2', 'internal-error', /\(an error\)/],
])('the error %s is a result, and an error of our own does not quote its message', (error, reason, message) => {
  expect(findingFor(error)).toMatchObject({ code: 'not-checked', reason, message: expect.stringMatching(message) });
});

test("a policy whose parameter is a Secret is not verified from a snapshot, which lacks the Secret's values", async () => {
  const live = [secret('gate', { open: 'no' }), ...policyWith('Secret', 'gate', "params.data.open == 'eWVz'")];
  const project = setUp({ 'a.yaml': deployment('web') }, { live, git: true });
  const options = { files: [project.path('a.yaml')] };
  expect(printout(await project.check(options))).toEqual([expect.stringMatching(/^rejected /)]);
  project.write({ 'cluster.json': (await project.lens.snapshot({ options })).text });
  const lens = createLens({ cwd: project.root, env: {}, log: () => undefined, trusted: true });
  onTestFinished(() => lens.close());
  const { objects } = await lens.check({ options: { ...options, snapshot: project.path('cluster.json') } });
  expect(objects).toMatchObject([{ outcome: 'create', unverified: [{ type: 'policy', name: 'p' }] }]);
});

test("a changed workload's pods are admitted by the limits that the whole deploy leaves", async () => {
  const refused = async (before: string, after: string) => {
    const history = [applied(CLIENT, [limits(before), web({ resources: { limits: { cpu: '1' } } })])];
    return printout((await checked('', history, [web(BIG), limits(after)])).report)[0]!.includes('pods-refused');
  };
  expect([await refused('1', '4'), await refused('4', '1')]).toEqual([false, true]);
});
