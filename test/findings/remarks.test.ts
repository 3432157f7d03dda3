// Findings about what the server, or a tool, remarks on a write, and how several on one field become one.
import { expect, test } from 'vitest';
import { formatPath } from '../../server/src/engine/path';
import { Assessment } from '../../server/src/findings/assessment';
import { findingsOf, findingsOfPatch } from '../../server/src/findings/findings';
import { twoAppliers } from '../../server/src/findings/two-appliers';
import { assess, csa, patch, ssa, type Write } from './check';

const A = ['f:data', 'f:a'];
const data = (a: string) => ({ data: { a } });
const QUIET = [csa(data('1')), csa(data('2'))];
const DELETES = [csa(data('1')), csa({})];
const OVERWRITES = [csa(data('1')), patch('admin', data('2')), csa(data('1'))];
const OVERWRITE = 'will silently change data.a from "2" to "1". The "2" was set by admin.';

/** What is found if the prediction of the last write has more in it. */
function found(writes: Write[], inResult: object, inPrediction: object = {}, find = findingsOf): string[] {
  const { situation, prediction } = assess('ConfigMap', writes);
  const assessment = new Assessment(situation, {
    ...prediction,
    ...inPrediction,
    result: { ...prediction.result, ...inResult },
  });
  return find(assessment).map(
    ({ code, path, message }) => `${code} ${formatPath(path)}: ${message.replaceAll('`kubectl apply` ', '')}`,
  );
}

const warnings = (...messages: string[]) => ({ warnings: messages.map((message) => ({ path: A, message })) });
const podProblems = (...details: string[]) => ({ podProblems: details.map((detail) => ({ path: A, detail })) });
const invalid = (...problems: object[]) => ({
  status: 'invalid',
  problems: problems.map((each) => ({ cause: 'invalid-value', path: A, ...each })),
});
const storing = (value: string) => ({ object: { ...assess('ConfigMap', QUIET).result, ...data(value) } });
const ignored = (more: object) => ({
  ignored: [{ path: A, rule: 'a rule', certain: true, respected: true, differs: true, ...more }],
});

test.each<[string, string[], ...string[]]>([
  [
    'each warning on a field is told once',
    found(QUIET, warnings('One.', 'Two.', 'One.')),
    'server-warning .data.a: will succeed with a warning. One. Two.',
  ],
  [
    'each cause for refusing pods is told once',
    found(QUIET, podProblems('One', 'Two.', 'One')),
    'pods-refused .data.a: will succeed, but the new pods will be refused. One. Two.',
  ],
  [
    'refused pods are added to an overwrite',
    found(OVERWRITES, podProblems('Why')),
    `silent-overwrite .data.a: ${OVERWRITE} The new pods will be refused. Why.`,
  ],
  [
    'refused pods take the place of mere information',
    found(DELETES, podProblems('Why')),
    'pods-refused .data.a: will succeed, but the new pods will be refused. Why.',
  ],
  [
    'a second fault of a field is added',
    found(QUIET, invalid({ detail: 'is too long' }, { detail: 'It is v1.2.' })),
    'apply-rejected .data.a: will be refused: data.a is too long. Also, data.a. It is v1.2.',
  ],
  [
    'a second fault of the whole is added',
    found(QUIET, invalid({ path: [], detail: 'it is large' }, { path: [], detail: 'it is late.' })),
    'apply-rejected : will be refused. It is large. Also, it is late.',
  ],
  [
    'a deletion is added to the refusal that follows it',
    found(QUIET, invalid({ path: [], detail: 'No' }), { recreates: 'it must', restores: true }),
    'apply-rejected : will be refused. No. will delete the object, because it must, and then fail to create the new one. It then creates a copy of the old one.',
  ],
  [
    'a result that is not known names the dry run',
    found(QUIET, { status: 'unknown', why: 'Why.', path: A }),
    'not-checked .data.a: Not checked. Why. A server dry run can tell.',
  ],
  [
    'a policy that changes a value is named',
    found(QUIET, { ...storing('3'), mutatedBy: ['p', 'q'] }),
    'change-ignored .data.a: will succeed, but data.a will be "3", not "2". A MutatingAdmissionPolicy changes the object: p, q.',
  ],
  [
    'a value that is not stored is added to the overwrite',
    found(OVERWRITES, storing('3')),
    'silent-overwrite .data.a: will silently change data.a from "2" to "3". The "2" was set by admin. will succeed, but data.a will be "3", not "1". The server or its admission control decides this value.',
  ],
  [
    'a tool that leaves a dropped field says why',
    found(DELETES, storing('1'), { leavesAlone: 'the tool does not look' }),
    'field-left-behind .data.a: will leave data.a ("1") in place, though the manifest lacks it: the tool does not look.',
  ],
  [
    'a rule that could not be evaluated may hide a difference',
    found(QUIET, {}, ignored({ certain: false })),
    'drift-hidden .data.a: data.a differs from the cluster (live "1", this file "2"), and may be ignored by a rule. A sync keeps the live value, so an edit to this field never lands.',
  ],
  ['a rule for a field that does not differ hides nothing', found(QUIET, {}, ignored({ differs: false }))],
  ['a patch drops no field', found(DELETES, {}, {}, findingsOfPatch)],
  [
    'a patch is warned of too',
    found(OVERWRITES, { ...podProblems('Why'), ...warnings('Mind.') }, {}, findingsOfPatch),
    `silent-overwrite .data.a: ${OVERWRITE} The new pods will be refused. Why. Mind.`,
  ],
])('%s', (_, actual, ...expected) => {
  expect(actual).toEqual(expected);
});

test('a conflict over a field of another version says where it has that name', () => {
  const writes = [ssa('one', data('1')), ssa('two', data('2'))];
  const { result } = assess('ConfigMap', writes).prediction as any;
  const owner = { ...result.conflicts[0].owner, apiVersion: 'v0' };
  const conflictAt = (path: string[]) => found(writes, { conflicts: [{ path, owner }] })[0];
  expect(conflictAt(['f:old'])).toMatch(/old is owned by one, who wrote it at v0, where the field has this name\.$/);
  expect(conflictAt(A)).toMatch(/data\.a is owned by one\. It is "1", and the manifest says "2"\.$/);
});

test('three appliers all apply an object', () => {
  expect(twoAppliers(['a', 'b', 'c']).message).toMatch(/^A, b and c all apply this object\./);
});
