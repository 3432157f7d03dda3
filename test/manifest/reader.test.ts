import { describe, expect, test } from 'vitest';
import { ManifestReader, readManifests } from '../../server/src/manifest/reader';
import { DROPPED, FILES, HEAD, json, REFUSED, VALUES, yaml } from './dialect-rows';
import { edited, textAt } from './support';

const read = (text: string) => readManifests(text, 'f');
const first = (text: string) => read(text).manifests[0]!;

describe('dialect', () => {
  test.each(VALUES)('v: %j', (text, value) => {
    expect(first(`${HEAD}v: ${text}\n`).object.v).toEqual(value);
  });

  test.each(Object.entries(FILES))('%s', (_, [text, names]) => {
    const { manifests, problems } = read(text);
    expect(problems).toEqual([]);
    expect(manifests.map(({ object }) => object)).toMatchObject(
      names.map((name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } })),
    );
    const places = manifests.map((manifest) => textAt(text, manifest.locate(['metadata', 'name'])[0]));
    expect(places.map((place) => place.replaceAll('"', ''))).toEqual(names.map((name) => `name: ${name}`));
  });

  test.each(Object.entries(REFUSED))('refuses %s', (_, [text, message]) => {
    expect(read(text).problems[0]?.message).toMatch(message);
  });

  test.each(Object.entries(DROPPED))('reports %s', (_, [text, , message]) => {
    expect(read(text).problems[0]?.message).toMatch(message);
  });
});

test.each([
  ['kind: Pod\nmetadata: {name: a}', /no apiVersion/, 0],
  ['apiVersion: a/b/c\nkind: Pod\nmetadata: {name: a}', /malformed/, 0],
  ['apiVersion: v1\nkind: Pod\nmetadata: {}', /no metadata.name/, 2],
  ['apiVersion: v1\nkind: Pod\nmetadata:\n  generateName: a-', /kubectl create/, 3],
  [yaml('123'), /name must be a string.*a number/, 3],
  [`${HEAD}  namespace: no`, /namespace must be a string.*a boolean/, 4],
  [`${HEAD}---\n${HEAD}a: b: hunter2`, /^(?!.*hunter2)A map or a list cannot start here/, 9],
])('a problem names its cause and line: %j', (text, message, line) => {
  expect(read(text).problems).toMatchObject([
    { message: expect.stringMatching(message), location: { range: { start: { line } } } },
  ]);
});

test.each([
  [HEAD, true],
  [`${HEAD}a: [`, true],
  [json('a').slice(0, -1), true],
  ['kind: Pod\nmetadata: {name: a}', true],
  ['apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: a}', true],
  ['apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization', false],
  ['apiVersion: v2\nname: chart', false],
  ['apiVersion: v1\nkind: Config\nclusters: []', false],
  ['on: push\njobs: [', false],
  ['', false],
])('%j is Kubernetes: %s', (text, expected) => {
  expect(read(text).kubernetes).toBe(expected);
});

test.each([
  ['sops: {mac: x}', /SOPS/],
  ['spec: {image: "web:${TAG}"}', /placeholder/],
  ['spec:\n  replicas: ${count:=2}', /placeholder/],
  ['data: {url: "${URL}"}', /placeholder/],
  ['spec:\n  image: web:{{ .Values.tag }}', /template/],
  ['data: {run.sh: "echo ${HOME}"}', /^none/],
  ['data:\n  run: |\n    echo ${HOME}\n', /^none/],
  ['spec: {args: ["${HOME}"], a: "$${B}", b: "${1}", c: "{{ $labels.pod }}", d: "$(E)"}', /^none/],
  ['  annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}\nspec: {a: "${B}"}', /^none/],
])('fragment: %j', (text, reason) => {
  expect(first(HEAD + text).fragment ?? 'none').toMatch(reason);
});

test("a HelmRelease's values may hold templates, but not placeholders", () => {
  const reason = (value: string) => first(`${HEAD}kind: HelmRelease\nspec: {values: {a: "${value}"}}`).fragment;
  expect(reason('{{ .Release.Name }}')).toBeUndefined();
  expect(reason('${domain}')).toMatch(/placeholder/);
});

