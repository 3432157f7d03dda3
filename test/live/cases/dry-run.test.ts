import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { ControlPlane } from '../../support/control-plane';
import { LspClient } from '../../support/lsp-client';
import { type Case, readCase, Stage } from './stage';

const ADMISSION = '/apis/admissionregistration.k8s.io/v1';
const ASK = '--context writer --dry-run=server';

let plane: ControlPlane;
let webhook: https.Server;

beforeAll(async () => {
  plane = await ControlPlane.start();
  plane.dryRunsAskedFor = true;
  await addPolicy('deployments', 'object.spec.replicas <= 5', "'object.spec.replicas must be at most 5'");
  await addPolicy('secrets', "!('banned' in object.data)", "'this is banned: ' + string(object.data.banned)");
  webhook = await startWebhook();
  const probe = (kind: string, body: object) =>
    plane.request('POST', `/api/v1/namespaces/default/${kind}?dryRun=All`, { metadata: { name: 'guarded' }, ...body });
  // The server takes a moment to pick up new admission rules.
  await vi.waitUntil(
    async () => (await probe('configmaps', { data: { size: '1' } })).json.data?.size === 'fixed',
    60_000,
  );
  await vi.waitUntil(async () => (await probe('secrets', { data: { banned: 'eA==' } })).status === 422, 60_000);
});

afterAll(async () => {
  webhook?.close().closeAllConnections();
  await plane?.stop();
});

const guarded = (manifest: string) => manifest.replace('name: web', 'name: guarded');
const tooMany: Case = {
  setup: [{ kubectl: 'apply --server-side -f -', stdin: guarded(readCase('basics/ssa-creates').manifest) }],
  manifest: guarded(readCase('basics/ssa-creates').manifest).replace('replicas: 3', 'replicas: 9'),
  apply: '--server-side',
};

test.each(['--server-side', ''])("a policy's refusal lands on its line: apply %s", async (apply) => {
  const stage = await Stage.play(plane, { ...tooMany, apply });
  expect((await stage.predict()).outcome).toBe('change');
  const { outcome, findings } = await stage.predict(ASK);
  expect(outcome).toBe('rejected');
  expect(findings).toMatchObject([{ code: 'apply-rejected', line: 6, message: expect.stringContaining('at most 5') }]);
  expect((await stage.apply()).stderr).toContain('at most 5');
});

test('without the right to patch, the local answer stands and says so', async () => {
  const stage = await Stage.play(plane, tooMany);
  const { outcome, notes } = await stage.predict('--context reader --dry-run=server');
  expect([outcome, notes]).toEqual(['change', [expect.stringMatching(/right to patch.*local answer stands/)]]);
});

test("validation that only the server has lands on the list item's line", async () => {
  const bad = `${readCase('basics/csa-creates').manifest}        securityContext:\n          appArmorProfile: {type: Localhost}\n`;
  const stage = await Stage.play(plane, { manifest: bad });
  const { findings } = await stage.predict(ASK);
  const line = bad.split('\n').findIndex((text) => text.includes('appArmorProfile')) + 1;
  expect(findings).toMatchObject([{ code: 'apply-rejected', line }]);
  expect((await stage.apply()).stderr).toContain('appArmorProfile');
});

test('what a mutating webhook changes is in the result, and is reported', async () => {
  const manifest = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: guarded\ndata:\n  size: large\n';
  const stage = await Stage.play(plane, { manifest, apply: '--server-side' });
  const { findings, result } = await stage.predict(ASK);
  expect(findings).toMatchObject([{ code: 'change-ignored', path: '.data.size', line: 6, predicted: 'fixed' }]);
  await stage.apply();
  expect(result.data).toEqual((await stage.live()).data);
});

test.each(['incidents/migrate-partial-deletes-ssa', 'helm/helm4-migrates'])(
  'a migration, which the dry run hides, is still predicted: %s',
  async (name) => {
    const stage = await Stage.play(plane, readCase(name));
    const { outcome, result, notes } = await stage.predict(ASK);
    expect([outcome, notes]).toEqual(['change', ["The server's dry run agrees."]]);
    await stage.apply();
    const { data, spec } = await stage.live();
    expect([result.data, result.spec]).toEqual([data, spec]);
  },
);

