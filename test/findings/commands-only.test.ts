// A report tries edits for its first findings only. Past that budget, a finding still gets its commands.
import { expect, test } from 'vitest';
import { FixBudget } from '../../server/src/views/fix-budget';
import { configMap } from '../support/memory';
import { applied, checked, CI, CLIENT, patched, type Row } from './history';

const FILE = configMap('c', { a: '1', b: '1' });
const edited = (data: object) => patched('kubectl-edit', 'configmap/c', { data });

test.each<[Row, RegExp[]]>([
  [
    ['one conflict', [applied(CI, FILE), edited({ a: '2' })], FILE, CI],
    [/^Copy the command that takes data\.a/, /\("2" → "1", takes the field, not tried for what else it changes\)$/],
  ],
  [
    ['two conflicts', [applied(CI, FILE), edited({ a: '2', b: '2' })], FILE, CI],
    [/^Copy the command that takes data\.a/, /\(takes 2 fields, not tried for what else it changes\)$/],
  ],
  [['an overwrite', [applied(CLIENT, FILE), edited({ a: '2' })], FILE], [/^Hand data\.a over/]],
])('past the budget, only commands are offered: %#', async (row, titles) => {
  const spent = Object.assign(new FixBudget(), { allowsEdits: () => false });
  const [finding] = (await checked(...row)).report.objects[0]!.findings;
  const fixes = (await finding!.fixes(spent)).filter(({ ignores }) => !ignores);
  expect(fixes.map(({ title }) => title)).toEqual(titles.map((title) => expect.stringMatching(title)));
});
