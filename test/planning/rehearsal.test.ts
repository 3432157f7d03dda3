// When a unit has to be rehearsed again, because another has changed what it read.
import { expect, test } from 'vitest';
import { Rehearsal } from '../../server/src/planning/rehearsal';
import { topics } from '../../server/src/world/changes';
import { configMap } from '../support/objects';

const TOPIC = topics.named('ConfigMap', 'a');

function change(after: unknown, more: object = {}, name = 'a'): any {
  const identity = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default', name };
  return { deploy: 'writer', context: 'test', identity, object: configMap(name), isDeletion: false, after, ...more };
}

const stored = (isChanged: boolean, data = {}, metadata = {}) => ({
  is: 'stored',
  isChanged,
  object: configMap('a', data, metadata),
});
const [CHANGED, UNCHANGED, STOPPED] = [change(stored(true)), change(stored(false)), change({ is: 'stopped' })];
const DELETED = change({ is: 'deleted' }, { isDeletion: true });
const pending = (more = {}) => change(() => undefined, more);

// Some readers also want to know where an object is written, and so care about a write that changes nothing.
test.each<[string, object[], object[], 'all' | 'those who want the source' | 'nobody']>([
  ['a new change', [], [CHANGED], 'all'],
  ['a change of another object', [], [change(stored(true), {}, 'b')], 'nobody'],
  ['a deletion', [], [DELETED], 'all'],
  ['a request that is not predicted yet', [], [pending()], 'all'],
  ['a write that changes nothing', [], [UNCHANGED], 'those who want the source'],
  ['a write that is stopped', [], [STOPPED], 'those who want the source'],
  ['such a write of an object that is deleted', [DELETED], [DELETED, UNCHANGED], 'all'],
  ['such a write before a real change', [], [UNCHANGED, { ...CHANGED, context: 'other' }], 'all'],
  ['the same change again', [CHANGED], [change(stored(true))], 'nobody'],
  ['the same with other managers', [CHANGED], [change(stored(true, {}, { managedFields: [{}] }))], 'nobody'],
  ['the same stop again', [STOPPED], [change({ is: 'stopped' })], 'nobody'],
  ['the same request again', [pending()], [pending()], 'nobody'],
  ['another request', [pending()], [pending({ object: configMap('a', { k: '1' }) })], 'all'],
  ['the prediction of a request', [pending()], [UNCHANGED], 'all'],
  ['a request in the place of a prediction', [STOPPED], [pending()], 'all'],
  ['another result', [CHANGED], [change(stored(true, { k: '1' }))], 'all'],
  ['a change that turns out to be none', [CHANGED], [UNCHANGED], 'all'],
  ['a change that is now stopped', [CHANGED], [STOPPED], 'all'],
  ['a change that is no longer stopped', [STOPPED], [CHANGED], 'all'],
  ['a change that is taken back', [CHANGED], [], 'all'],
])('%s', (_, before, after, concerned) => {
  const rehearsal = new Rehearsal();
  const lay = (changes: any[]) => rehearsal.lay(new Map([['writer', changes]]));
  const reader = (without: string, ...wants: boolean[]) => {
    const reads = rehearsal.reads(without);
    for (const wantsSource of wants) reads.note(TOPIC, wantsSource);
    return reads;
  };
  lay(before);
  const readers = [reader('a', false), reader('a', false, true), reader('a', true, false), reader('writer', true)];
  const laid = rehearsal.changes;
  lay(after);
  readers.push(reader('late', true));
  const isSourceNews = concerned !== 'nobody';
  expect(readers.map((reads) => rehearsal.isOutdated(reads))).toEqual([
    concerned === 'all',
    isSourceNews,
    isSourceNews,
    false,
    false,
  ]);
  expect([laid.all, rehearsal.changes.all]).toEqual([before, after]);
});

test('a change counts though another deploy, or an earlier round, has changed the same object', () => {
  const rehearsal = new Rehearsal();
  const [own, other] = [CHANGED, { ...CHANGED, deploy: 'other' }];
  const reads = (without?: string) => {
    const made = rehearsal.reads(without);
    made.note(TOPIC, false);
    return made;
  };
  const first = reads('writer');
  rehearsal.lay(new Map([own, other].map((each) => [each.deploy, [each]])));
  const [second, copy] = [reads(), rehearsal.copy()];
  rehearsal.lay(new Map([['other', []]]));
  expect([first, second].map((each) => rehearsal.isOutdated(each))).toEqual([true, true]);
  expect([copy.isOutdated(first), copy.isOutdated(second), copy.changes.all]).toEqual([true, false, [own, other]]);
});
