// Objects with several claims on them, and the commands that settle those. owners.test.ts has the usual histories.
import { describe, expect, test } from 'vitest';
import type { Options, Selection } from '../../server/src/analysis';
import { Unavailable } from '../../server/src/cluster/cluster';
import { HttpFailure } from '../../server/src/cluster/http/failures';
import { from, object, web } from '../consequences/shop';
import {
  applied,
  as,
  CI,
  CLIENT,
  entry,
  forbidden,
  HELM_3,
  HELM_4,
  patched,
  play,
  scaled,
  stored,
  type Write,
} from '../findings/history';
import { changesIn, configMap, crd, helmRecord, namespace, secret, setUp } from '../support/memory';
import { steady } from '../support/told';
import { toldInFull } from '../support/told-in-full';

/** A ConfigMap with one key for each letter. */
const map = (keys: string, metadata: object = {}) =>
  configMap('c', Object.fromEntries([...keys].map((key) => [key, '1'])), metadata);
const owning = (keys: string) => ({ 'f:data': Object.fromEntries([...keys].map((key) => [`f:${key}`, {}])) });
const edited = (manager: string, data: object) => patched(manager, 'configmap/c', { data });
const withEntry =
  (added: object, kind = 'ConfigMap', name = 'c'): Write =>
  (cluster) => {
    const live = cluster.get(kind, name);
    cluster.add({ ...live, metadata: { ...live.metadata, managedFields: [...live.metadata.managedFields, added] } });
  };
const LATER = { time: '2030-01-01T00:00:00Z' };
const FLUX_LABELS = {
  labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps', 'kustomize.toolkit.fluxcd.io/namespace': 'flux-system' },
};
const byFlux = (keys: string) => applied(as('kustomize-controller'), map(keys, FLUX_LABELS));
const recorded = (...objects: object[]) => stored(helmRecord('shop', 'default', objects));
const SERVER_SIDE = { serverSide: true };

async function audited(history: Write[], options: Options = {}, selection: Selection = { target: 'cm,deployments' }) {
  const project = setUp();
  await play(project.cluster, history);
  return { project, report: await project.audit(selection, options) };
}

test.each<[string, Write[], string, ...string[]]>([
  [
    'of two pipelines the one with more fields',
    [applied(as('big'), map('abcde')), applied(as('small'), map('ab'))],
    'what big applies in default',
  ],
  [
    'of two with half in common the later',
    [applied(as('big'), map('abcd')), applied(as('small'), map('ab'))],
    'what small applies in default',
    'stale-manager big',
  ],
  [
    'of three the latest',
    ['one', 'two', 'three'].map((name) => applied(as(name), map('ab'))),
    'what three applies in default',
    'stale-manager one',
    'stale-manager two',
  ],
  [
    'a pipeline before an operator that came first',
    [applied(as('operator'), map('x')), applied(CI, map('ab'))],
    'what ci applies in default',
  ],
  [
    'kubectl before an operator with more fields',
    [applied(CLIENT, map('a')), withEntry(entry('operator', owning('wxyz'), { operation: 'Apply' }))],
    'what kubectl applies in default',
  ],
  [
    "a person whose manifest came with Flux's labels",
    [applied(CLIENT, map('ab', FLUX_LABELS))],
    'what kubectl applies in default',
  ],
  [
    'Flux after a pipeline',
    [applied(CI, map('ab')), byFlux('ab')],
    'the Flux Kustomization flux-system/apps',
    'stale-manager ci',
  ],
  [
    'Flux before a pipeline, which is then its rival',
    [byFlux('ab'), applied(CI, map('ab', FLUX_LABELS))],
    'the Flux Kustomization flux-system/apps',
    'two-appliers ci',
  ],
  [
    'Flux beside an operator',
    [byFlux('abc'), applied(as('operator'), map('x'))],
    'the Flux Kustomization flux-system/apps',
  ],
])('the applier is %s', async (_, history, unit, ...findings) => {
  const { report } = await audited(history);
  const found = report.objects.flatMap((each) =>
    each.findings.map(({ code, managers }) => `${code} ${managers[0]?.manager}`),
  );
  expect([...report.audit.units.map(({ name }) => name), ...found.toSorted()]).toEqual([unit, ...findings]);
});

