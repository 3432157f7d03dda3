import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compare } from 'fast-json-patch';
import pLimit from 'p-limit';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import type { Reader } from '../../server/src/cluster/cluster';
import { Clusters } from '../../server/src/cluster/clusters';
import { TESTED } from '../../server/src/engine/features';
import { equal, withValue } from '../../server/src/engine/json';
import type { Kind } from '../../server/src/engine/kind';
import { decode } from '../../server/src/engine/store/decode';
import { canonicalQuantity } from '../../server/src/engine/store/quantity';
import { store } from '../../server/src/engine/store/store';
import { DROPS_ZERO, KEEPS_EMPTY_STRING, NULL_WHEN_ABSENT } from '../../server/src/engine/store/zero-values';
import { ControlPlane } from '../support/control-plane';
import { type Change, mutationsOf, variant } from './store/changes';
import { unconfirmedOn, watched } from './store/coverage';
import { randomTrials, readSpecimens, runTrials, witnesses } from './store/refusals/trials';
import { judge, tally } from './store/refusals/verdicts';
import { specimensOf } from './store/specimens';
import { startTap, TAPPED } from './store/tap';

const read = (name: string) => readFileSync(join(__dirname, 'store', name), 'utf8');
const examples = ['workloads.yaml', 'others.yaml'].flatMap((name) =>
  parseAllDocuments(read(name)).map((it) => it.toJS()),
);
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
/** The version whose schema the tables were made from. Older ones lack some of their fields. */
const NEWEST = TESTED.newest;

let plane: ControlPlane;
let clusters: Clusters;
let reader: Reader;
let minor: number;
let namespace: string;
let widgets: Kind;

async function readKind(apiVersion: string, name: string): Promise<Kind> {
  const fresh = new Clusters({ env: plane.env, cwd: plane.dir, log: () => undefined });
  try {
    return await (await fresh.open({ kubeconfig: plane.readerKubeconfig })).reader.kind(apiVersion, name);
  } finally {
    fresh.close();
  }
}

beforeAll(async () => {
  plane = await ControlPlane.start();
  namespace = await plane.namespace();
  await plane.request('POST', CRDS, parse(read('widgets.yaml')));
  await vi.waitFor(async () => expect((widgets = await readKind('example.com/v1', 'Widget')).root).toBeDefined(), {
    timeout: 60_000,
    interval: 200,
  });
  clusters = new Clusters({ env: plane.env, cwd: plane.dir, log: () => undefined });
  ({ reader } = await clusters.open({ kubeconfig: plane.readerKubeconfig }));
  ({ minor } = await reader.version());
});

afterAll(async () => {
  clusters?.close();
  await plane?.stop();
});

