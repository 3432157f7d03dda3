// Corners that random histories seldom reach. After adding one, run: npx tsx test/engine/writes/record.ts
import type { History, Step } from '../../live/histories/history';
import { patch } from '../../live/histories/steps';
import {
  atVersion,
  autoscaler,
  budget,
  configMap,
  csa,
  deployment,
  env,
  force,
  json,
  merge,
  ownedBy,
  put,
  scale,
  secret,
  service,
  ssa,
  strategic,
  web,
  widget,
} from './vocabulary';

const a = { data: { a: '1' } };
const b = { data: { b: '1' } };
const ab = { data: { a: '1', b: '1' } };
const withMetadata = (metadata: object, body: object = a) => ({ ...body, metadata });
const finalizers = (letters: string) => withMetadata({ finalizers: [...letters].map((x) => `example.com/${x}`) });
const spec = (fields: object) => ({ spec: fields });
const T = { name: 'tcp', port: 53, protocol: 'TCP' };
const U = { name: 'udp', port: 53, protocol: 'UDP' };
const ports = (...items: object[]) => spec({ ports: items });
const untrack = merge('editor', { metadata: { managedFields: [{}] } });
const updaters = (count: number) =>
  Array.from({ length: count }, (_, i) => merge(`m${10 + i}`, { data: { [`k${i}`]: '1' } }));
const target = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 9 };
const legacy = atVersion('autoscaling/v1', ssa('legacy', spec({ ...target, targetCPUUtilizationPercentage: 60 })));
const beta = (step: Step) => atVersion('example.com/v1beta1', step);
/** A step whose manifest was exported from the live object. */
const exported =
  (name: string, step: (body: object) => Step, body: object): Step =>
  (subject) =>
    step(withMetadata({ [name]: (subject.live!.metadata as any)[name] }, body))(subject);
const metric = (averageValue: string) =>
  spec({
    ...target,
    metrics: [{ type: 'Pods', pods: { metric: { name: 'm' }, target: { type: 'AverageValue', averageValue } } }],
  });
const onNodes = (term: object) =>
  web(
    {},
    {},
    { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } } } },
  );
const anyZone = { matchExpressions: [{ key: 'zone', operator: 'Exists' }] };
const divided = (divisor: string) =>
  web({ env: [{ name: 'A', valueFrom: { resourceFieldRef: { resource: 'limits.cpu', divisor } } }] });
const LONG = 'B C D E F G H I J K L M';

