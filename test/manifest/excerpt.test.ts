import { expect, test } from 'vitest';
import { maskedLines } from '../../server/src/manifest/excerpt';
import { HEAD } from './dialect-rows';

const SECRET = HEAD.replace('ConfigMap', 'Secret');
const mask = (text: string) => maskedLines(text).join('\n');

const HIDDEN = {
  plain: `${SECRET}data:\n  a: MARK\n`,
  'block scalar': `${SECRET}stringData:\n  a: |\n    MARK: MARK\n    # MARK\n`,
  'several lines': `${SECRET}stringData:\n  a: "MARK\n    MARK"\n`,
  'flow map': `${SECRET}data: {a: MARK, b: [MARK]}\n`,
  'not a map': `${SECRET}data: MARK\n`,
  'repeated key': `${SECRET}data: {a: MARK, a: MARK}\ndata: {}\n`,
  comment: `${SECRET}data:\n  # old: MARK\n  a: b # MARK\n`,
  JSON: '{"data": {"a": "MARK"}, "kind": "Secret"}',
  List: 'kind: List\nitems:\n- data: {a: MARK}\n  kind: Secret\n',
  'typed list': 'kind: SecretList\nitems:\n- data: {a: MARK}\n',
  alias: `kind: List\nitems:\n- {kind: ConfigMap, data: {a: &a MARK}}\n- {kind: Secret, data: {a: *a}}\n`,
  'merge key': `x: &x {data: {a: MARK}}\n${SECRET}<<: *x\n`,
  'last-applied': `${SECRET}  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: |\n      {"data":{"a":"MARK"}}\n`,
  'broken YAML': `${SECRET}data:\n  a: "MARK\nMARK: MARK\n`,
  'broken JSON': '{"kind": "Secret", "data": {"a": "MARK"',
  template: `{{- if .Values.a }}\n${SECRET}data:\n  a: {{ "MARK" | b64enc }}\n`,
  'a stray separator': `${SECRET}stringData:\n  a: |\n-----BEGIN-----\nMARK\n-----END-----\n  b: MARK\n`,
  'no kind yet': 'data:\n  a: MARK\n',
  'a missing colon in a flow map': `${SECRET}data: {a:MARK}\n`,
  'a value that lost its indentation': `${SECRET}data:\npassword: MARK\n`,
  'a mistyped key': `${SECRET}stringdata:\n  a: MARK\n`,
  'commented out': `${HEAD}# kind: Secret\n# data:\n#   a: MARK\n`,
  generator: 'kind: Kustomization\nsecretGenerator:\n- literals: [a=MARK]\n',
};

test.each(Object.entries(HIDDEN))('hides: %s', (_, text) => {
  expect(mask(text)).not.toContain('MARK');
  expect(mask(text).split('\n')).toHaveLength(text.split('\n').length);
});

test('hides a value at every stage of typing', () => {
  const text = `${SECRET}stringData:\n  a: "MARK"\n  b: |\n    MARK\n  c: {d: MARK}\n`;
  for (let length = 0; length <= text.length; length++) expect(mask(text.slice(0, length))).not.toContain('MARK');
});

test('shows keys, and all that is not a Secret', () => {
  const around = (value: string) =>
    `${HEAD}data: {a: b} # c\n---\n${SECRET}type: Opaque\ndata:\n  a: ${value}\n---\n${HEAD}a: [`;
  expect(mask(around('MARK'))).toBe(around('***'));
  const binding = 'kind: Gateway\nspec:\n  refs:\n  - kind: Secret # c\n    name: a\n    group: ""\n';
  expect(mask(binding)).toBe(binding);
});
