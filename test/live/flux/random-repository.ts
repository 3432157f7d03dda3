import { join } from 'node:path';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { createLens } from '../../../server/src/analysis';
import { change } from '../../support/git';
import type { Deployer } from './deployer';

/** Every form of substitution that Flux has, and text that only looks like one. */
const TEXTS = [
  ...['plain', '$HOME', 'a$$b', '$${colour}', '$$$${x}', '${colour}', 'a-${colour}-${path}', 'x${missing}'],
  ...['${missing:=x}', '${missing:-${colour}}', '${empty=d}', '${colour:+z}', '${missing:?z}', 'n${#path}'],
  ...['${colour^}', '${colour^^}', '${loud,}', '${loud,,}', '${path:2}', '${path:1:3}', 'p${path:40}'],
  ...['${path#*/}', '${path##*/}', '${path%/*}', '${path%%/*}', '${path#?}', '${path#[a-c]*/}', '${path%*}'],
  ...['${path/\\//-}', '${path//\\//-}', '${path/#ab/X}', '${path/%gz/X}', '${path//b/}', 'x${shared}', '${lines}'],
  'one line\nand ${colour}\n',
  `${'long '.repeat(20)}\${missing:=two words} ${'tail '.repeat(9)}end`,
];
const VARIABLES = { colour: 'red', loud: 'LOUD', empty: '', path: 'ab/cb/d.tar.gz', count: '3', lines: 'a\nb' };

const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 2 });
const among = <T>(...values: T[]) => fc.constantFrom(...values);

const SHAPE = fc.record({
  layout: among('generated', 'listed', 'overlay', 'outside'),
  names: fc.subarray(['a', 'b', 'c'], { minLength: 1 }),
  texts: fc.array(among(...TEXTS), { minLength: 4, maxLength: 12 }),
  optsOut: fc.boolean(),
  replicas: among<number | string>(1, 2, '${count}'),
  zeros: fc.boolean(),
  password: among('one', 'two'),
  own: fc.record({
    namePrefix: maybe(among('own-')),
    images: maybe(among([{ name: 'shop', newName: 'mirror/shop' }])),
    configMapGenerator: maybe(among([{ name: 'made', literals: ['a=1'] }], [{ name: 'made', literals: ['a=2'] }])),
    patches: maybe(
      among([{ target: { kind: 'Deployment' }, patch: '- {op: add, path: /spec/minReadySeconds, value: 1}' }]),
    ),
  }),
  spec: fc.record({
    namePrefix: maybe(among('p-')),
    nameSuffix: maybe(among('-s')),
    images: maybe(among<object[]>([{ name: 'shop', newTag: '2' }], [{ name: 'shop', newName: 'other' }])),
    components: maybe(among(['../extra'], ['../extra', '../absent'])),
    commonMetadata: maybe(
      among<object>({ labels: { team: 'a' } }, { annotations: { note: 'b' }, labels: { app: 'c' } }),
    ),
    patches: maybe(
      fc.subarray<object>([
        { target: { kind: 'Deployment' }, patch: '- op: add\n  path: /spec/minReadySeconds\n  value: 7\n' },
        { target: { kind: 'Service' }, patch: '$patch: delete\nkind: Service\nmetadata:\n  name: any\n' },
        {
          target: { name: 'a', kind: 'ConfigMap' },
          patch: 'kind: ConfigMap\nmetadata:\n  name: a\ndata:\n  end: |\n    x\n',
        },
      ]),
    ),
  }),
  substitutes: among('no', 'inline', 'both'),
});
type Shape = typeof SHAPE extends fc.Arbitrary<infer T> ? T : never;

function filesOf(shape: Shape): Record<string, string> {
  const { layout, names, texts, zeros } = shape;
  const replicas = shape.substitutes === 'no' ? 1 : shape.replicas;
  const container = { name: 'web', image: 'shop:1', ports: [{ containerPort: 80 }], ...(zeros && { stdin: false }) };
  const template = { metadata: { labels: { app: 'web' } }, spec: { containers: [container] } };
  const spec = { replicas, selector: { matchLabels: { app: 'web' } }, template, ...(zeros && { paused: false }) };
  const object = (apiVersion: string, kind: string, name: string, rest: object, annotations?: object) =>
    stringify({ apiVersion, kind, metadata: { name, annotations }, ...rest });
  const data = Object.fromEntries(texts.map((text, i) => [`key${i}`, text]));
  const optOut = shape.optsOut ? { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' } : undefined;
  const resources: Record<string, string> = {
    'web.yaml': `${object('apps/v1', 'Deployment', 'web', { spec })}---\n${object('v1', 'Service', 'web', { spec: { ports: [{ port: 80 }] } })}`,
    'login.yml': object('v1', 'Secret', 'login', { stringData: { password: shape.password } }),
  };
  for (const name of names) {
    resources[`maps/${name}.yaml`] = object('v1', 'ConfigMap', name, { data }, name === 'b' ? optOut : undefined);
  }
  const home = layout === 'generated' || layout === 'listed' ? 'app' : 'base';
  const listing = (paths: string[], more = {}) => stringify({ resources: paths, ...more });
  const files = Object.fromEntries(Object.entries(resources).map(([name, text]) => [`${home}/${name}`, text]));
  const paths = Object.keys(resources);
  if (layout === 'listed') files['app/kustomization.yaml'] = listing(paths, shape.own);
  if (layout === 'outside') {
    files['app/kustomization.yaml'] = listing(
      paths.map((path) => `../base/${path}`),
      shape.own,
    );
  }
  if (layout === 'overlay') {
    files['base/kustomization.yaml'] = listing(paths);
    files['app/inner/kustomization.yaml'] = listing(['../../base'], shape.own);
    files['app/inner/unlisted.yaml'] = object('v1', 'ConfigMap', 'unlisted', {});
  }
  files['app/skipped.json'] = JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'skipped' } });
  files['extra/kustomization.yaml'] = stringify({
    apiVersion: 'kustomize.config.k8s.io/v1alpha1',
    kind: 'Component',
    commonAnnotations: { extra: 'on-${colour}' },
  });
  return files;
}