/** Corners that random histories reach seldom or never. The last step of each is recorded from a real server. */
export const SCENARIOS: Record<string, History> = {
  'a wrong type is refused': configMap(ssa('ci', { data: { a: 1 } })),
  'an unknown field is refused by a server-side apply': configMap(ssa('ci', { date: {} })),
  'an unknown field is refused by a client-side apply': widget(csa(spec({})), csa(spec({ colour: 'red' }))),
  'an unknown field is dropped by a patch': configMap(csa(a), merge('editor', { date: 1, ...b })),
  'a key that repeats through its default is refused': widget(
    ssa('ci', spec({ routes: [{ port: 1 }, { port: 1, protocol: 'TCP' }] })),
  ),
  'an item with no key is refused': widget(ssa('ci', spec({ rules: [{ value: 'a' }] }))),
  'an item with no merge key stops the client': service(csa(ports(T)), csa(ports({ name: 'tcp' }))),
  'a set of maps cannot be applied': widget(ssa('ci', spec({ pairs: [{ a: '1' }] }))),
  'a set of maps leaves a creation untracked': widget(csa(spec({ pairs: [{ a: '1' }] }))),
  'a live set of maps stops every apply': widget(csa(spec({ pairs: [{ a: '1' }] })), ssa('ci', spec({ note: 'a' }))),
  'a patch that removes a set of maps is not tracked': widget(
    csa(spec({})),
    merge('editor', spec({ pairs: [{ a: '1' }] })),
    merge('editor', spec({ pairs: null })),
  ),
  'managedFields may not be applied': configMap(ssa('ci', withMetadata({ managedFields: [] }))),
  'a client-side apply writes exported managedFields back': configMap(
    put('one', a),
    exported('managedFields', csa, ab),
  ),
  'a stale resourceVersion is refused': configMap(csa(a), ssa('ci', withMetadata({ resourceVersion: '1' }))),
  'a current resourceVersion is accepted': configMap(ssa('ci', a), exported('resourceVersion', csa, ab)),
  'a resourceVersion does not stop a server-side creation': configMap(
    ssa('ci', withMetadata({ resourceVersion: '1' })),
  ),
  'a resourceVersion does not stop a client-side creation': configMap(csa(withMetadata({ resourceVersion: '1' }))),
  'a resourceVersion stops the second apply of a migration': configMap(
    csa(ab),
    exported('resourceVersion', (body) => ssa('ci', body), a),
  ),
  'a custom resource cannot drop resourceVersion from last-applied': widget(
    csa(withMetadata({ resourceVersion: '1' }, {})),
    csa({}),
  ),
  'a budget cannot drop resourceVersion from last-applied': budget(
    csa(withMetadata({ resourceVersion: '1' }, {})),
    csa({}),
  ),
  'a ConfigMap can drop resourceVersion from last-applied': configMap(
    csa(withMetadata({ resourceVersion: '1' })),
    csa(a),
  ),
  'a uid stops a server-side creation': configMap(ssa('ci', withMetadata({ uid: 'gone' }))),
  'a wrong uid is refused': configMap(csa(a), csa(withMetadata({ uid: 'gone' }))),
  'an immutable Secret cannot be sent its empty data again': secret(
    csa({ immutable: true, data: {} }),
    csa({ immutable: true, data: {} }),
  ),
  'an immutable ConfigMap can': configMap(ssa('ci', { immutable: true }), ssa('ci', { immutable: true, data: {} })),
  'but not its empty binaryData': configMap(
    ssa('ci', { immutable: true }),
    ssa('ci', { immutable: true, binaryData: {} }),
  ),
  'a patch cannot rename': configMap(csa(a), merge('editor', { metadata: { name: 'other' } })),

  'an untracked object belongs to before-first-apply': configMap(
    put('one', a),
    untrack,
    ssa('ci', { data: { a: '2' } }),
  ),
  'an untracked object stays so under patches': configMap(put('one', a), untrack, merge('editor', b)),
  'the eleventh updater folds the oldest two': configMap(put('m0', a), ...updaters(10)),
  'the twelfth updater folds one more': configMap(put('m0', a), ...updaters(11)),
  'paths below an atomic value collapse': widget(
    put('one', spec({ window: { from: 1 } })),
    ownedBy('one', 'example.com/v1', { 'f:spec': { 'f:window': { 'f:from': {} } } }),
    ssa('ci', spec({ window: { from: 1, to: 2 } })),
  ),
  'null on a map clears nothing': configMap(ssa('one', a), ssa('ci', { data: null })),
  'null on a free-form map clears nothing': widget(
    ssa('one', spec({ values: { a: { b: 1 } } })),
    ssa('ci', spec({ values: { a: null } })),
  ),
  'a map over a free-form null is no conflict': widget(
    ssa('one', spec({ values: { a: null } })),
    ssa('ci', spec({ values: { a: { b: 1 } } })),
  ),
  'a null that storage drops still starts a generation': widget(
    ssa('ci', spec({ anything: null })),
    ssa('ci', spec({ anything: null })),
  ),
  'pruning the last key of a custom map leaves a null': widget(
    ssa('ci', spec({ retry: { limit: 1 } })),
    ssa('ci', spec({ retry: {} })),
  ),
  'a pruned item takes the fields of others with it': widget(
    ssa('ci', spec({ rules: [{ name: 'a' }, { name: 'b' }] })),
    json('editor', { op: 'add', path: '/spec/rules/0/value', value: 'x' }),
    ssa('ci', spec({ rules: [{ name: 'b' }] })),
  ),
  'a repeated live key is replaced as a group': deployment(put('one', env('A=1 X A=2 Y')), force('ci', env('A N O'))),
  'stringData conflicts even on equal values': secret(
    ssa('one', { stringData: { a: 'x' } }),
    ssa('ci', { stringData: { a: 'x' } }),
  ),
  'a 64-bit integer stays exact': widget(csa(spec({})), csa(spec({ retry: { limit: 9007199254740993n } }))),
  '__proto__ is a key like any other': configMap(
    csa(a),
    csa(JSON.parse('{"data":{"__proto__":"x"}}')),
    ssa('ci', JSON.parse('{"data":{"__proto__":"x"}}')),
  ),
  'a key with markup is owned under its escaped name': widget(
    ssa('one', spec({ rules: [{ name: '<a&b>', value: '1' }] })),
    ssa('ci', spec({ rules: [{ name: '<a&b>', value: '2' }] })),
  ),

  'kubectl is forgiven what last-applied holds': configMap(csa(a), ssa('kubectl', { data: { a: '2' } })),
  'kubectl is not forgiven another spelling': deployment(
    csa(web({ resources: { requests: { cpu: '1000m' } } })),
    ssa('kubectl', web({ resources: { requests: { cpu: '1000m' } } })),
  ),
  'another spelling of a quantity takes a list that is replaced whole': autoscaler(
    ssa('ci', metric('1')),
    csa(metric('1000m')),
  ),
  'the stored spelling takes nothing': autoscaler(ssa('ci', metric('1000m')), merge('editor', metric('1'))),
  'another spelling outside a list takes nothing': deployment(ssa('ci', divided('1')), csa(divided('1000m'))),
  'an empty list inside a list takes the field': deployment(
    ssa('ci', onNodes(anyZone)),
    csa(onNodes({ ...anyZone, matchFields: [] })),
  ),
  'a named manager migrates, and deletes last-applied': configMap(csa(ab), ssa('ci', a)),
  'last-applied that is not JSON stops the client': configMap(
    csa(a),
    merge('editor', { metadata: { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': '{' } } }),
    csa(a),
  ),
  'a null annotation in a client-side apply': configMap(
    csa(a),
    csa(withMetadata({ annotations: { a: null, b: 'x' } })),
  ),
  'a null annotation in the record that the server keeps': configMap(
    csa(a),
    ssa('kubectl', withMetadata({ annotations: { a: null, b: 'x' } })),
  ),
  'a null label in a client-side creation': configMap(csa(withMetadata({ labels: { a: null, b: 'x' } }))),

  'a second protocol on one port is not added': service(csa(ports(T)), csa(ports(T, U))),
  'a second protocol in front overwrites the first': service(csa(ports(T)), csa(ports(U, T))),
  'dropping one of two protocols deletes both': service(
    csa(ports(T, U, { name: 'web', port: 80 })),
    csa(ports(T, { name: 'web', port: 80 })),
  ),
  'an edit of the second protocol lands on the first': service(
    csa(ports(T, U)),
    csa(ports(T, { ...U, targetPort: 54 })),
  ),
  'swapping two protocols is refused': service(csa(ports(T, U)), csa(ports(U, T))),
  'a repeated key apart from its twin breaks the order': deployment(csa(env('A=1 B=1 A=2')), csa(env('A=3 B=2 A=4'))),
  'a long list with a repeated key can be applied unchanged': deployment(
    csa(env(`A=1 ${LONG} A=2`)),
    csa(env(`A=1 ${LONG} A=2`)),
  ),
  'a sorted manifest does not reorder scalars': configMap(csa(finalizers('ba')), csa(finalizers('ab'))),
  'a selector with the replace strategy is sent whole': budget(
    put('one', spec({ selector: { matchLabels: { a: '1' } } })),
    csa(spec({ selector: { matchLabels: { b: '1' } } })),
  ),
  'nulls inside a list are dropped from a merge patch': widget(
    csa(spec({})),
    merge('editor', spec({ values: { a: [{ b: null, c: 1 }, null] } })),
  ),
  'a custom resource takes no strategic patch': widget(csa(spec({})), strategic('editor', spec({ mode: 'x' }))),
  'a JSON patch may replace what is absent': configMap(
    csa(a),
    json('editor', { op: 'replace', path: '/data/b', value: '1' }),
  ),
  'a JSON patch moves and copies': configMap(
    csa(ab),
    json('editor', { op: 'move', from: '/data/a', path: '/data/c' }, { op: 'copy', from: '/data/b', path: '/data/d' }),
  ),
  'a JSON patch can test for absence': configMap(csa(a), json('editor', { op: 'test', path: '/data/b', value: null })),
  'a JSON patch cannot remove an inherited name': configMap(
    csa(a),
    json('editor', { op: 'remove', path: '/data/constructor' }),
  ),

  'a scale to 0 leaves no owner': deployment(ssa('ci', web({}, { replicas: 2 })), scale('hpa', 0)),
  'a scale of an unowned count takes nothing': deployment(ssa('ci', web()), scale('hpa', 3)),
  'an unchanged scale splits an updater in two': deployment(put('one', web()), scale('hpa', 1)),
  'the split-off count is at the version of the scale': widget(csa(spec({ replicas: 2 })), beta(scale('hpa', 2))),
  'an applier is not split': widget(ssa('ci', spec({ replicas: 2, note: 'a' })), beta(scale('hpa', 2))),
  'the next write forgets the split-off count': deployment(
    put('one', web()),
    scale('hpa', 1),
    ssa('ci', web({}, { replicas: 2 })),
  ),
  'a custom resource with no count can be scaled': widget(csa(spec({})), scale('hpa', 2)),
  'a negative scale is refused': deployment(csa(web()), scale('hpa', -1)),
  'a JSON patch scales too': deployment(
    csa(web()),
    patch({ type: 'json', subresource: 'scale', patch: [{ op: 'replace', path: '/spec/replicas', value: 4 }] }),
  ),
  'a ConfigMap cannot be scaled': configMap(csa(a), scale('hpa', 1)),

  'an equal path conflicts across versions': widget(
    beta(ssa('one', spec({ mode: 'a' }))),
    ssa('ci', spec({ mode: 'b' })),
  ),
  'an applier prunes what it applied at another version': widget(
    beta(ssa('ci', spec({ note: 'a', port: 1 }))),
    ssa('ci', spec({ port: 1 })),
  ),
  'an entry at an unserved version still counts': widget(
    put('one', spec({ note: 'a' })),
    ownedBy('one', 'example.com/v1alpha2', { 'f:spec': { 'f:note': {} } }),
    ssa('ci', spec({ note: 'b' })),
  ),
  'an entry at a version that the CRD lacks is not tracked': widget(
    put('one', spec({ note: 'a' })),
    ownedBy('one', 'example.com/v0', { 'f:spec': { 'f:note': {} } }),
  ),
  'an entry at a built-in version that is gone is dropped': deployment(
    put('one', web()),
    ownedBy('one', 'apps/v1beta1', { 'f:spec': { 'f:replicas': {} } }),
  ),
  'a label cannot reach an owner at another version': autoscaler(
    legacy,
    ssa('ci', withMetadata({ labels: { a: '1' } }, spec(target))),
  ),
  'the bounds of an autoscaler are the same at each version': autoscaler(
    legacy,
    ssa('ci', spec({ ...target, maxReplicas: 5 })),
  ),
};
