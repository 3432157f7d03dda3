import { readFileSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { ControlPlane } from '../../support/control-plane';
import { readCase, Stage } from './stage';

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start();
});
afterAll(() => plane?.stop());

const replicas = (count: number) => ({ spec: { replicas: count } });
const pod = (spec: object) => ({ spec: { template: { spec } } });
const container = (fields: object) => pod({ containers: [fields] });
const without = (key: string) => expect.not.objectContaining({ [key]: expect.anything() });

/** A case, the start of a fix's title, and what the object must say after the fix and a real apply. */
const REMEDIES: [string, string, object][] = [
  ['incidents/hpa-replicas-ssa', 'Remove replicas and leave it to the autoscaler (stays 7)', replicas(7)],
  ['incidents/hpa-replicas-ssa', 'Match the live value 7 and share ownership', replicas(7)],
  ['incidents/hpa-replicas-ssa', 'Copy the command with --force-conflicts (7 → 2', replicas(2)],
  ['basics/route-defaults-ssa', 'Remove all 2 fields', { spec: { parentRefs: [{ name: 'edge' }] } }],
  ['basics/route-defaults-ssa', 'Match the live values of all 2 fields', { spec: { rules: [{ timeout: '30s' }] } }],
  ['basics/yaml-bare-y', 'Quote the value', { data: { shared: 'y' } }],
  ['incidents/hpa-replicas-csa', 'Hand replicas over to the autoscaler (stays 7)', replicas(7)],
  ['incidents/replicas-removed-csa', 'Hand replicas over to the autoscaler (stays 7)', replicas(7)],
  ['basics/ssa-with-autoscaler', 'Hand replicas over to the autoscaler (stays 3)', replicas(3)],
  ['basics/ssa-release-last-owner', 'Hand replicas over (stays 5)', replicas(5)],
  ['basics/csa-undoes-scale-to-zero', 'Match the live value 0', replicas(0)],
  ['basics/certificate-csa', 'Hand dnsNames over', { spec: { dnsNames: ['a.example.com', 'b.example.com'] } }],
  ['incidents/cr-map-list-csa', 'Add backends[canary]', { spec: { backends: [{}, { name: 'canary', weight: 30 }] } }],
  ['incidents/migrate-partial-deletes-ssa', 'Add all 2 fields', { data: { host: 'db', port: '5432', timeout: '30' } }],
  [
    'incidents/migrate-partial-deletes-ssa',
    'Copy the command that removes last-applied',
    { data: { host: 'db', port: '5432' } },
  ],
  ['incidents/migrate-fieldref-default-ssa', 'Match the live value', container({ env: [{ name: 'NODE' }] })],
  ['incidents/coowned-key-left-ssa', 'Copy the command that removes data.debug', { data: without('debug') }],
  ['incidents/stringdata-key-left-ssa', 'Copy the command that removes data.old', { data: without('old') }],
  ['incidents/create-then-apply-selector', 'Set selector.app to null', { spec: { selector: without('app') } }],
  ['incidents/serviceaccount-left-csa', 'Set serviceAccountName to default', pod({ serviceAccountName: 'default' })],
  ['incidents/serviceaccount-left-csa', 'Copy the command that removes', pod(without('serviceAccountName'))],
  ['incidents/env-value-to-valuefrom-csa', 'Set env[TOKEN].value to null', container({ env: [without('value')] })],
  [
    'incidents/probe-handler-switch-ssa',
    'Copy the command that changes',
    container({ livenessProbe: without('tcpSocket') }),
  ],
  ['incidents/recreate-strategy-ssa', 'Copy the command that changes', { spec: { strategy: { type: 'Recreate' } } }],
  ['incidents/port-renumber-ssa', 'Copy the command that changes', { spec: { ports: [{ port: 8080 }] } }],
  ['incidents/crd-conversion-left-ssa', 'Copy the command that changes', { spec: { conversion: without('webhook') } }],
  ['incidents/cr-empty-object-ssa', 'Copy the command that removes retry', { spec: { retry: without('limit') } }],
  [
    'incidents/removed-apiversion-ssa',
    'Copy the command that deletes the managedFields entry',
    { spec: { size: 2, color: 'red' } },
  ],
  ['incidents/exported-managedfields-ssa', 'Remove metadata.managedFields', { data: { a: '2' } }],
  ['incidents/exported-resourceversion-csa', 'Remove metadata.resourceVersion', { data: { a: '2' } }],
  [
    'incidents/immutable-selector-csa',
    'Match the live value',
    { spec: { template: { metadata: { labels: { version: 'two' } } } } },
  ],
  [
    'incidents/immutable-selector-csa',
    'Copy the command that deletes the Deployment',
    { spec: { selector: { matchLabels: { version: 'two' } } } },
  ],
  [
    'incidents/annotation-too-long-csa',
    'Copy the command that applies it with kubectl apply --server-side',
    { data: { p60: expect.any(String) } },
  ],
  [
    'incidents/port-second-protocol-csa',
    'Copy the command that applies it with kubectl apply --server-side',
    { spec: { ports: [{}, { protocol: 'UDP' }] } },
  ],
  [
    'incidents/env-duplicate-cleanup-csa',
    'Copy the command that applies it with kubectl replace',
    container({ env: [{ name: 'REGION' }, { name: 'LEVEL' }] }),
  ],
  ['helm/helm3-leaves-custom-drift', 'Copy the command that writes secretName', { spec: { secretName: 'site-tls' } }],
  ['helm/helm4-conflict', 'Remove replicas and leave it to the autoscaler (stays 5)', replicas(5)],
  ['helm/helm4-conflict', 'Copy the command with --force-conflicts', replicas(3)],
];