function kustomizationOf({ spec, substitutes }: Shape, namespace: string) {
  const substituteFrom = [
    { kind: 'ConfigMap', name: 'variables' },
    { kind: 'Secret', name: 'variables' },
    { kind: 'ConfigMap', name: 'absent', optional: true },
  ];
  const postBuild = { substitute: VARIABLES, ...(substitutes === 'both' && { substituteFrom }) };
  return {
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name: 'random', namespace },
    spec: {
      ...{ interval: '1h', path: './app', prune: true, sourceRef: { kind: 'GitRepository', name: 'random' } },
      ...{ targetNamespace: namespace, ignoreMissingComponents: true, ...spec },
      postBuild: substitutes === 'no' ? undefined : postBuild,
    },
  };
}

/**
 * Deploys a random repository as `flux build` renders it, which must then be unchanged. Then it changes the repository,
 * and holds the plan against `flux diff`. Gives what differs, and how many objects were compared.
 */
export async function compareWithFlux(deployer: Deployer, seed: number) {
  const { plane } = deployer;
  const namespace = await plane.namespace(`random-${seed}`);
  const [first, other, kept] = [...fc.sample(SHAPE, { seed, numRuns: 2, unbiased: true }), seed % 2 === 0];
  // Half of the changes leave the names alone, so that objects are updated and not replaced.
  const second = kept
    ? {
        ...other,
        layout: first.layout,
        own: first.own,
        spec: { ...other.spec, namePrefix: first.spec.namePrefix, nameSuffix: first.spec.nameSuffix },
      }
    : other;
  const metadata = { name: 'variables', namespace };
  const variables = [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { colour: 'blue', shared: 'from-map' } },
    { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { shared: 'from-secret' } },
  ];
  const planOf = async (shape: Shape, name: string) => {
    const root = join(plane.dir, `${namespace}-${name}`);
    const gitops = join(plane.dir, `${namespace}-${name}.yaml`);
    const lens = createLens({ env: deployer.env, cwd: root, log: () => undefined, trusted: true });
    change(plane.dir, { [`${namespace}-${name}.yaml`]: stringify(kustomizationOf(shape, namespace)) });
    const { objects, problems } = await lens.check({ options: { context: 'reader', repo: root, gitops: [gitops] } });
    lens.close();
    const loud =
      name === 'first' ? objects.flatMap(({ findings }) => findings.filter(({ severity }) => severity !== 'hint')) : [];
    return [
      ...objects.map(({ kind, name, outcome }) => `${kind}/${name} ${outcome}`),
      ...[...problems, ...loud].map(({ message }) => message),
    ];
  };

  const [before, after] = ['first', 'second'].map((name) => join(plane.dir, `${namespace}-${name}`));
  change(before, filesOf(first));
  change(after, filesOf(second));
  await deployer.apply([...variables, kustomizationOf(first, namespace)], 'test');
  const applied = await deployer.deploy(kustomizationOf(first, namespace), () => join(before, 'app'));
  const unchanged = applied.map(({ kind, metadata }) => `${kind}/${metadata.name} unchanged`);
  const { stdout, stderr } = await deployer.ask(
    'diff',
    kustomizationOf(second, namespace),
    join(after, 'app'),
    '--progress-bar=false',
  );
  const outcomes: Record<string, string> = { created: 'create', drifted: 'change', deleted: 'delete' };
  const changed = [...stdout.matchAll(/^► (\w+)\/[^/]+\/(\S+) (\w+)/gm)].map(
    ([, kind, name, verb]) => `${kind}/${name} ${outcomes[verb]}`,
  );
  const predicted = (await planOf(second, 'second')).filter((line) => !line.endsWith(' unchanged'));
  const differences = [...unlike(await planOf(first, 'first'), unchanged), ...unlike(predicted, changed)];
  return {
    differences: differences.length > 0 ? [...differences, stderr] : [],
    objects: unchanged.length,
    changes: changed.length,
  };
}

function unlike(ours: string[], theirs: string[]): string[] {
  return [
    ...ours.filter((line) => !theirs.includes(line)).map((line) => `only predicted: ${line}`),
    ...theirs.filter((line) => !ours.includes(line)).map((line) => `only Flux: ${line}`),
  ];
}
