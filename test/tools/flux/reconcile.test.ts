import { expect, test } from 'vitest';
import { Assessment } from '../../../server/src/findings/assessment';
import { findingsOf } from '../../../server/src/findings/findings';
import { flux } from '../../../server/src/tools/flux/send/reconcile';
import { play } from '../../engine/writes/play';
import { recordedKind } from '../../engine/writes/recording';
import { csa, deployment, merge, secret, ssa, web } from '../../engine/writes/vocabulary';

const PREFIX = 'kustomize.toolkit.fluxcd.io';
const MANAGER = 'kustomize-controller';

const whole = (apiVersion: string, kind: string, body: any, live?: any) => ({
  apiVersion,
  kind,
  ...body,
  metadata: { name: 'web', namespace: live?.metadata.namespace ?? 'shop', ...body.metadata },
});

function reconciled(manifest: any, live?: any, spec: any = {}, lacksNamespace = false) {
  const applier = flux({ metadata: { name: 'apps', namespace: 'flux-system' }, spec }, lacksNamespace);
  const target = { kind: recordedKind(manifest.apiVersion, manifest.kind), live, now: '2025-01-02T00:00:00Z' };
  const assessment = new Assessment({ manifest, target, applier, autoscalers: [] });
  const { outcome, prediction } = assessment;
  return {
    outcome,
    prediction,
    result: assessment.result as any,
    codes: findingsOf(assessment).map(({ code }) => code),
  };
}

const ofWeb = (body: any, live?: any, spec?: object) =>
  reconciled(whole('apps/v1', 'Deployment', body, live), live, spec);

test('adds its labels and the common metadata, and a second reconciliation finds nothing to say', () => {
  const spec = { commonMetadata: { labels: { team: 'a' } } };
  const body = { ...web({ ports: [{ containerPort: 80 }] }), metadata: { labels: { team: 'b' } } };
  const { result } = ofWeb(body, undefined, spec);
  expect(result.metadata.labels).toEqual({
    team: 'a',
    [`${PREFIX}/name`]: 'apps',
    [`${PREFIX}/namespace`]: 'flux-system',
  });
  expect(ofWeb(body, result, spec)).toMatchObject({ outcome: 'unchanged', codes: [] });
});

test("tries the apply before it takes over kubectl's fields", async () => {
  const { object: live } = await play(deployment(csa(web({ livenessProbe: { httpGet: { port: 80 } } }))));
  const changed = web({ livenessProbe: { tcpSocket: { port: 80 } } });
  expect(ofWeb(changed, live)).toMatchObject({ outcome: 'rejected', codes: ['apply-rejected'] });
  const forced = ofWeb(changed, live, { force: true });
  expect(forced.codes).toContain('object-deleted');
  expect(forced.result.spec.template.spec.containers[0].livenessProbe.httpGet).toBeUndefined();
  // With nothing to clash with, the takeover is reached.
  expect(ofWeb(web(), live).result.spec.template.spec.containers[0].livenessProbe).toBeUndefined();
});

test('drops an unknown field of a built-in kind, unless a value has the wrong type', () => {
  expect(ofWeb(web({}, { replica: 2 })).outcome).toBe('create');
  expect(ofWeb(web({}, { replicas: 'two' })).outcome).toBe('rejected');
});

test('does not send a zero value, and so leaves it to its owner', async () => {
  const { object: live } = await play(deployment(ssa(MANAGER, web()), merge('operator', { spec: { paused: true } })));
  const { result, codes } = ofWeb(web({}, { paused: false }), live);
  expect(result.spec.paused).toBe(true);
  expect(codes).not.toContain('forced-takeover');
});

test('sends stringData as data, so a changed value is its own', async () => {
  const { object: live } = await play(secret(ssa(MANAGER, { data: { key: 'b2xk' } })));
  const { result, codes } = reconciled(whole('v1', 'Secret', { stringData: { key: 'new' } }, live), live);
  expect([result.data, codes]).toEqual([{ key: 'bmV3' }, []]);
});

test('refuses an object that has no namespace, and a Secret that is still encrypted', () => {
  expect(reconciled(whole('v1', 'ConfigMap', {}), undefined, {}, true).outcome).toBe('rejected');
  expect(reconciled(whole('v1', 'Secret', { sops: { mac: 'x' } })).outcome).toBe('rejected');
});

test('leaves an object alone that is marked so', async () => {
  const { object: live } = await play(deployment(ssa(MANAGER, web())));
  const marked = { ...web({}, { replicas: 3 }), metadata: { annotations: { [`${PREFIX}/ssa`]: 'IfNotPresent' } } };
  expect(ofWeb(marked, live)).toMatchObject({ outcome: 'unchanged', prediction: { skips: true } });
});