test.each<[string, object, boolean]>([
  ['an unknown writer that wrote half before the applier', entry('deployer', owning('abc')), true],
  ['an unknown writer that wrote less', entry('deployer', owning('ab')), false],
  ['an unknown writer that wrote after the applier', entry('deployer', owning('abcdef'), LATER), false],
  ["one of Kubernetes' own parts", entry('kube-controller-manager', owning('abcdef')), false],
  ['a deploy tool with a single field', entry('helm', owning('a'), LATER), true],
  ["an update under the applier's name", entry('ci', owning('a'), LATER), true],
  ['a person who shares no field', entry('kubectl-edit', owning('x')), false],
  ['a person who wrote the status', entry('kubectl-edit', owning('a'), { subresource: 'status' }), false],
  ['a person who wrote through another subresource', entry('kubectl', owning('a'), { subresource: 'scale' }), true],
  ['a deploy tool that wrote through a subresource', entry('helm', owning('a'), { subresource: 'scale' }), false],
  ['a writer at a version that is gone', entry('deployer', owning('x'), { apiVersion: 'v1beta1' }), true],
  [
    'a subresource at a version that is gone',
    entry('deployer', owning('x'), { apiVersion: 'v1beta1', subresource: 'scale' }),
    false,
  ],
  ['Kubernetes itself at a version that is gone', entry('kubelet', owning('x'), { apiVersion: 'v1beta1' }), false],
])('the entry of %s is stale: %#', async (_, added, isStale) => {
  const { report } = await audited([applied(CI, map('abcdef')), withEntry(added)]);
  expect(report.objects.flatMap(({ findings }) => findings.map(({ code }) => code))).toEqual(
    isStale ? ['stale-manager'] : [],
  );
});

const AUTOSCALER = stored(
  object('autoscaling/v2', 'HorizontalPodAutoscaler', 'busy', {
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
  }),
);
const LABELLED = web({ env: [{ name: 'A', value: '1' }] }, {}, {}, { labels: { a: 'b' } });
const ITEM = {
  'f:spec': {
    'f:template': {
      'f:spec': {
        'f:containers': {
          'k:{"name":"web"}': { '.': {}, 'f:name': {}, 'f:env': { 'k:{"name":"A"}': { 'f:name': {}, 'f:value': {} } } },
        },
      },
    },
  },
  'f:metadata': { 'f:labels': { 'f:a': {} } },
};

