// Lines that are left for later, as several checks of an editor share them.
import { expect, test, vi } from 'vitest';
import { readManifests } from '../../server/src/manifest/reader';
import { findLines, MissedLines } from '../../server/src/render/missed-lines';

const TEXT = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n';
const manifestsIn = (file: string) => readManifests(TEXT, file).manifests;

function deferred() {
  const lines = new MissedLines();
  const trace = vi.fn(async () => manifestsIn('traced'));
  const manifests = lines.deferring(manifestsIn('plain'), trace);
  return { lines, trace, manifests, fileOfName: () => manifests[0]!.locate(['metadata', 'name'])[0].file };
}

test('work that asks for no line runs once, and nothing is traced', async () => {
  const { lines, trace } = deferred();
  const work = vi.fn(async () => undefined);
  await lines.repeating(work);
  expect([work.mock.calls.length, trace.mock.calls.length]).toEqual([1, 0]);
});

test('work that ends after another has found its line is still repeated', async () => {
  const { lines, trace, fileOfName } = deferred();
  const quick = lines.repeating(async () => fileOfName());
  const slow = lines.repeating(async () => {
    const file = fileOfName();
    await quick;
    return file;
  });
  expect([await quick, await slow, trace.mock.calls.length]).toEqual(['traced', 'traced', 1]);
});

test('a trace that has failed is tried again', async () => {
  const { trace, manifests, fileOfName } = deferred();
  trace.mockRejectedValueOnce(new Error('The disk is full.'));
  await expect(findLines(manifests)).rejects.toThrow('disk');
  await findLines(manifests);
  expect(fileOfName()).toBe('traced');
});
