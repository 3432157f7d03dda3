import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createLens } from '../../server/src/analysis';
import { DEPLOYMENT, exampleWith } from '../cli/example';

/** The findings of a text, checked against the example's snapshot. */
async function findings(text: string) {
  const cwd = exampleWith({ 'web.yaml': text });
  const lens = createLens({ cwd, env: {}, log: () => undefined, trusted: true });
  const { objects, problems } = await lens.check({ options: { files: [join(cwd, 'web.yaml')] } });
  lens.close();
  const found = objects.flatMap((object) => object.findings.map(({ code, reason }) => reason ?? code));
  return [...found, ...problems.map(({ location }) => `problem on line ${location.range.start.line + 1}`)];
}

const onReplicas = (comment: string) => DEPLOYMENT!.replace(/replicas: \d+/, `$& # applylens: ${comment}`);

test.each([
  ['no comment', DEPLOYMENT!, ['ssa-conflict']],
  ["on the field's line", onReplicas('--ignore ssa-conflict'), []],
  ['for its manager', onReplicas('--ignore ssa-conflict:kube-controller-manager'), []],
  ['for another manager', onReplicas('--ignore ssa-conflict:helm'), ['ssa-conflict']],
  [
    "on another field's line",
    DEPLOYMENT!.replace(/image: \S+/, '$& # applylens: --ignore ssa-conflict'),
    ['ssa-conflict'],
  ],
  ['for the document', `# applylens: --ignore ssa-conflict\n${DEPLOYMENT}`, []],
])('--ignore: %s', async (_, text, expected) => {
  expect(await findings(text)).toEqual(expected);
});

test('a comment says how the file is applied', async () => {
  expect(await findings(`# applylens: --applier kubectl\n${DEPLOYMENT}`)).toContain('silent-overwrite');
});

test('a comment that cannot be used is a problem on its line, and the object is not checked', async () => {
  expect(await findings(`# applylens: --server-sid\n${DEPLOYMENT}`)).toEqual(['bad-flags', 'problem on line 1']);
});

test('a placeholder is not predicted as it stands', async () => {
  expect(await findings(DEPLOYMENT!.replace(/replicas: \d+/, 'replicas: ${REPLICAS}'))).toEqual(['fragment']);
});
