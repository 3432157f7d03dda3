import { readFileSync, symlinkSync, utimesSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { diskTree } from '../../server/src/tree/disk';
import { mergeBaseOf } from '../../server/src/tree/revision';
import { filesUnder } from '../../server/src/tree/tree';
import { folderWith } from '../cli/example';
import { branched, change, commit, git } from '../support/git';

const baseOf = (root: string, ref = 'main') => mergeBaseOf(ref, { root, env: process.env }, diskTree());

test('the base has the files of the merge base, whatever main and the working tree did since', async () => {
  const root = folderWith({
    '.gitignore': '*.tgz',
    'a.yaml': 'a',
    'same.yaml': 's',
    'old/b é.yaml': 'b',
    'dep.tgz': 'd',
  });
  symlinkSync('a.yaml', join(root, 'link.yaml'));
  branched(root);
  git(root, 'switch', '--quiet', 'main');
  commit(root, { 'same.yaml': 'later, on main' });
  git(root, 'switch', '--quiet', 'change');
  commit(root, { old: null, 'new/b.yaml': 'b' });
  change(root, { 'a.yaml': 'edited', 'untracked/c.yaml': 'c' });
  utimesSync(join(root, 'same.yaml'), 1, 1);
  const index = readFileSync(join(root, '.git', 'index'));

  const { tree, changed } = await baseOf(root);
  const files = await filesUnder(tree, root, ({ name }) => name !== '.git');
  const texts = await Promise.all(files.map(async (file) => [relative(root, file), await tree.read(file)]));
  expect(Object.fromEntries(texts)).toEqual({
    ...{ '.gitignore': '*.tgz', 'dep.tgz': 'd', 'a.yaml': 'a', 'link.yaml': 'a' },
    ...{ 'same.yaml': 's', 'old/b é.yaml': 'b' },
  });
  expect([await tree.kind(join(root, 'new')), await tree.kind(join(root, 'old'))]).toEqual([undefined, 'folder']);
  const names = [...changed].map((file) => relative(root, file)).sort();
  expect(names).toEqual(['a.yaml', 'new/b.yaml', 'old/b é.yaml', 'untracked/c.yaml']);
  expect(readFileSync(join(root, '.git', 'index'))).toEqual(index);
});

test('an unknown revision and a shallow clone each name the way out', async () => {
  const root = branched(folderWith({ 'a.yaml': 'a' }));
  commit(root, { 'a.yaml': 'b' });
  await expect(baseOf(root, 'mian')).rejects.toThrow(/no revision named mian\. Fetch it/);
  await expect(baseOf(root, '--output=x')).rejects.toThrow(/no revision named/);
  const clone = folderWith({});
  git(clone, 'clone', '--quiet', '--depth=1', '--no-single-branch', `file://${root}`, '.');
  await expect(baseOf(clone, 'origin/main')).rejects.toThrow(/too shallow.*git fetch --unshallow/);
});
