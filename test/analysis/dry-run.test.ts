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
import { policyWith, web } from '../consequences/shop';
import { entry } from '../findings/history';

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
  ['spec.template.spec.containers[00].image is wrong', `${CONTAINER}.image`],
  ['spec.template.spec.containers[0x].image is wrong', '.spec.template.spec.containers'],
  ['spec.template.spec.containers[x0].image is wrong', '.spec.template.spec.containers'],
  ['spec.selector.matchLabels[app] is wrong', '.spec.selector'],
  ['spec.template.metadata.labels[10] is needed', '.spec.template.metadata.labels.10'],
  ['webhook "w" denied the request: the image is old', `${CONTAINER}.image`],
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
    'blames admission for a value in a list that has no key twice',
    [],
    web({ ports: [{ containerPort: 80 }, { containerPort: 81, name: 'a' }] }),
    (local) => accepts(JSON.parse(JSON.stringify(local).replaceAll('"name":"a"', '"name":"b"'))),
  ],
  [
    'tells that admission replaces the tolerations of a Pod',
    [],
    object('v1', 'Pod', 'p', {
      spec: { containers: [{ name: 'a', image: 'a' }], tolerations: [{ key: 'own', operator: 'Exists' }] },
    }),
    (local) => accepts({ ...local, spec: { ...local.spec, tolerations: [{ key: 'gpu', operator: 'Exists' }] } }),
  ],
  [
    'gives a predicted warning and a new one',
    [],
    object('v1', 'Endpoints', 'e'),
    warns('It is odd', 'v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice'),
  ],
  [
    'keeps the warning of a rule of the same input beside its own',
    [stored(namespace('safe'))],
    [namespace('safe', { labels: { 'pod-security.kubernetes.io/warn': 'baseline' } }), POD],
    onlyFor('Pod', warns('It is odd')),
  ],
  [
    'adds a refusal with a field to a predicted denial',
    [stored(BASELINE)],
    POD,
    refuses('Invalid', [{ field: 'spec.containers[0].image', message: 'Too old' }, { message: 'No' }]),
  ],
  [
    'adds a refusal with no field to a predicted one of another cause',
    [applied(CLIENT, frozen(ONE))],
    { ...frozen(TWO), metadata: { name: 'c', labels: { team: 'shop' } } },
    refuses('the label team is reserved'),
  ],
  [
    'adds nothing for a field in or around one of several predicted ones',
    [],
    web({ ports: [{ containerPort: 0 }] }, {}, { replicas: -1 }),
    refuses(
      'Invalid',
      ['spec.replicas', 'spec.template.spec.containers[0]'].map((field) => ({ field, message: 'Wrong' })),
    ),
  ],
  [
    'finds a field that only the merged object has',
    [
      applied(CLIENT, web()),
      patched('mesh', 'deployment/web', { spec: { template: { spec: { volumes: [{ name: 'v', emptyDir: {} }] } } } }),
    ],
    web({}, {}, { replicas: -1 }),
    refuses('Invalid', [{ field: 'spec.template.spec.volumes[0].emptyDir', message: 'Wrong' }]),
  ],
  [
    "keeps what admission changes in a move, where that is the manifest's field or a new one",
    [applied(CLIENT, configMap('c', { a: '1', b: '1' }))],
    TWO,
    (local) => accepts({ ...local, data: { a: 'other', b: '1', added: '1' } }),
    MOVE,
  ],
  [
    'overrules a local refusal of a server-side apply that is no move',
    [applied(CI, frozen(ONE)), patched('operator', 'configmap/c', { metadata: { labels: { a: 'b' } } })],
    frozen(TWO),
    () => accepts(frozen(configMap('c', { a: '2' }, { namespace: 'default', labels: { a: 'b' } }))),
    CI,
  ],
  [
    'cannot tell what a move under another name deletes',
    [applied(CLIENT, frozen(ONE)), patched('operator', 'configmap/c', { metadata: { labels: { a: 'b' } } })],
    frozen(TWO),
    accepts,
    { ...CI, forceConflicts: true },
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

test.each([
  [5, { outcome: 'change', isConfirmed: true, notes: ["The server's dry run agrees."] }],
  [-1, { outcome: 'unknown', findings: [{ code: 'not-checked' }] }],
])('the answer to a scale to %i is a Scale, so only a local success stands', async (replicas, expected) => {
  const project = setUp();
  await project.cluster.apply(WEB);
  project.cluster.dryRun = async () => accepts({ apiVersion: 'autoscaling/v1', kind: 'Scale' });
  const patch = JSON.stringify({ spec: { replicas } });
  const request = { target: 'deployment/web', patch, type: 'merge', subresource: 'scale' } as const;
  expect((await project.lens.patch(request, { options: { dryRun: true } })).objects).toMatchObject([expected]);
});

test('of entries with one name, a conflict is with the one that the server describes, over the field that it names', async () => {
  const owning = (key: string) => ({ 'f:data': { 'f:other': {}, [`f:${key}`]: {} } });
  const managedFields = [
    entry('twin', owning('applied'), { operation: 'Apply' }),
    entry('twin', owning('scaled'), { subresource: 'scale' }),
    entry('twin', owning('updated')),
  ];
  const data = { other: '1', applied: '1', scaled: '1', updated: '1' };
  const causes = [
    ['updated', ' using v1'],
    ['scaled', ' with subresource "scale" using v1'],
    ['applied', ''],
  ].map(([key, how]) => ({
    reason: 'FieldManagerConflict',
    field: `.data.${key}`,
    message: `conflict with "twin"${how}`,
  }));
  const history = [stored(configMap('c', data, { managedFields }))];
  const { said } = await confirmAfter(history, configMap('c', data), refuses('Conflict', causes, 409), CI);
  expect(said.match(/(?<=ssa-conflict )\S+/g)!.sort()).toEqual(['.data.applied', '.data.scaled', '.data.updated']);
});

test.each([
  ['a value that holds another', 'swordfish-pie is bad', '*** is bad'],
  ['a value that is not quoted', 'Invalid value: 12 34: too short', 'Invalid value: ***: too short'],
  [
    'a quoted value with a colon and a quote',
    'Invalid value: "x: \\"y: z": too short',
    'Invalid value: ***: too short',
  ],
])("of a Secret, %s is hidden whole in the server's words", async (_, message, hidden) => {
  const after = secret('s', { a: 'swordfish', b: 'swordfish-pie' });
  expect(await told((await confirm(undefined, after, refuses(message))).report)).toContain(`says: ${hidden}.`);
});

test.each<[string, object[], string]>([
  ['cannot overrule a parameter of the same input', [configMap('allowed', { a: '0' }), WEB], 'rejected'],
  ['overrules a parameter that it sees too', [WEB], 'create'],
])('a dry run %s', async (_, file, outcome) => {
  const live = [
    configMap('allowed', { a: file.length > 1 ? '1' : '0' }),
    ...policyWith('ConfigMap', 'allowed', "params.data.a == '1'"),
  ];
  const { said } = await confirmAfter([stored(...live)], file, (local) =>
    accepts({ ...local, metadata: { ...local.metadata, namespace: 'default' } }),
  );
  expect(said).toContain(`${outcome} Deployment web`);
});
