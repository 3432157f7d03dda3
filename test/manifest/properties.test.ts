import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { applyEdits, type FieldEdit } from '../../server/src/engine/edit';
import { at } from '../../server/src/engine/json';
import { maskedLines } from '../../server/src/manifest/excerpt';
import { printYaml } from '../../server/src/manifest/print';
import { ManifestReader, readManifests } from '../../server/src/manifest/reader';
import { parseFully } from '../../server/src/manifest/syntax/full-parser';
import { jsonTree } from '../../server/src/manifest/syntax/json-parser';
import { parseQuickly } from '../../server/src/manifest/syntax/quick-parser';
import { readYaml } from '../../server/src/manifest/yaml-document';
import { HEAD, json, VALUES } from './dialect-rows';
import { documentOf, edited } from './support';

const runs = (count: number) => ({ seed: 7, numRuns: count * Number(process.env.PROPERTY_SCALE ?? 1) });
const bit = fc.constantFrom(...'\n\n  ::--#"\'[]{},|>&*!?a1é\t\\', '\r\n', ': ', '- ', '\n  ', '---', '<<', '😀');
const noise = fc.string({ unit: bit, maxLength: 5 });
const string = fc.oneof(noise, fc.constantFrom(...VALUES.map(([text]) => text)), fc.string({ unit: 'binary' }));
const valueOf = (key: fc.Arbitrary<string>, text: fc.Arbitrary<string>) =>
  fc.letrec<{ value: any }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(text, fc.integer(), fc.constantFrom(null, true, 1.5)),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value'), { maxKeys: 3, noNullPrototype: true }),
    ),
  })).value;
const value = valueOf(string, string);
const printed = (each: any) => printYaml(each).map(({ text }) => `${text}\n`);

const FOLDED = `rules:
- message: must be set
    when a:b is 'x'
    - or 1
  rule: '!(a == ''b'') ?
    c : d # e
    || f'
- 1
  && 2
- "a\\n\\"b
  \\ c"
- >-
  one
  two

  three
    four


    five
  six
- about: >
    a # b
    c
`;
const PLAIN = `${HEAD}  labels: {app: web, "b": [1, x]}
spec: # applylens: --ignore co-owned
  empty:
  items:
  - name: é # c
    args:
      - -v
      - 'a: b'

  - url: http://a/b#c d
  text: |
    one

      # two
  last: "x"
`;
const ANCHORED = `a: &a
  b: &b [1, {c: 2}]
  c: &c-1 text # d
  d: &d |
    one
  ${' '}
    two
  ${''}
e: &e
- &f
  g: *c-1
- &h 3
- <<: *f
  i: [*b, *h]
- *d
- !!merge <<: *a
  l: 1
j:
  !!merge <<: [*a, *f]
  b: {k: *e}
`;
const FROM_HELM = `a: {"b":{"c":true,"d":["e\\u003c",1]},"f":-2}
g: :3000
h:
- - i: 1
    j: 2
  - - 3
- |2-
    k
  l
m: |
  ${''}

  n
    ${''}
  o
p:
  q: |2
      r
    s
`;
const RICH = `${PLAIN}a: &a\n  b: &b [1, {c: 2}]\n  d: !!str 1\ne:\n  <<: *a\n  f: *b\n  g: >-\n    h\n`;
const mutated = (text: string) =>
  fc
    .array(fc.tuple(fc.nat(text.length), fc.nat(3), noise), { maxLength: 2 })
    .map((cuts) => cuts.reduce((all, [i, cut, put]) => all.slice(0, i) + put + all.slice(i + cut), text));

test('printed YAML reads back the same', () => {
  fc.assert(
    fc.property(value, (v) => {
      expect(documentOf(printed({ v }).join('')).value).toEqual({ v });
    }),
    runs(300),
  );
});

test('each printed line names its field', () => {
  expect(printYaml({ b: [{ c: 'x\ny' }], a: {} })).toEqual([
    { text: 'a: {}', pointer: ['a'] },
    { text: 'b:', pointer: ['b'] },
    ...['- c: |-', '    x', '    y'].map((text) => ({ text, pointer: ['b', 0, 'c'] })),
  ]);
});

