import { expect, test } from 'vitest';
import { wantsDefinition } from '../../../server/src/engine/writes/versions';
import { play } from './play';
import { recordedKind } from './recording';
import { autoscaler, csa, merge, ownedBy, put, ssa, widget } from './vocabulary';

const bounds = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 9 };
const cpu = { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 75 } } };
const owning = (spec: object) => [
  put('one', { spec: bounds }),
  ownedBy('legacy', 'autoscaling/v1', { 'f:spec': spec }),
];
const cpuOwner = owning({ 'f:targetCPUUtilizationPercentage': {} });

test.each([ssa('ci', { spec: { metrics: [cpu] } }), csa({ spec: { metrics: [cpu] } })])(
  'a change that may reach a path of another version is unknown',
  async (step) => {
    const { result } = await play(autoscaler(...cpuOwner, step));
    expect(result).toMatchObject({ status: 'unknown', path: ['f:spec', 'f:metrics'] });
  },
);

test('so is a change inside what another version may own whole', async () => {
  const history = autoscaler(
    ...owning({ 'f:scaleTargetRef': {} }),
    ssa('ci', { spec: { scaleTargetRef: { name: 'shop' } } }),
  );
  expect((await play(history)).outcome).toBe('unknown');
});

test('an apply that changes only metadata is known', async () => {
  const history = autoscaler(...cpuOwner, ssa('ci', { metadata: { labels: { a: '1' } }, spec: bounds }));
  expect((await play(history)).outcome).toBe('stored');
});

test('an entry that owns only status and metadata never matters', async () => {
  const fields = { 'f:status': { 'f:old': {} }, 'f:metadata': { 'f:labels': { 'f:gone': {} } } };
  const history = widget(
    put('one', {}),
    ownedBy('controller', 'example.com/v1beta1', fields),
    ssa('ci', { spec: { note: 'a' } }),
  );
  expect((await play(history)).outcome).toBe('stored');
});

const unserved = widget(
  put('one', { spec: { note: 'a' } }),
  ownedBy('old', 'example.com/v1alpha2', { 'f:spec': { 'f:note': {} } }),
);

test('only the CRD tells an unserved version from a removed one', async () => {
  const { object: live } = await play(unserved);
  const kind = recordedKind('example.com/v1', 'Widget');
  expect([wantsDefinition({ kind, live }), wantsDefinition({ kind, live: undefined })]).toEqual([true, false]);

  const statusWith = async (definition: any, step = ssa('ci', { spec: { port: 1 } })) => {
    const subject = {
      apiVersion: 'example.com/v1',
      kind: 'Widget',
      namespace: 'shop',
      name: 'web',
      collection: '',
      live,
    };
    return step(subject).predict({ kind, live, now: '2025-01-02T00:00:00Z', definition });
  };
  const removed = { spec: { versions: [{ name: 'v1' }] } };
  expect(await statusWith(unserved.definition)).toMatchObject({ status: 'stored' });
  expect(await statusWith(undefined)).toMatchObject({ status: 'unknown' });
  expect(await statusWith(removed)).toMatchObject({
    problems: [{ cause: 'removed-version', owner: { manager: 'old' } }],
  });
  expect(await statusWith(removed, merge('editor', { spec: { port: 1 } }))).toMatchObject({ status: 'stored' });
});
