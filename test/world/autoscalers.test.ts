import { expect, test } from 'vitest';
import { object, web } from '../consequences/shop';
import { applied, checked, CLIENT, forbidden, type Row, stored } from '../findings/history';
import { crd, namespace } from '../support/memory';

const autoscaler = (name: string, target: object = {}, metadata: object = {}) =>
  object(
    'autoscaling/v2',
    'HorizontalPodAutoscaler',
    name,
    { spec: { maxReplicas: 9, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', ...target } } },
    metadata,
  );
const scaledObject = object('keda.sh/v1alpha1', 'ScaledObject', 'queue', { spec: { scaleTargetRef: { name: 'web' } } });
const UNLISTED = forbidden('HorizontalPodAutoscaler');

test.each<[string, Row[1], object[], string[]]>([
  ['each that targets the workload', [stored(autoscaler('a'), autoscaler('b'))], [], ['`a` and `b`']],
  ['not one for another name', [stored(autoscaler('a', { name: 'api' }))], [], []],
  ['not one for another kind', [stored(autoscaler('a', { kind: 'StatefulSet' }))], [], []],
  ['not one for another group', [stored(autoscaler('a', { apiVersion: 'example.com/v1' }))], [], []],
  ['one that comes later in the deploy', [], [autoscaler('a')], ['`a`']],
  ['one of the deploy and of the cluster once', [applied(CLIENT, autoscaler('a'))], [autoscaler('a')], ['`a`']],
  [
    'not one that the deploy turns to another target',
    [applied(CLIENT, autoscaler('a'))],
    [autoscaler('a', { name: 'api' })],
    [],
  ],
  [
    'not one that the deploy makes in another namespace',
    [stored(namespace('other'))],
    [autoscaler('a', {}, { namespace: 'other' })],
    [],
  ],
  ["KEDA's, which needs only a name", [stored(crd('keda.sh/v1alpha1', 'ScaledObject'))], [scaledObject], ['`queue`']],
  ['a doubt where none can be listed', [UNLISTED], [], ['read HorizontalPodAutoscaler']],
  ['no doubt where the deploy has one', [UNLISTED], [autoscaler('a')], ['`a`']],
])('the autoscalers of a workload: %s', async (name, history, more, expected) => {
  const { findings, unverified } = (await checked(name, history, [web(), ...more])).report.objects[0]!;
  const named = findings.map(({ message }) => /the autoscaler (.*?)\. /.exec(message)?.[1]);
  expect([...named, ...unverified.map(({ type, name }) => `${type} ${name}`)]).toEqual(expected);
});
