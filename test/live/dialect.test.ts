import { expect, test } from 'vitest';
import { kubernetes } from '../../scripts/programs';
import { parseJson } from '../../server/src/engine/json';
import { printYaml } from '../../server/src/manifest/print';
import { DROPPED, FILES, HEAD, REFUSED, UTF16, VALUES } from '../manifest/dialect-rows';
import { run } from '../support/run';

/** `--local` reads files as `apply` does, and needs no cluster. */
async function kubectlReads(stdin: string | Uint8Array) {
  const words = ['label', '--local', '-f', '-', 'seen=yes', '-o', 'json'];
  const { status, stdout, stderr } = await run(kubernetes().kubectl, words, { stdin, env: { KUBECONFIG: 'none' } });
  const objects: any[] = (stdout.match(/^\{\n[^]*?^\}/gm) ?? []).map(parseJson);
  return { status, stderr, objects, names: objects.map(({ metadata }) => metadata.name) };
}

test('values', async () => {
  const { objects, stderr } = await kubectlReads(VALUES.map(([text]) => `${HEAD}v: ${text}\n`).join('---\n'));
  expect(stderr).toBe('');
  expect(objects.map(({ v }, i) => [VALUES[i]?.[0], v])).toEqual(VALUES);
});

test('what we print reads back the same', async () => {
  const v: any = VALUES.flat();
  const lines = printYaml({ v }).map(({ text }) => `${text}\n`);
  expect((await kubectlReads(HEAD + lines.join(''))).objects[0].v).toEqual(v);
});

test.each(Object.entries({ ...FILES, ...DROPPED }))('%s', async (_, [text, names]) => {
  expect(await kubectlReads(text)).toMatchObject({ status: 0, stderr: '', names });
});

test.each(Object.entries(REFUSED))('refuses %s', async (_, [text]) => {
  expect((await kubectlReads(text)).status).toBe(1);
});

test.each(Object.entries(UTF16))('UTF-16, %s', async (_, bytes) => {
  expect((await kubectlReads(bytes)).objects[0].v).toBe('é😀');
});