test.each<[string, Write[], Options?]>([
  [
    'a person keeps what they do not share',
    [
      applied(CI, map('a')),
      edited('kubectl-edit', { x: '1' }),
      (cluster) =>
        cluster.patch(
          'configmap/c',
          {
            metadata: {
              managedFields: [
                entry('ci', owning('a'), { operation: 'Apply' }),
                entry('kubectl-edit', owning('ax'), LATER),
              ],
            },
          },
          'test',
        ),
    ],
  ],
  [
    'a stale entry is named by a field that says something',
    [applied(CI, LABELLED), withEntry(entry('kubectl-create', ITEM, { apiVersion: 'apps/v1' }), 'Deployment', 'web')],
  ],
  [
    'a creator hands over to an applier that owns nothing yet',
    [
      stored(map('ab', { ...FLUX_LABELS, managedFields: [entry('kubectl-create', owning('ab'))] })),
      applied(CLIENT, map('ab')),
    ],
    SERVER_SIDE,
  ],
  [
    'an old entry of a built-in kind is moved',
    [applied(CI, map('a')), withEntry(entry('deployer', owning('a'), { apiVersion: 'v1beta1' }))],
  ],
  ['Flux is left the object that a pipeline applies too', [byFlux('ab'), applied(CI, map('ab', FLUX_LABELS))]],
  [
    'the creator hands over to the tool that comes next',
    [applied(CLIENT, map('ab')), withEntry(entry('kubectl-create', owning('a')))],
    { applier: 'argocd', serverSide: true },
  ],
  [
    'a conflict does not hide what the move deletes',
    [applied(HELM_3, map('ab')), edited('kubectl-edit', { a: '2' }), edited('helm', { c: '1' })],
    SERVER_SIDE,
  ],
  ['replicas is taken out of last-applied and of the entry', [AUTOSCALER, applied(CLIENT, web())]],
  ['a client-side release hands replicas over in its move', [AUTOSCALER, applied(HELM_3, web())]],
  [
    'a client-side release hands over replicas that an autoscaler has taken',
    [AUTOSCALER, applied(HELM_3, web()), scaled('kube-controller-manager', 5)],
  ],
  ['a pipeline with no record hands replicas over', [AUTOSCALER, applied(CI, web())]],
  ['two releases are told to choose', [applied(HELM_3, map('a')), stored(helmRecord('other', 'default', [map('a')]))]],
  [
    'Flux and Argo CD are told to choose',
    [
      byFlux('ab'),
      applied(
        as('argocd-controller'),
        map('ab', { ...FLUX_LABELS, annotations: { 'argocd.argoproj.io/tracking-id': 'shop:/ConfigMap:default/c' } }),
      ),
    ],
  ],
  [
    'Flux is left the object that two pipelines apply too, one of them client-side',
    [byFlux('ab'), applied(CI, map('ab', FLUX_LABELS)), applied(CLIENT, map('ab', FLUX_LABELS))],
  ],
  [
    'a release that adopts an object is given its marks, and the stale entry goes in the same patch',
    [applied(CLIENT, map('ab')), withEntry(entry('kubectl-create', owning('a')))],
    { applier: 'helm', release: 'shop', serverSide: true },
  ],
  [
    'an object whose applier has no entry left hands over to a new one',
    [
      applied(CLIENT, map('ab')),
      (cluster) => {
        const live = cluster.get('ConfigMap', 'c');
        cluster.add({
          ...live,
          metadata: { ...live.metadata, managedFields: [entry('kubectl-create', owning('ab'))] },
        });
      },
    ],
  ],
  [
    'an entry of a custom resource at a version that is gone counts though nobody applies it',
    [
      stored(crd('example.com/v1', 'Widget')),
      stored(
        object(
          'example.com/v1',
          'Widget',
          'w',
          { a: 1, b: 1 },
          {
            managedFields: [
              entry('old', { 'f:a': {} }, { apiVersion: 'example.com/v1beta1' }),
              entry('new', { 'f:b': {} }, { apiVersion: 'example.com/v1' }),
            ],
          },
        ),
      ),
    ],
  ],
  [
    "changes under the applier's name are told beside an overwrite, with both values",
    [applied(CLIENT, map('ab')), edited('kubectl-client-side-apply', { a: '2' }), edited('operator', { b: '2' })],
  ],
  [
    'a list item that was added by hand is named by its values',
    [
      applied(CI, web()),
      patched(
        'kubectl-set',
        'deployment/web',
        { spec: { template: { spec: { containers: [{ name: 'web', env: [{ name: 'A', value: '1' }] }] } } } },
        'strategic',
      ),
    ],
  ],
  ['a server-side release hands replicas over', [AUTOSCALER, applied(HELM_4, web())]],
  [
    "a Secret's change under the applier's name shows no value",
    [
      applied(CLIENT, secret('s', { a: 'first' })),
      patched('kubectl-client-side-apply', 'secret/s', { data: { a: btoa('second') } }),
    ],
  ],
  [
    'a scale by hand under an applier with no record is a note',
    [applied(CI, web()), scaled('kubectl', 5), applied(CI, web({ image: 'shop:2' }, {}, { replicas: undefined }))],
  ],
  [
    'a change that is undone has its consequences',
    [applied(CLIENT, map('a')), stored(web(from('configMap', 'c'))), edited('kubectl-edit', { a: '2' })],
  ],
  [
    'a Job that has removed itself is information',
    [recorded(object('batch/v1', 'Job', 'j', { spec: { ttlSecondsAfterFinished: 0 } }))],
  ],
  [
    'a record at a version that is gone is refused',
    [applied(HELM_3, web()), recorded({ ...web(), apiVersion: 'apps/v1beta2' })],
  ],
  ['a release whose record cannot be read is not checked', [applied(HELM_3, map('a')), forbidden('Secret')]],
])('%s', async (_, history, options?) => {
  const { project, report } = await audited(history, options, {});
  const script =
    report.audit
      .script()
      .replaceAll('\n#     ', ' ')
      .match(/^(# +Plan: |\s*kubectl ).*/gm) ?? [];
  expect(steady([await toldInFull(project, report), ...script].join('\n'))).toMatchSnapshot();
});

test.each<[string, Write[], Options?]>([
  [
    'an edit by hand before the last apply',
    [applied(CI, map('a')), edited('kubectl-edit', { x: '1' }), applied(CI, map('ab'))],
  ],
  ["a controller's own field", [applied(CI, map('a')), edited('operator', { x: '1' })]],
  ["the creator's own field", [applied(CI, map('a')), edited('kubectl-create', { x: '1' })]],
  [
    'an edit of the status',
    [applied(CI, map('a')), withEntry(entry('kubectl-edit', owning('x'), { ...LATER, subresource: 'status' }))],
  ],
  ['a record well below the limit', [applied(CLIENT, configMap('c', { a: 'x'.repeat(190_000) }))]],
  [
    'a large record that a server-side apply does not need',
    [applied(CLIENT, configMap('c', { a: 'x'.repeat(200_000) }))],
    SERVER_SIDE,
  ],
  [
    'an old entry in an object that nobody applies',
    [stored(map('a', { managedFields: [entry('deployer', owning('a'), { apiVersion: 'v1beta1' })] }))],
  ],
  [
    'an object that --release is not meant for',
    [stored(map('a', { managedFields: [entry('operator', owning('a'))] }))],
    { applier: 'helm', release: 'shop' },
  ],
])('an audit has nothing to say of %s', async (_, history, options?) => {
  expect((await audited(history, options)).report.objects).toEqual([]);
});

describe('what is audited', () => {
  const drifted = (made: any, target: string, namespace?: string): Write[] => [
    applied(CLIENT, { ...made, metadata: { ...made.metadata, labels: { a: '1' } } }),
    (cluster) => cluster.patch(target, { metadata: { labels: { a: '2' } } }, 'operator', { namespace }),
  ];
  const names = async (...args: Parameters<typeof audited>) =>
    (await audited(...args)).report.objects.map(({ kind, name }) => `${kind} ${name}`);

  test('objects outside namespaces count for the whole cluster, or if their kind is named', async () => {
    const history = drifted(namespace('shop'), 'namespace/shop');
    expect(await names(history, {}, {})).toEqual([]);
    expect(await names(history, {}, { allNamespaces: true })).toEqual(['Namespace shop']);
    expect(await names(history, { namespace: 'no-such' }, { target: 'namespaces' })).toEqual(['Namespace shop']);
  });

  test('an Event never counts, and a kind with a name like it does', async () => {
    const history = [
      stored(crd('example.com/v1', 'Event'), object('v1', 'Event', 'core', {}, FLUX_LABELS)),
      ...drifted(object('example.com/v1', 'Event', 'own'), 'events.example.com/own'),
    ];
    const { report } = await audited(history, {}, {});
    expect(report.audit.units).toMatchObject([{ total: 1 }]);
    expect(changesIn(report)).toEqual(['change Event own: silent-overwrite .metadata.labels.a']);
  });

  test("a release's objects elsewhere count only if nothing is selected", async () => {
    const elsewhere = [
      applied(HELM_3, [map('a'), namespace('shop', { labels: { a: '1' } })]),
      patched('operator', 'namespace/shop', { metadata: { labels: { a: '2' } } }),
    ];
    expect(await names(elsewhere, {}, {})).toEqual(['Namespace shop']);
    expect(await names(elsewhere, {}, { target: 'cm' })).toEqual([]);
    expect(await names(elsewhere, {}, { selector: 'a' })).toEqual([]);
    expect(changesIn((await audited([...elsewhere, forbidden('Namespace')], {}, {})).report)).toEqual([
      'unknown Namespace shop: not-checked (forbidden)',
    ]);
  });

  test('what a release has counts though an operator has made itself its owner', async () => {
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Pod', name: 'p', uid: 'u', controller: true }];
    const history = [
      applied(HELM_3, map('a')),
      patched('operator', 'configmap/c', { metadata: { ownerReferences }, data: { a: '2' } }),
    ];
    expect(await names(history)).toEqual(['ConfigMap c']);
  });

  test('an object that is named is reported though it is quiet, and --release adopts it', async () => {
    expect(await names([applied(CLIENT, map('a'))], {}, { target: 'cm/c' })).toEqual(['ConfigMap c']);
    const { report } = await audited([stored(map('a'))], { applier: 'helm', release: 'shop' }, { target: 'cm/c' });
    expect(report.audit.units).toMatchObject([{ name: 'what nobody applies in default' }]);
    expect(changesIn(report)).toEqual(['rejected ConfigMap c: apply-rejected']);
  });

  test('an object that is named and cannot be read is not checked', async () => {
    const { report } = await audited([forbidden('ConfigMap')], {}, { target: 'cm/c' });
    expect(changesIn(report)).toEqual(['unknown ConfigMap c: not-checked (forbidden)']);
  });

  test('quiet objects are counted by what was not verified of them', async () => {
    const history = [
      applied(CI, [map('a'), configMap('d', { a: '1' })]),
      applied(CLIENT, configMap('e')),
      stored(configMap('f'), configMap('g')),
    ];
    const { objects, audit } = (await audited(history)).report;
    expect(objects).toEqual([]);
    expect(audit).toMatchObject({
      skipped: { madeByControllers: 0, notApplied: 2 },
      units: [
        { total: 2, summary: 'ownership in order, values not known' },
        { total: 1, summary: 'in order' },
      ],
      unverified: [{ message: expect.stringContaining('keeps no record'), objects: 2 }],
    });
  });

  test.each([
    ['server-error', ['unknown ConfigMap *: not-checked (server-error)']],
    ['unreachable', ['unknown Cluster test: not-checked (unreachable)']],
    ['unauthorized', ['unknown Cluster test: not-checked (unauthorized)']],
  ] as const)('a list that fails as %s leaves %j', async (reason, expected) => {
    const failing: Write = (cluster) => {
      cluster.reader.pages = () => {
        throw new Unavailable(reason, 'No answer.');
      };
    };
    expect(changesIn((await audited([failing], {}, { target: 'cm' })).report)).toEqual(expected);
  });

  test('a kind that can only be created is passed over, and a name that no object can have is a wrong call', async () => {
    const failing =
      (error: Error): Write =>
      (cluster) => {
        cluster.reader.pages = () => ({ [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(error) }) });
      };
    expect(await names([failing(new HttpFailure(405, 'server-error', 'No.'))], {}, { target: 'cm' })).toEqual([]);
    expect(await names([failing(new HttpFailure(500, 'server-error', 'No.'))], {}, { target: 'cm' })).toEqual([
      'ConfigMap *',
    ]);
    await expect(names([failing(new Unavailable('bad-name', 'Bad name.'))])).rejects.toThrow('Bad name.');
  });

  test("in an editor, the namespace and what is ignored come from the file's rules", async () => {
    const rules = {
      version: 1,
      rules: [
        { files: ['shop/**'], flags: '-n shop' },
        { files: ['quiet/**'], flags: '-n shop --ignore silent-overwrite' },
      ],
    };
    const project = setUp({ '.applylens.yaml': rules });
    await play(project.cluster, drifted(map('a', { namespace: 'shop' }), 'configmap/c', 'shop'));
    const auditedFor = async (file: string) => {
      const editor = { settings: { root: project.root }, file: project.path(file) };
      return changesIn((await project.lens.audit({ target: 'cm' }, { options: {}, editor })).report);
    };
    expect(await auditedFor('shop/a.yaml')).toEqual(['change ConfigMap shop/c: silent-overwrite .metadata.labels.a']);
    expect(await auditedFor('quiet/a.yaml')).toEqual(['change ConfigMap shop/c']);
    expect(await auditedFor('other/a.yaml')).toEqual([]);
  });

  test('a group that is advertised and does not answer is a gap, unless nobody applies its kinds', async () => {
    const silent: Write = ({ reader }) => {
      const [apiVersions, kind] = [reader.apiVersions.bind(reader), reader.kind.bind(reader)];
      reader.apiVersions = async () => [
        ...(await apiVersions()),
        'down.example/v1beta1',
        'empty.example/v1',
        'metrics.k8s.io/v1beta1',
      ];
      reader.kind = (apiVersion, name) =>
        name === 'Any' && apiVersion !== 'empty.example/v1'
          ? Promise.reject(new Unavailable('server-error', 'It is down.'))
          : kind(apiVersion, name);
    };
    expect(await names([silent], {}, {})).toEqual(['APIService down.example/v1beta1']);
    expect(await names([silent], {}, { target: 'cm' })).toEqual([]);
  });
});

test.each<[string, Write[], Options, boolean]>([
  ['no flag asks for one', [applied(CLIENT, map('a'))], {}, false],
  ['a client-side unit goes server-side', [applied(CLIENT, map('a'))], SERVER_SIDE, true],
  ['a unit is server-side already', [applied(HELM_4, map('a'))], SERVER_SIDE, false],
  ['a server-side unit goes to another tool', [applied(HELM_4, map('a'))], { applier: 'flux' }, true],
])('the script describes a move if %s: %#', async (_, history, options, isDescribed) => {
  const { report } = await audited(history, options);
  expect(/^# +Then/m.test(report.audit.script())).toBe(isDescribed);
});

test('an object whose kind cannot be read is not checked, under its applier', async () => {
  const failing: Write = ({ reader }) => {
    reader.kind = () => Promise.reject(new Unavailable('server-error', 'No answer.'));
  };
  const { report } = await audited([applied(CLIENT, map('a')), failing], {}, { target: 'cm' });
  expect([changesIn(report), report.audit.units]).toMatchObject([
    ['unknown ConfigMap c: not-checked (server-error)'],
    [{ name: 'what kubectl applies in default' }],
  ]);
});