test('the quick parser builds the same tree as the full one, or none', () => {
  // Helm's `nindent` after a dash prints an item like this.
  const below = 'a:\n  - \n    b: 1\n    c:\n    - # d\n      - 2\n  -\n\n    e: [3]\nf: 4\n';
  const texts = [PLAIN, FOLDED, ANCHORED, FROM_HELM, below].flatMap((text) => [text, text.replaceAll('\n', '\r\n')]);
  for (const text of texts) expect(parseQuickly(text)).toBeDefined();
  fc.assert(
    fc.property(fc.oneof(...texts.map(mutated)), (mutant) => {
      const text = mutant.replace(/\r(?!\n)/g, '\n');
      const quick = text.includes('\n---') || text.startsWith('---') ? undefined : parseQuickly(text);
      if (quick?.entries.length) expect(quick).toEqual(parseFully(text));
    }),
    runs(800),
  );
});

test('the JSON parser builds the same tree as the full one', () => {
  const tame = valueOf(fc.string(), fc.string());
  fc.assert(
    fc.property(tame, fc.constantFrom(0, 2), (v, indent) => {
      const text = JSON.stringify({ v }, null, indent);
      expect(jsonTree(text)).toEqual(parseFully(text));
    }),
    runs(200),
  );
});

test('no prefix or random edit throws, and reading again equals reading afresh', () => {
  const whole = `${RICH}---\n${HEAD.replace('ConfigMap', 'Secret')}data: {a: b}\n---\n${json('a')}\n`;
  const reader = new ManifestReader('f');
  const summary = ({ manifests, problems }: ReturnType<typeof readManifests>) => [
    problems,
    manifests.map((each) => [each.object, each.directives, each.fieldsIn('f'), each.locate(['spec', 'items', 0])]),
  ];
  const check = (text: string) => {
    expect(summary(reader.read(text))).toEqual(summary(readManifests(text, 'f')));
    expect(maskedLines(text)).toHaveLength(text.split(/\r\n|\r|\n/).length);
  };
  for (let length = 0; length < whole.length; length++) check(whole.slice(0, length));
  fc.assert(fc.property(mutated(whole), check), runs(300));
});

test('an edit is found, and changes only its own field', () => {
  const tame = valueOf(fc.constantFrom('a', 'b', 'c'), fc.constantFrom('x', 'é😀', 'a\nb\n'));
  const styles = [stringify, (v: any) => stringify(v, { collectionStyle: 'flow', lineWidth: 30, indent: 4 })];
  const generated = fc.tuple(tame, fc.constantFrom(...styles)).map(([v, style]) => style({ v, w: 1 }));
  const asJson = tame.map((v) => `${JSON.stringify({ v }, null, 2)}\n`);
  const file = fc.oneof(
    asJson,
    fc.oneof(fc.constant(RICH), generated).map((text) => `a: é😀\n---\n${text}`),
  );
  const wishes = fc.array(fc.tuple(fc.nat(), fc.constantFrom('remove', 'set', 'add'), value), { maxLength: 3 });
  fc.assert(
    fc.property(file, fc.constantFrom('\n', '\r\n'), wishes, (lf, lineBreak, wanted) => {
      const text = lf.replaceAll('\n', lineBreak);
      const { documents } = readYaml(text, 'f');
      const document = documents.at(-1)!;
      const fields = document.fieldsIn('f').filter(({ pointer }) => pointer[0] !== 'kind' && pointer[0] !== 'w');
      const edits = wanted.map(([n, op, value]): FieldEdit => {
        const { pointer } = fields[n % fields.length]!;
        const there = at(document.value, ...pointer);
        if (op === 'add') return { op: 'set', pointer: [...pointer, Array.isArray(there) ? there.length : 'k'], value };
        return op === 'remove' && pointer.length > 1 ? { op, pointer } : { op: 'set', pointer, value };
      });
      const after = edited(text, document.edit(edits)!.edits);
      expect(readYaml(after, 'f').documents.map((each) => each.value)).toEqual([
        ...documents.slice(0, -1).map((each) => each.value),
        applyEdits(document.value as any, edits),
      ]);
      expect(after.replaceAll(lineBreak, '')).not.toMatch(/[\r\n]/);
    }),
    runs(400),
  );
});
