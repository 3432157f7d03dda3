// A step with values that are not known ahead, and a step that is predicted again after another.
import { describe, expect, test } from 'vitest';
import { identityOf } from '../../server/src/engine/object';
import { formatPath } from '../../server/src/engine/path';
import { afterDeletion, afterWrite, sending } from '../../server/src/plan/again';
import { fails, type Write as Step } from '../../server/src/plan/step';
import { doubtsAbout, writeStep } from '../../server/src/plan/write';
import { web } from '../engine/writes/vocabulary';
import { assess, csa, patch, ssa, type Write } from '../findings/check';

function stepOf(kind: string, writes: Write[], ...holes: (string | number)[][]): Step {
  const assessment = assess(kind, writes);
  const doubts = doubtsAbout(
    assessment,
    holes.map((pointer) => ({ pointer, why: 'It is drawn.' })),
  );
  const address = { identity: identityOf(assessment.situation.manifest), context: 'test' };
  return writeStep(address, { assessment, doubts, notes: ['A note.'], unverified: [], pins: [] }, 'said');
}

const gist = ({ type, outcome, findings, effects }: Step) =>
  [
    `${type} ${outcome}`,
    ...findings.map(({ code, path }) => `${code} ${formatPath(path)}`.trim()),
    ...effects.map((each) => each.type),
  ].join(', ');
const data = (values: object) => ({ data: values });
const IMAGE = ['spec', 'template', 'spec', 'containers', 0, 'image'];
const CONFLICTS = [ssa('one', data({ a: '1', b: '1' })), ssa('two', data({ a: '2', b: '1', c: '1' }))];

describe('a value that is not known', () => {
  test.each<[string, Step, string]>([
    ['does not matter in a new object', stepOf('ConfigMap', [csa(data({ a: '1' }))], ['data', 'a']), 'create create'],
    [
      'does where it is the whole of a new object',
      stepOf('ConfigMap', [csa(data({ a: '1' }))], []),
      'create unknown, not-checked',
    ],
    [
      'hides the finding on its own field',
      stepOf('ConfigMap', CONFLICTS, ['data', 'a']),
      'update unknown, not-checked .data.a',
    ],
    [
      'leaves a refusal over another field certain',
      stepOf('ConfigMap', CONFLICTS, ['data', 'c']),
      'update rejected, ssa-conflict .data.a, not-checked .data.c',
    ],
    [
      'leaves no refusal certain where it is the whole',
      stepOf('ConfigMap', CONFLICTS, ['data', 'c'], []),
      'update unknown, ssa-conflict .data.a, not-checked .data.c, not-checked',
    ],
    [
      'promises no restart',
      stepOf('Deployment', [csa(web()), csa(web({ image: 'web:2' }, { replicas: 3 }))], IMAGE, ['spec', 'paused']),
      'update unknown, not-checked .spec.template.spec.containers[name="web"].image, not-checked .spec.paused, scale',
    ],
    [
      'keeps the effects where it is the whole',
      stepOf('Deployment', [csa(web()), csa(web({ image: 'web:2' }))], []),
      'update unknown, not-checked, rollout',
    ],
  ])('%s', (_, step, expected) => {
    expect(gist(step)).toBe(expected);
    expect(fails(step)).toBe(step.outcome === 'rejected');
  });
});

describe('a write is predicted again', () => {
  const history = [csa(data({ a: '1', b: '1' })), patch('operator', data({ a: '2' }))];
  const overwriting = stepOf('ConfigMap', [...history, csa(data({ a: '1', b: '1' }))]);

  test('after a deletion, of which no single field is told', () => {
    expect(gist(overwriting)).toBe('update change, silent-overwrite .data.a');
    const again = afterDeletion(overwriting, overwriting.stored.live!, 'another unit prunes it');
    expect(gist(again)).toBe('recreate change, object-deleted, recreate');
    expect(again).toMatchObject({ context: 'test', notes: ['A note.'], basis: 'said' });
  });

  test('after a deletion, where a refusal leaves the object deleted', () => {
    const invalid = stepOf('ConfigMap', [...history, csa({ metadata: { labels: { a: '?' } } })]);
    const again = afterDeletion(invalid, invalid.stored.live!, 'another unit prunes it');
    expect(gist(again)).toBe('recreate delete, apply-rejected .metadata.labels.a, object-deleted');
    expect(again.findings[1]!.message).toMatch(/and then fail to create the new one\. It stays deleted\.$/);
    expect(fails(again)).toBe(true);
  });

  test('with another manifest, in the same namespace and with the same doubts', () => {
    const unsure = stepOf('ConfigMap', [...history, csa(data({ a: '1', b: '1' }))], ['data', 'b']);
    const again = sending(unsure, {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'web' },
      data: { a: '2', b: '1' },
    });
    expect(gist(again)).toBe('update unknown, not-checked .data.b');
    expect(again.assessment.situation.manifest.metadata).toEqual({ name: 'web', namespace: 'shop' });
  });

  test('after another write, unless that is refused', () => {
    const first = [ssa('ci', data({ a: '1' }))];
    const later = stepOf('ConfigMap', [...first, ...first]);
    const dataAfter = (earlier: Write) =>
      afterWrite(later, stepOf('ConfigMap', [...first, earlier])).assessment.result!.data;
    expect(dataAfter(ssa('other', data({ b: '1' })))).toEqual({ a: '1', b: '1' });
    expect(gist(afterWrite(later, stepOf('ConfigMap', [...first, ssa('other', data({ a: '2' }))])))).toBe(
      'update unchanged',
    );
  });
});
