import { expect, test } from 'vitest';
import { jqPaths } from '../../server/src/tools/send/jq-paths';

const document = {
  metadata: { annotations: { 'a/b': '1', other: '2' } },
  webhooks: [
    { name: 'first', weight: 2, clientConfig: { caBundle: 'x' } },
    { name: 'second', clientConfig: {} },
  ],
  spec: { replicas: 1, template: { spec: { initContainers: [{ name: 'w' }, { name: 'x', env: [{ name: 'A' }] }] } } },
};
const INIT = '.spec.template.spec.initContainers';
const selected = (expression: string) => jqPaths(expression, document)?.map((pointer) => `.${pointer.join('.')}`);

test.each([
  [`${INIT}[] | select(.name == "x")`, [`${INIT}.1`]],
  [`${INIT}[].env[]? | select(.name=="A") | .name`, [`${INIT}.1.env.0.name`]],
  ['.webhooks[]?.clientConfig.caBundle', ['.webhooks.0.clientConfig.caBundle']],
  ['.metadata.annotations["a/b"]', ['.metadata.annotations.a/b']],
  ['.metadata.annotations."a/b"', ['.metadata.annotations.a/b']],
  ['.metadata.annotations.["a/b"]', ['.metadata.annotations.a/b']],
  ['.spec.replicas?', ['.spec.replicas']],
  ['.webhooks.[].name', ['.webhooks.0.name', '.webhooks.1.name']],
  ['.webhooks | .[-1].name', ['.webhooks.1.name']],
  ['.webhooks[] | select(.name | startswith("s")).name', ['.webhooks.1.name']],
  ['.webhooks[] | select(has("weight") | not)', ['.webhooks.1']],
  ['.webhooks[] | select(.name == "a) | (" or .weight > 1)', ['.webhooks.0']],
  ['select(.spec.replicas == 1) | .spec.replicas', ['.spec.replicas']],
  ['.spec.missing.deeper', []],
  ['.metadata.constructor', []],
])('%s', (expression, wanted) => {
  expect(selected(expression)).toEqual(wanted);
});

test('an expression that fails in jq selects nothing at all', () => {
  expect(selected(`${INIT}[].env[] | select(.name == "A")`)).toEqual([]);
});

test.each([
  'repeat(.)',
  'def f: f; f',
  '.. | .name?',
  '.webhooks[range(1e18)]',
  '.spec | select(until(false; .))',
  '.spec | select("a" * 1e12)',
  '.spec | select("\\(repeat(1))")',
  `select(${Array(50).fill('.webhooks[]').join(' == ')})`,
  '.webhooks[] | select(.name | test("(a+)+$"))',
  '.spec | select(.replicas = 2)',
  '.metadata | select(.annotations."a/b" == "1")',
  '.webhooks[1:]',
  '.spec, .metadata',
  '.spec |',
  '.spec | select(',
  '."a\nb"',
  '',
])('what might not end, or be misread, is not evaluated: %s', (expression) => {
  expect(selected(expression)).toBeUndefined();
});
