// What is made of the server's answer. test/live/cases/dry-run.test.ts has the answers of a real one.
import { expect, test } from 'vitest';
import type { Options } from '../../server/src/analysis';
import { type DryRunAnswer, type DryRunRequest, Unavailable } from '../../server/src/cluster/cluster';
import { object } from '../consequences/shop';
import {
  applied,
  CI,
  CLIENT,
  forbidden,
  HELM_3,
  HELM_4,
  MOVE,
  patched,
  play,
  stored,
  type Write,
} from '../findings/history';
import { configMap, crd, deployment, namespace, printout, secret, setUp } from '../support/memory';
import { told } from '../support/told';
import { toldInFull } from '../support/told-in-full';

type Server = (local: any, request?: DryRunRequest) => DryRunAnswer;

const accepts: Server = (object) => ({ accepted: true, object, warnings: [] });
const refuses =
  (message: string, causes: any[] = [], code = 422): Server =>
  () => ({ accepted: false, code, message, causes });
const fails =
  (reason: 'forbidden' | 'unreachable'): Server =>
  () => {
    throw new Unavailable(reason, 'No answer.');
  };
const SERVER_SIDE = { serverSide: true, fieldManager: 'ci' };
const WEB = deployment('web', { replicas: 2 });
const MORE = deployment('web', { replicas: 3 });

async function confirm(before: object | undefined, after: object, server: Server, flags: Options = {}, first = flags) {
  const project = setUp({ 'a.yaml': after });
  if (before) await project.cluster.apply(before, first);
  const options = { files: ['a.yaml'], ...flags };
  const local = (await project.check(options)).objects[0]!.result();
  const requests: DryRunRequest[] = [];
  project.cluster.dryRun = async (request) => {
    requests.push(request);
    return server(local ?? after);
  };
  return { report: await project.check({ ...options, dryRun: true }), requests };
}

test.each<[string, Server]>([
  ['agrees', accepts],
  ['changes more', (local) => accepts({ ...local, spec: { ...local.spec, paused: true } })],
  ['overrules a value', (local) => accepts({ ...local, spec: { ...local.spec, replicas: 2 } })],
  ['warns', (object) => ({ accepted: true, object, warnings: ['spec.replicas: is odd', 'unknown field "a"'] })],
  ['names a field', refuses('Invalid', [{ field: 'spec.replicas', message: 'Too many' }])],
  ['names an immutable field', refuses('Invalid', [{ field: 'spec.selector', message: 'field is immutable' }])],
  ['quotes the patch', refuses('Invalid', [{ field: 'patch', message: 'Invalid value: "{\\"a\\":1}": It is bad' }])],
  ['has a webhook that denies the only change', refuses('admission webhook "a" denied the request: no')],
  ['refuses for no field', refuses('The store is full')],
  ['lacks the namespace', refuses('Not found', [], 404)],
  ['does not let the user ask', fails('forbidden')],
  ['does not answer', fails('unreachable')],
])('the server %s', async (_, server) => {
  expect(await told((await confirm(WEB, MORE, server)).report)).toMatchSnapshot();
});

const CONTAINER = '.spec.template.spec.containers[name="web"]';

test.each([
  ['object.spec.template.spec.containers[0].image is wrong', `${CONTAINER}.image`],
  ['rule failed at path /spec/template/spec/containers/0/image/', `${CONTAINER}.image`],
  ['spec.template.spec.securityContext.runAsUser is needed', '.spec.template.spec.securityContext.runAsUser'],
  ['Shop:1 is not signed', `${CONTAINER}.image`],
  ['images must be signed', `${CONTAINER}.image`],
  ['one replica is enough for an image', '.spec.replicas'],
  ['the name of the Deployment or its spec is wrong', ''],
  ['webhook "image" denied the request: no', '.spec.replicas'],
  ["policy 'p' with binding 'image': no", ''],
  ['policy "image" denied request: no', '.spec.replicas'],
  ['spec.template.spec.containers[web].image is wrong', '.spec.template.spec.containers'],
  ['spec.replicas.count is wrong', '.spec.replicas'],
  ['metadata.labels[team] is needed', '.metadata.labels'],
  ['see https://example.com/spec/paused', ''],
  ['the selector is wrong', '.spec.selector'],
  ['the labels or the image are wrong', `${CONTAINER}.image`],
  ['the selector does not suit shop:1', `${CONTAINER}.image`],
  ['web in default at apps/v1 is wrong', ''],
])('the refusal "%s" is put on the field that it means', async (message, path) => {
  expect((await confirm(WEB, MORE, refuses(message))).report.objects[0]!.findings).toMatchObject([{ path }]);
});