function collectionOf({ resource: { apiVersion, namespaced, plural } }: Kind): string {
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/${namespaced ? `namespaces/${namespace}/` : ''}${plural}`;
}

function differences(predicted: any, real: any, unknowable: RegExp): string[] {
  return compare(predicted, real)
    .filter(({ path }) => !unknowable.test(path))
    .map((operation) => JSON.stringify(operation).slice(0, 200));
}

describe('decoding', () => {
  let tap: Awaited<ReturnType<typeof startTap>>;
  beforeAll(async () => {
    tap = await startTap(plane);
  });
  afterAll(() => tap.stop());

  it('agrees on every zero value and every absent field of every built-in kind', async () => {
    // Admission plugins come before the tap, and it is not shown the kinds that configure admission.
    const admitted =
      /^\/(status|metadata\/(managedFields|namespace|finalizers|creationTimestamp)|spec\/taints)|timeAdded$/;
    const untapped =
      /^(admissionregistration|example\.com|authentication|authorization)|\/(Pod|Event|Binding|ComponentStatus|ControllerRevision)$|beta/;
    const reached = new Set<string>();
    const wrong: string[] = [];
    for (const name of (await reader.apiVersions()).filter((it) => /\/[A-Z]\w+$/.test(it) && !untapped.test(it))) {
      const slash = name.lastIndexOf('/');
      if (!(await reader.resource(name.slice(slash + 1)))) continue;
      const kind = await reader.kind(name.slice(0, slash), name.slice(slash + 1));
      for (const specimen of specimensOf(kind, reached)) {
        const { result, confirm } = watched(() => decode(kind, specimen));
        const found = differences(result.object, await tap.decoded(collectionOf(kind), specimen), admitted);
        wrong.push(...[...found, ...result.problems.map((it) => JSON.stringify(it))].map((it) => `${name} ${it}`));
        confirm();
      }
    }
    expect([...new Set(wrong)]).toEqual([]);

    const listed = [DROPS_ZERO, KEEPS_EMPTY_STRING, NULL_WHEN_ABSENT]
      .flatMap((table) => Object.entries(table))
      .flatMap(([type, names]) => names.split(' ').map((name) => `${type}.${name}`));
    // ClaimSource went in 1.31. The spoiled objects hold the untapped kinds, and the recorded scenarios an autoscaler's status.
    const elsewhere = ['autoscaling.v2.HorizontalPodAutoscalerStatus.currentMetrics'];
    if (minor === NEWEST) {
      expect(
        listed.filter((name) => !reached.has(name) && !/^(ClaimSource|admissionregistration)\./.test(name)),
      ).toEqual(elsewhere);
    }
  });

  it('agrees on the spelling of quantities', async () => {
    const numbers =
      '0 1 +1 -1 007 8 1000 1024 1536 0.5 .5 1. 1.5 1.500 1.234 0.0001 0.0000000001 123456789012345678901';
    const suffixes = ['', ...'n u m k M G E Ki Mi Gi Ei e0 e2 e3 E6 e-3 e-4'.split(' ')];
    const texts = numbers.split(' ').flatMap((number) => suffixes.map((suffix) => number + suffix));
    const hard = Object.fromEntries(texts.map((text) => [text, text]));
    const volumes = texts.map((sizeLimit) => ({ emptyDir: { sizeLimit } }));
    const metadata = { name: TAPPED };
    const quota = await tap.decoded('/api/v1/namespaces/default/resourcequotas', { metadata, spec: { hard } });
    const pod = await tap.decoded('/api/v1/namespaces/default/podtemplates', {
      metadata,
      template: { spec: { volumes } },
    });
    expect(texts.map((text) => [text, canonicalQuantity(text), canonicalQuantity(text, true)].join())).toEqual(
      texts.map((text, i) => [text, pod.template.spec.volumes[i].emptyDir.sizeLimit, quota.spec.hard[text]].join()),
    );
  });
});

const SERVER_METADATA = /^\/metadata\/(managedFields|uid|resourceVersion|creationTimestamp)/;
/** What the server allocates may be missing from a prediction, unless it keeps the live value. */
const ALLOCATED =
  /^\/spec\/(clusterIPs?|ipFamilies|healthCheckNodePort|selector|priority|preemptionPolicy)$|(nodePort|controller-uid)$/;

/** Sends an object as a dry run, and says how the prediction differs from the answer. */
async function disagreements(kind: Kind, live: any, object: any, exact: boolean): Promise<string[]> {
  const url = `${collectionOf(kind)}${live ? `/${live.metadata.name}` : ''}?dryRun=All&fieldValidation=Strict`;
  const { status, json } = await plane.request(live ? 'PUT' : 'POST', url, object);
  const sent = JSON.stringify(object);
  const { result, confirm } = watched(() => {
    const { object: decoded, problems } = decode(kind, object);
    return problems.length ? { status: 'invalid' as const, problems } : store(decoded, { kind, live, now: '' });
  });
  if (JSON.stringify(object) !== sent) return ['changed its input'];
  if (status >= 300) {
    if (result.status !== 'stored') confirm();

    return result.status === 'stored' && exact ? [`missed: ${json.message.slice(0, 300)}`] : [];
  }
  if (result.status !== 'stored') return [`false alarm: ${JSON.stringify(result, ['problems', 'path', 'detail'])}`];
  confirm();
  const old = (path: string) =>
    path
      .split('/')
      .slice(1)
      .reduce((value, key) => value?.[key], live);
  return compare(result.object, json)
    .filter(({ path }) => !SERVER_METADATA.test(path) && (live || !path.startsWith('/status')))
    .filter((it) => !(it.op === 'add' && ALLOCATED.test(it.path) && !equal(it.value, old(it.path))))
    .map((operation) => JSON.stringify(operation).slice(0, 200));
}

async function tryAll(kind: Kind, live: any, base: any, changes: Change[]): Promise<string[]> {
  const found = await pLimit(4).map(changes, async ({ title, exact, apply }) => {
    const object = apply(base);
    if (live && object.metadata.name !== live.metadata.name) return [];
    return (await disagreements(kind, live, object, exact)).map(
      (it) => `${live ? 'update' : 'create'} ${title}: ${it}`,
    );
  });
  return found.flat();
}

async function create(kind: Kind, object: any, status?: object): Promise<any> {
  const created = await plane.request('POST', collectionOf(kind), object);
  expect(created.status, created.text).toBe(201);
  const url = `${collectionOf(kind)}/${object.metadata.name}`;
  if (status) await plane.request('PATCH', `${url}/status`, { status }, 'application/merge-patch+json');
  return vi.waitFor(async () => {
    const { json } = await plane.request('GET', url);
    if (object.kind === 'CustomResourceDefinition') {
      expect(json.status.conditions).toContainEqual(expect.objectContaining({ type: 'Established', status: 'True' }));
    }
    return json;
  }, 60_000);
}

describe('storing', () => {
  it.for(examples)('agrees on $object.kind $object.metadata.name, and on changes to it', async (example, { skip }) => {
    if (minor < example.since) skip();
    const kind = await reader.kind(example.object.apiVersion, example.object.kind);
    const object = withValue(
      example.object,
      ['metadata', 'namespace'],
      kind.resource.namespaced ? namespace : undefined,
    );
    const changes = [
      variant('', {}),
      ...(example.variants ?? []).map((patch: any) => variant(example.at ?? '', patch)),
      ...mutationsOf(example.object, example.exact ?? false),
    ];
    const onCreation = await tryAll(kind, undefined, object, changes);
    const live = await create(kind, object, example.status);
    const onUpdate = example.object.kind === 'PodTemplate' ? [] : await tryAll(kind, live, live, changes);
    expect([...onCreation, ...onUpdate]).toEqual([]);
  });

  it('agrees on the size limits, to the byte', async () => {
    const metadata = { name: 'large', namespace };
    const sized = (extra: number) => [
      { kind: 'ConfigMap', metadata: { ...metadata, annotations: { a: 'é'.repeat(131071) + 'x'.repeat(1 + extra) } } },
      { kind: 'ConfigMap', metadata, data: { a: 'x'.repeat(2 ** 20 + extra) } },
      { kind: 'Secret', metadata, stringData: { a: 'x'.repeat(2 ** 20 + extra) } },
    ];
    for (const object of [...sized(0), ...sized(1)]) {
      const kind = await reader.kind('v1', object.kind);
      expect(await disagreements(kind, undefined, { apiVersion: 'v1', ...object }, true)).toEqual([]);
    }
  });

  it('agrees on which values pass that a stricter schema no longer allows', async () => {
    const spec = { size: 8, name: 'abc', parts: [{ name: 'a', weight: 9 }] };
    const live = await create(widgets, {
      apiVersion: 'example.com/v1',
      kind: 'Widget',
      metadata: { name: 'old' },
      spec,
    });
    const at = '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties';
    const stricter = [
      { op: 'add', path: `${at}/size/maximum`, value: 4 },
      { op: 'add', path: `${at}/parts/items/properties/weight/maximum`, value: 4 },
      { op: 'add', path: `${at}/retry/properties/delay`, value: { type: 'integer' } },
      { op: 'add', path: `${at}/retry/required`, value: ['delay'] },
      { op: 'add', path: `${at}/retry/default`, value: { delay: 1 } },
    ];
    await plane.request('PATCH', `${CRDS}/widgets.example.com`, stricter, 'application/json-patch+json');
    const patches = [{ name: 'abd' }, { size: 6 }, { retry: { limit: 4 } }, { parts: [{ name: 'b' }, ...spec.parts] }];
    await vi.waitFor(
      async () => {
        const kind = await readKind('example.com/v1', 'Widget');
        expect(kind.components).not.toEqual(widgets.components);
        expect(
          await tryAll(
            kind,
            live,
            live,
            patches.map((patch) => variant('/spec', patch)),
          ),
        ).toEqual([]);
      },
      { timeout: 20_000, interval: 200 },
    );
  });
});

describe('spoiled objects', () => {
  it('are refused if the server refuses them, and never otherwise', { timeout: 300_000 }, async () => {
    const specimens = await readSpecimens(plane, reader);
    const answers = await runTrials(plane, specimens, (write) => [
      ...(minor === NEWEST ? witnesses(specimens, write) : []),
      ...randomTrials(specimens, write, 600, 1),
    ]);
    const judged = answers.map((answer) => judge(answer, specimens));
    const textsOf = (wanted: string) => judged.filter(({ verdict }) => verdict === wanted).map(({ text }) => text);
    expect(textsOf('false refusal')).toEqual([]);
    const { accepted, refusals, share } = tally(judged);
    expect(Math.min(accepted, refusals)).toBeGreaterThan(400);
    expect(share, textsOf('missed').join('\n')).toBeGreaterThanOrEqual(0.99);
  });
});

it('has held every default, rule and immutable field against the server', ({ skip }) => {
  if (minor !== NEWEST) skip();
  expect(unconfirmedOn(widgets.server)).toEqual([]);
});