describe('positions', () => {
  const text = `${HEAD}base: &b {x: 0755}\nspec:\n  <<: *b\n  list:\n  - name: é😀 # c\n    on: y\n  text: |\n    a\n`;
  const manifest = first(text);

  test.each([
    [[], 'kind: ConfigMap'],
    [['absent'], 'kind: ConfigMap'],
    [['spec'], 'spec:'],
    [['spec', 'x'], 'x: 0755'],
    [['spec', 'list', 0], '- name: é😀'],
    [['spec', 'list', 0, 'true'], 'on: y'],
    [['spec', 'list', 7, 'name'], 'list:'],
    [['spec', 'text'], 'text: |'],
  ])('locates %j', (pointer, expected) => {
    expect(textAt(text, manifest.locate(pointer)[0])).toBe(expected);
  });

  test('finds the fields of a place', () => {
    const at = (line: number, character: number) => manifest.fieldsAt('f', { line, character });
    expect(at(8, 2)).toEqual([['spec', 'list', 0]]);
    expect(at(8, 5)).toEqual([['spec', 'list', 0, 'name']]);
    expect(at(11, 4)).toEqual([['spec', 'text']]);
    expect([at(8, 16), at(99, 0), manifest.fieldsAt('other', { line: 8, character: 5 })]).toEqual([[], [], []]);
    expect(manifest.fieldsIn('f').filter(({ line }) => line === 8)).toHaveLength(2);
    expect([manifest.plainText(['spec', 'x']), manifest.plainText(['spec', 'text'])]).toEqual(['0755', undefined]);
  });

  test('an item of a List has its own pointers, comments and edits', async () => {
    const list = `apiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: a}\n- metadata: {name: b}\n  v: 1 # applylens: -n x\n`;
    const [a, b] = read(list).manifests;
    expect([a!.directives, b!.directives]).toMatchObject([[], [{ scope: 'field', pointer: ['v'] }]]);
    expect(b!.fieldsIn('f').at(-1)).toEqual({ pointer: ['v'], line: 5 });
    expect(b!.locate([])[0].range.start.line).toBe(4);
    expect(b!.comment([], '-n y')).toBeUndefined();
    const change = await b!.edit([{ op: 'set', pointer: ['v'], value: 2 }]);
    expect(edited(list, change!.edits)).toBe(list.replace('v: 1', 'v: 2'));
  });
});

describe('comments', () => {
  test('have a scope, and are never inside strings', () => {
    const inStrings = 'b: "# applylens: no"\nc: |\n  # applylens: no\n';
    const { manifests, directives } = read(
      `# applylens: -n a\n---\n${HEAD}a: 1 # why # applylens: -n b\n${inStrings}--- # applylens: -n c\n${HEAD}# applylens-file: -n d\n`,
    );
    expect(manifests.map((each) => each.directives.map(({ scope, flags }) => `${scope} ${flags}`))).toEqual([
      ['document -n a', 'field -n b', 'file -n d'],
      ['document -n c', 'file -n d'],
    ]);
    expect(directives).toMatchObject([{ location: { range: { start: { line: 15 } } } }]);
  });

  test.each([
    ['v: 1\n', ['v'], 'v: 1 # applylens: -R\n'],
    ['v: 1 # why\n', ['v'], 'v: 1 # why # applylens: -R\n'],
    ['v: 1 # applylens: -n a # why\n', ['v'], 'v: 1 # applylens: -n a -R # why\n'],
    ['v: |\n  a\n', ['v'], 'v: | # applylens: -R\n  a\n'],
    ['v:\n- a: 1\n', ['v', 0, 'a'], 'v:\n- a: 1 # applylens: -R\n'],
    ['# applylens: -n a\n', [], '# applylens: -n a -R\n'],
  ])('are added to %j', (before, pointer, after) => {
    expect(edited(HEAD + before, first(HEAD + before).comment(pointer, '-R')!.edits)).toBe(HEAD + after);
    expect(first(HEAD + after).directives[0]?.pointer ?? []).toEqual(pointer);
  });

  test("a document's goes below its ---", () => {
    expect(edited(`---\n${HEAD}`, first(`---\n${HEAD}`).comment([], '-R')!.edits)).toBe(
      `---\n# applylens: -R\n${HEAD}`,
    );
  });

  test('are not added where they would change or hide something else', () => {
    expect(first(json('a')).comment([], '-R')).toBeUndefined();
    expect(first(`${HEAD}v: "a\n  b"`).comment(['v'], '-R')).toBeUndefined();
    expect(first(`${HEAD}v: {a: 1, b: 2}`).comment(['v', 'a'], '-R')).toBeUndefined();
    expect(first(`${HEAD}v: 1`).comment(['v'], '--ignore co-owned:a\nb: 1')).toBeUndefined();
  });
});

test('reading again keeps the objects of untouched documents, at their new lines', () => {
  const reader = new ManifestReader('f');
  const before = reader.read(`${yaml('a')}---\n${yaml('b')}`).manifests;
  const after = reader.read(`${yaml('a')}v: 1\n---\n${yaml('b')}`).manifests;
  expect(after[0]!.object.v).toBe(1);
  expect(after[1]!.object).toBe(before[1]!.object);
  expect([before, after].map(([, b]) => b!.locate([])[0].range.start.line)).toEqual([6, 7]);
});