test.each<[object | undefined, Options, object]>([
  [undefined, {}, { type: 'create', manager: 'kubectl-client-side-apply', force: false, lenient: false }],
  [WEB, {}, { type: 'strategic', body: { spec: { replicas: 3 } } }],
  [WEB, { ...SERVER_SIDE, forceConflicts: true }, { type: 'apply', manager: 'ci', force: true, body: MORE }],
  [WEB, { applier: 'argocd', serverSide: false }, { type: 'strategic', lenient: true }],
])("the dry run is the tool's own request: %#", async (before, flags, request) => {
  const { requests } = await confirm(before, MORE, accepts, flags);
  expect(requests).toMatchObject([{ namespace: 'default', name: 'web', ...request }]);
});

test('a conflict that only the server knows names its owner', async () => {
  const conflict = (message: string) => ({ reason: 'FieldManagerConflict', field: '.spec.replicas', message });
  const causes = [
    conflict('conflict with "a \\"b\\"" with subresource "scale" using apps/v1'),
    conflict('conflict with "ci"'),
  ];
  const { report } = await confirm(WEB, MORE, refuses('Conflict', causes, 409), SERVER_SIDE);
  expect(report.objects[0]!.findings.flatMap(({ managers }) => managers)).toMatchObject([
    { manager: 'a "b"', operation: 'Update', subresource: 'scale' },
    { manager: 'ci', operation: 'Apply' },
  ]);
});

test('the local account of a refusal stays, and the server adds what is new', async () => {
  const causes = ['spec.replicas', 'spec.template'].map((field) => ({ field, message: 'Wrong' }));
  const { report } = await confirm(WEB, deployment('web', { replicas: -1 }), refuses('Invalid', causes));
  const quoted = report.objects[0]!.findings.map(({ path, message }) => [path, message.includes('The server says')]);
  expect(quoted).toEqual([
    ['.spec.replicas', false],
    ['.spec.template', true],
  ]);
});

test('what the move to server-side apply prunes is still told, though a dry run hides it', async () => {
  const keepsAll: Server = (local) => accepts({ ...local, data: { a: '1', b: '2' } });
  const [before, after] = [configMap('c', { a: '1', b: '2' }), configMap('c', { a: '1' })];
  const { report } = await confirm(before, after, keepsAll, { serverSide: true }, {});
  expect(printout(report)).toEqual(['change ConfigMap c: field-deleted .data.b']);
  expect(report.objects[0]!.result()!.data).toEqual({ a: '1' });
});

test("a Secret's values are taken out of what the server says", async () => {
  const server = refuses(`Invalid value: "other-value": hunter22 is no better than ${btoa('swordfish')}`);
  const { report } = await confirm(secret('s', { a: 'swordfish' }), secret('s', { a: 'hunter22' }), server);
  expect(await told(report)).toContain('Invalid value: ***: *** is no better than ***');
});

/** The server answers with the local result, or with the manifest where there is none. */
async function confirmAfter(history: Write[], file: object, server: Server, flags: Options = CLIENT) {
  const project = setUp({ 'a.yaml': file });
  await play(project.cluster, history);
  const options = { files: ['a.yaml'], ...flags };
  const { objects } = await project.check(options);
  const requests: DryRunRequest[] = [];
  project.cluster.dryRun = async (request) => {
    requests.push(request);
    const local = objects.find(({ name }) => name === request.name)!.result();
    return server(local ?? [file].flat().at(-1), request);
  };
  return { said: await toldInFull(project, await project.check({ ...options, dryRun: true })), requests };
}

const [ONE, TWO] = [configMap('c', { a: '1' }), configMap('c', { a: '2' })];
const frozen = (made: object) => ({ ...made, immutable: true });
const warns =
  (...warnings: string[]): Server =>
  (object) => ({ accepted: true, object, warnings });
const nodePort = (name: string) =>
  object('v1', 'Service', name, { spec: { type: 'NodePort', ports: [{ port: 80, nodePort: 30080 }] } });
const BASELINE = namespace('safe', { labels: { 'pod-security.kubernetes.io/enforce': 'baseline' } });
const SAFE = { namespace: 'safe' };
const ON_HOST = { hostNetwork: true, containers: [{ name: 'a', image: 'a' }] };
const POD = object('v1', 'Pod', 'p', { spec: ON_HOST }, SAFE);
const WORKLOAD = deployment('web', { template: { ...WEB.spec.template, spec: ON_HOST } }, SAFE);
const WIDGETS = crd('example.com/v1', 'Widget');
const CHANGED_CRD = { ...WIDGETS, spec: { ...WIDGETS.spec, names: { ...WIDGETS.spec.names, shortNames: ['wi'] } } };
const WIDGET = object('example.com/v1', 'Widget', 'w', { size: 1 });
const onlyFor =
  (kind: string, server: Server): Server =>
  (local, request) =>
    (local.kind === kind ? server : accepts)(local, request);
const conflictWith = (manager: string) => ({
  reason: 'FieldManagerConflict',
  field: '.data.a',
  message: `conflict with "${manager}" using v1`,
});
const unlessForced =
  (...causes: object[]): Server =>
  (local, request) =>
    (request!.force ? accepts : refuses('Conflict', causes, 409))(local, request);

