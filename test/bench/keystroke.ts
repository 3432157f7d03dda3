import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Position } from 'vscode-languageserver';
import type { LspDocument } from '../support/lsp-client';
import { shortDeployment } from './manifests';
import { duration, median, repeated, type Row, timed, times } from './row';
import type { Stage } from './stage';

const KEYSTROKES = 100;
export const BETWEEN_KEYS_MS = 50;
/** Longer than the pause after which the server looks up what it has put off. */
export const SETTLE_MS = 1000;

export async function keystroke(stage: Stage): Promise<Row[]> {
  const { file, kubectl } = await stage.oneDeployment();
  const many = stage.write(
    'many.yaml',
    `---\n${(await stage.deployments('many', 500, shortDeployment)).join('---\n')}`,
  );
  await stage.scale('many', 'app-250', 5);
  const row = async (work: string, path: string, factor: number, code?: string): Promise<Row> => {
    const { ms, requests } = await typeIn(stage, path, code);
    const target = { text: `${factor}× faster; no request`, holds: kubectl / ms >= factor && requests === 0 };
    const ratio = `${times(kubectl / ms)} faster than kubectl, ${duration(kubectl)}`;
    return { work, figure: duration(ms), ratio, requests, target };
  };
  const plain = [
    await row('Keystroke, one Deployment', file, 25),
    await row('Keystroke, 500 in 10,000 lines', many, 20),
  ];
  return [...plain, await row('Keystroke, with CEL rules and a policy', await withRules(stage), 25, 'apply-rejected')];
}

/** A custom resource that a rule and a policy both judge. The policy refuses it, and quotes the typed number. */
async function withRules(stage: Stage): Promise<string> {
  const namespace = await stage.plane.namespace('rules');
  const rules = [
    'self.replicas <= self.most',
    "self.zones.all(zone, zone.matches('^[a-z]+$'))",
    'self.most >= oldSelf.most',
  ];
  const properties = {
    replicas: { type: 'integer' },
    most: { type: 'integer' },
    zones: { type: 'array', maxItems: 9, items: { type: 'string', maxLength: 9 } },
  };
  const spec = { type: 'object', properties, 'x-kubernetes-validations': rules.map((rule) => ({ rule })) };
  const versions = [
    { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object', properties: { spec } } } },
  ];
  const admission = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'pools' } };
  const resourceRules = [{ apiGroups: ['example.com'], apiVersions: ['*'], operations: ['*'], resources: ['pools'] }];
  const items = [
    {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'pools.example.com' },
      spec: { group: 'example.com', scope: 'Namespaced', names: { kind: 'Pool', plural: 'pools' }, versions },
    },
    {
      ...admission,
      kind: 'ValidatingAdmissionPolicy',
      spec: {
        matchConstraints: { resourceRules },
        validations: [
          {
            expression: 'object.spec.replicas >= 5',
            messageExpression: "'the manifest says ' + string(object.spec.replicas) + '.'",
          },
        ],
      },
    },
    {
      ...admission,
      kind: 'ValidatingAdmissionPolicyBinding',
      spec: { policyName: 'pools', validationActions: ['Deny'] },
    },
  ];
  await stage.plane.must(['apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  await sleep(SETTLE_MS * 2);
  const pool = (replicas: number) =>
    `apiVersion: example.com/v1\nkind: Pool\nmetadata: { name: pool, namespace: ${namespace} }\nspec:\n  replicas: ${replicas}\n  most: 9\n  zones: [east, west]\n`;
  await stage.apply(`/apis/example.com/v1/namespaces/${namespace}/pools/pool`, pool(5));
  return stage.write('pool.yaml', pool(3));
}

function typeIn(stage: Stage, file: string, code?: string): Promise<{ ms: number; requests: number }> {
  return stage.withServer(async (client) => {
    const document = client.open(file);
    const place = await contestedDigit(document, code);
    await sleep(SETTLE_MS);
    const before = requestsOfTyping(stage);
    const all = await repeated(KEYSTROKES, async (turn) => {
      await sleep(BETWEEN_KEYS_MS);
      return (await timed(() => typeDigit(document, place, turn)))[0];
    });
    await sleep(SETTLE_MS);
    return { ms: median(all), requests: requestsOfTyping(stage) - before };
  });
}

/**
 * The requests so far, without those that a timer sends whether or not anyone types: the heartbeat, and a look at
 * discovery for a kind that the cluster lacks, such as Argo CD's.
 */
export function requestsOfTyping({ plane }: Stage): number {
  const ours = plane.audit().filter(({ userAgent }) => userAgent?.startsWith('applylens'));
  return ours.filter(({ requestURI }) => !/^\/(version|api|apis)(\?|$)/.test(requestURI)).length;
}

/** Waits for the finding on `replicas`, and returns where its value is. */
export async function contestedDigit(document: LspDocument, code = 'ssa-conflict'): Promise<Position> {
  const [conflict] = await document.shows(code);
  return { line: conflict!.range.start.line, character: '  replicas: '.length };
}

/** Types another number of replicas, and checks that the next diagnostics are about that number. */
export async function typeDigit(document: LspDocument, start: Position, turn: number): Promise<void> {
  const digit = String(1 + (turn % 4));
  document.change([{ range: { start, end: { ...start, character: start.character + 1 } }, text: digit }]);
  assert.match(JSON.stringify(await document.diagnostics()), new RegExp(`the manifest says ${digit}\\.`));
}