test.each(REMEDIES)('%s: %s', async (name, title, promised) => {
  const stage = await Stage.play(plane, readCase(name));
  const fix = await take(stage, title);
  if (fix.title.includes('step 1 of 2')) {
    expect(fix).toMatchObject({ preferred: false, edits: [] });
    await take(stage, 'Remove ');
  }
  // A command that is itself the apply takes the usual one's place.
  if (!/^(kubectl (apply|replace) -|helm upgrade)/.test(fix.command ?? '')) {
    expect(await stage.apply()).toMatchObject({ status: 0 });
  }
  expect(await stage.live()).toMatchObject(promised);
});

test('a repeated key is mended, and the conflict behind it is then forced', async () => {
  const stage = await Stage.play(plane, readCase('incidents/env-duplicate-ssa'));
  await take(stage, 'Keep the last');
  await take(stage, 'Copy the command with --force-conflicts');
  expect(await stage.live()).toMatchObject(container({ env: [{ name: 'LEVEL', value: 'debug' }] }));
});

test('a migration that stops halfway says that the next apply will fail, and it does', async () => {
  const stage = await Stage.play(plane, readCase('incidents/migrate-stops-halfway-ssa'));
  expect((await stage.predict()).findings).toMatchObject([{ message: expect.stringContaining('next apply') }]);
  expect(await stage.apply()).toMatchObject({ status: 0, stderr: expect.stringContaining('Warning') });
  expect(await stage.apply()).toMatchObject({ status: 1, stderr: expect.stringContaining('Required value') });
});

test('ignoring a finding hides it, and the outcome still says what happens', async () => {
  const stage = await Stage.play(plane, readCase('basics/ssa-after-scale'));
  await take(stage, 'Ignore ssa-conflict here');
  expect(await stage.predict()).toMatchObject({ outcome: 'rejected', findings: [] });
  expect((await stage.apply()).stderr).toContain('conflict');
});

/** Runs a fix's command, and then makes its edits. */
async function take(stage: Stage, title: string) {
  const fixes = (await stage.predict()).findings.flatMap((finding: any) => finding.fixes);
  const fix = fixes.find((each: any) => each.title.startsWith(title));
  expect(fix, `among: ${fixes.map((each: any) => each.title).join(' | ')}`).toBeDefined();
  if (fix.command) expect(await stage.shell(fix.command)).toMatchObject({ status: 0 });
  const edits = fix.edits.map(({ line, column, endLine, endColumn, newText }: any) => ({
    range: { start: { line: line - 1, character: column - 1 }, end: { line: endLine - 1, character: endColumn - 1 } },
    newText,
  }));
  const document = TextDocument.create('', 'yaml', 1, readFileSync(stage.file, 'utf8'));
  writeFileSync(stage.file, TextDocument.applyEdits(document, edits));
  return fix;
}