test.each<[string, Write[], object, Server, Options?]>([
  ['is not sent if the apply sends nothing', [applied(CLIENT, ONE)], ONE, refuses('No')],
  [
    'is not sent for an object that is made again',
    [applied(CLIENT, frozen(ONE))],
    frozen(TWO),
    refuses('No'),
    { ...CLIENT, force: true },
  ],
  ["cannot overrule the deployer's lack of rights", [], ONE, accepts, { ...CLIENT, as: 'ann' }],
  ['cannot overrule a port that is taken', [stored(nodePort('old'))], nodePort('new'), accepts],
  ['cannot overrule a rule of the same input', [stored(namespace('safe'))], [BASELINE, POD], accepts],
  ['overrules a rule that it sees too', [stored(BASELINE)], POD, accepts],
  [
    'overrules a local refusal for another cause',
    [applied(CLIENT, frozen(ONE))],
    frozen(TWO),
    () => accepts(frozen(configMap('c', { a: '2' }, { namespace: 'default' }))),
  ],
  ['leaves a predicted denial its own words', [stored(BASELINE)], POD, refuses('violates PodSecurity: image')],
  ['says nothing of pods, so their refusal stays', [stored(BASELINE)], WORKLOAD, accepts],
  [
    'settles a webhook that cannot be read, but not the quota of the pods',
    [forbidden('ValidatingWebhookConfiguration'), forbidden('ResourceQuota')],
    [WEB, ONE],
    accepts,
  ],
  [
    'gives a predicted warning once',
    [],
    object('v1', 'Endpoints', 'e'),
    warns('v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice'),
  ],
  [
    'does not know a field of a CRD that is still to be applied',
    [applied(CLIENT, WIDGETS)],
    [CHANGED_CRD, WIDGET],
    onlyFor('Widget', refuses('unknown field "size"')),
  ],
  ['is believed about a field if the CRD stays', [stored(WIDGETS)], WIDGET, refuses('unknown field "size"')],
  [
    'puts a denial of several changes on none of them',
    [applied(CLIENT, ONE)],
    configMap('c', { a: '2', b: '2' }),
    refuses('webhook "w" denied the request: no'),
  ],
  [
    'takes "<nil>" for no field, and so for nothing immutable',
    [applied(CLIENT, ONE)],
    TWO,
    refuses('Invalid', [{ field: '<nil>', message: 'data.a is immutable' }]),
  ],
  [
    'agrees with a conflict, which keeps its fixes',
    [applied(CI, ONE), patched('operator', 'configmap/c', { data: { a: '3' } })],
    ONE,
    unlessForced(conflictWith('operator')),
    CI,
  ],
  [
    "passes over a conflict with Helm's own old entry",
    [applied(HELM_3, ONE)],
    TWO,
    unlessForced(conflictWith('helm')),
    HELM_4,
  ],
  [
    "keeps a conflict with another beside Helm's own",
    [applied(HELM_3, ONE)],
    TWO,
    unlessForced(conflictWith('helm'), conflictWith('webhook')),
    HELM_4,
  ],
  ["keeps a refusal with no cause in Helm's move", [applied(HELM_3, ONE)], TWO, unlessForced(), HELM_4],
  [
    'cannot tell what a move deletes if only the server accepts it',
    [applied(CLIENT, frozen(ONE))],
    frozen(TWO),
    accepts,
    MOVE,
  ],
  [
    'still tells what a move resets',
    [applied(CLIENT, WEB)],
    deployment('web'),
    (local) => accepts({ ...local, spec: { ...local.spec, replicas: 2 } }),
    MOVE,
  ],
])('a dry run %s', async (_, history, file, server, flags?) => {
  expect((await confirmAfter(history, file, server, flags)).said).toMatchSnapshot();
});

test('a replacement is sent with the version of the live object', async () => {
  const { requests } = await confirmAfter([applied(HELM_3, ONE)], TWO, accepts, { ...HELM_3, forceReplace: true });
  expect(requests).toMatchObject([
    { type: 'replace', body: { metadata: { resourceVersion: expect.stringMatching(/^\d+$/) } } },
  ]);
});

test('a very long message of the server is cut', async () => {
  const { said } = await confirmAfter([], ONE, refuses('x'.repeat(600)));
  expect(/x{10,}/.exec(said)![0]).toHaveLength(500);
});

test('the answer to a scale is a Scale, so the local result stands', async () => {
  const project = setUp();
  await project.cluster.apply(WEB);
  project.cluster.dryRun = async () => accepts({ apiVersion: 'autoscaling/v1', kind: 'Scale' });
  const request = {
    target: 'deployment/web',
    patch: '{"spec":{"replicas":5}}',
    type: 'merge',
    subresource: 'scale',
  } as const;
  const { objects } = await project.lens.patch(request, { options: { dryRun: true } });
  expect(objects).toMatchObject([{ outcome: 'change', isConfirmed: true, notes: ["The server's dry run agrees."] }]);
});