test("a Secret's value in the server's message is masked", async () => {
  const manifest = 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: guarded\nstringData:\n  banned: hunter2-marker\n';
  const stage = await Stage.play(plane, { manifest });
  const report = JSON.stringify(await stage.predict(ASK));
  const encoded = Buffer.from('hunter2-marker').toString('base64');
  expect((await stage.apply()).stderr).toMatch(new RegExp(`hunter2-marker|${encoded}`));
  expect(report).toContain('this is banned: ***');
  expect(report).not.toMatch(new RegExp(`hunter2-marker|${encoded}`));
});

test('Confirm With Server shows the refusal until its field is edited', async () => {
  const stage = await Stage.play(plane, tooMany);
  const settings = { context: 'writer', namespace: stage.namespace };
  const client = await LspClient.start({ env: plane.env, settings, initializationOptions: { extras: true } });
  const document = client.open(stage.file);
  await document.shows();
  await client.request('applylens/confirm', { uri: document.uri });
  expect((await document.shows('apply-rejected'))[0]!.range.start.line).toBe(5);
  const published = client.all('textDocument/publishDiagnostics').length;
  await plane.must(['annotate', '-n', stage.namespace, 'deployment/guarded', 'seen=1']);
  await client.until(() => client.all('textDocument/publishDiagnostics').length > published);
  await document.shows('apply-rejected');
  document.replace('apiVersion:', '# A note.\napiVersion:');
  document.replace('  name: guarded', '  name: guarded\n  annotations: {team: shop}');
  expect((await document.shows('apply-rejected'))[0]!.range.start.line).toBe(7);
  document.replace('replicas: 9', 'replicas: 4');
  await document.shows();
  await client.stop();
});

// It stops the webhook, so it comes last.
test('a webhook that is down refuses the apply', async () => {
  webhook.close().closeAllConnections();
  const stage = await Stage.play(plane, { manifest: 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: guarded}\n' });
  expect((await stage.predict(ASK)).findings).toMatchObject([
    { message: expect.stringContaining('failed calling webhook') },
  ]);
  expect((await stage.apply()).stderr).toContain('failed calling webhook');
});

/** Both the policies and the webhook look only at objects named `guarded`. */
const matchConditions = [{ name: 'guarded', expression: "object.metadata.name == 'guarded'" }];
const rulesFor = (resource: string) => [
  { apiGroups: ['*'], apiVersions: ['*'], resources: [resource], operations: ['CREATE', 'UPDATE'] },
];

async function addPolicy(name: string, expression: string, messageExpression: string) {
  // Who applies is not known ahead, so only the server can evaluate this.
  const validations = [{ expression: `request.userInfo.username == 'root' || ${expression}`, messageExpression }];
  const spec = { matchConstraints: { resourceRules: rulesFor(name) }, matchConditions, validations };
  await plane.request('POST', `${ADMISSION}/validatingadmissionpolicies`, { metadata: { name }, spec });
  const binding = { metadata: { name }, spec: { policyName: name, validationActions: ['Deny'] } };
  await plane.request('POST', `${ADMISSION}/validatingadmissionpolicybindings`, binding);
}

async function startWebhook() {
  const [cert, key] = [readFileSync(plane.caFile), readFileSync(plane.caFile.replace(/crt$/, 'key'))];
  const patch = Buffer.from(JSON.stringify([{ op: 'add', path: '/data/size', value: 'fixed' }])).toString('base64');
  const server = https.createServer({ cert, key }, async (request, response) => {
    const { apiVersion, kind, request: asked } = JSON.parse(Buffer.concat(await request.toArray()).toString());
    response.setHeader('content-type', 'application/json');
    response.end(
      JSON.stringify({ apiVersion, kind, response: { uid: asked.uid, allowed: true, patchType: 'JSONPatch', patch } }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const clientConfig = {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    caBundle: cert.toString('base64'),
  };
  const hook = {
    name: 'size.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig,
    matchConditions,
  };
  const webhooks = [{ ...hook, rules: rulesFor('configmaps') }];
  await plane.request('POST', `${ADMISSION}/mutatingwebhookconfigurations`, { metadata: { name: 'size' }, webhooks });
  return server;
}
