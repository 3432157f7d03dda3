// Values that a renderer has marked: those that came from a Secret, and those that a chart draws at random.
import { describe, expect, test } from 'vitest';
import { formatPath } from '../../server/src/engine/path';
import type { Assessment } from '../../server/src/findings/assessment';
import { findingsOf } from '../../server/src/findings/findings';
import { web } from '../engine/writes/vocabulary';
import { assess, csa, ssa } from './check';

const said = (assessment: Assessment) =>
  findingsOf(assessment).map(
    ({ severity, code, path, message }) => `${severity} ${code} ${formatPath(assessment.shownPath(path))}: ${message}`,
  );
const CONTAINER = ['spec', 'template', 'spec', 'containers', 0];

describe('a value from a Secret', () => {
  const contested = assess('ConfigMap', [
    ssa('one', { data: { url: 'old', open: '1' } }),
    ssa('two', { data: { url: 'new', open: '2' } }),
  ]);
  const hiding = (fields: (string | number)[][], values: string[] = [], of = contested) =>
    of.with({ secrets: { fields, values } });

  test('is left out of a conflict, and the other values stay', () => {
    expect(
      said(hiding([['data', 'url']]))
        .map((line) => line.replace(/:.*refused:/, ':'))
        .toSorted(),
    ).toEqual([
      'error ssa-conflict .data.open: data.open is owned by one. It is "1", and the manifest says "2".',
      'error ssa-conflict .data.url: data.url is owned by one, with another value.',
    ]);
  });

  test('is secret also where only the live object has it', () => {
    const assessment = assess('ConfigMap', [csa({ data: { a: 'x-hunter2-x', b: '1' } }), csa({})]);
    const secretAt = (key: string) => hiding([], ['hunter2'], assessment).isSecretAt(['f:data', `f:${key}`]);
    expect([secretAt('a'), secretAt('b')]).toEqual([true, false]);
  });

  test.each([
    ['"old" and "new".', '"***" and "***".'],
    ['hunter.2 is wrong, hunterx2 is not', '*** is wrong, hunterx2 is not'],
    ['renew, newer, a.new, new-a, a/new, new/a', 'renew, newer, a.new, new-a, a/new, new/a'],
    ['Nothing of the kind', 'Nothing of the kind'],
  ])('is masked as a whole word in the message %s', (message, masked) => {
    expect(hiding([['data', 'url']], ['hunter.2']).withoutHidden(message)).toBe(masked);
  });

  test('that is empty masks nothing', () => {
    const assessment = hiding([['data', 'a']], [], assess('ConfigMap', [csa({ data: { a: '' } })]));
    expect(assessment.withoutHidden('a "b" c')).toBe('a "b" c');
  });

  test('that names a list item is masked in paths and in messages', () => {
    const ports = (name: string) => web({ ports: [{ containerPort: 8443, name }] });
    const assessment = assess('Deployment', [ssa('one', ports('a')), ssa('two', ports('b'))]);
    const hidden = hiding([[...CONTAINER, 'ports', 0, 'containerPort']], [], assessment);
    expect(said(hidden)[0]).toMatch(
      /ports\[containerPort="\*\*\*",protocol="TCP"\]\.name: .* ports\[\*\*\*\/TCP\]\.name is owned/,
    );
    expect(hidden.withoutHidden('a[containerPort=8443,x] a[TCP/8443] a[18443] a[84431] 8443')).toBe(
      'a[containerPort=***,x] a[TCP/***] a[18443] a[84431] 8443',
    );
  });

  test('is masked as an item of a set, and inside the name of an item', () => {
    const assessment = assess('ConfigMap', [csa({ metadata: { finalizers: ['a.example/x', 'a.example/y'] } })]);
    const shown = (element: string) =>
      hiding([['metadata', 'finalizers', 0]], ['hunter2'], assessment).shownPath(['f:hunter2', element]);
    expect(
      ['v:"a.example/x"', 'v:"a.example/y"', 'v:"my-hunter2"', 'k:{"name":"my-hunter2"}', 'k:{"name":"a"}'].map(shown),
    ).toEqual(
      ['v:"***"', 'v:"a.example/y"', 'v:"***"', 'k:{"name":"***"}', 'k:{"name":"a"}'].map((element) => [
        'f:hunter2',
        element,
      ]),
    );
  });

  test.each([
    [[], true],
    [['f:data'], true],
    [['f:type'], false],
    [['f:metadata'], true],
    [['f:metadata', 'f:labels'], false],
    [['f:metadata', 'f:annotations'], true],
    [['f:metadata', 'f:annotations', 'f:owner'], false],
    [['f:metadata', 'f:annotations', 'f:old'], true],
    [['f:metadata', 'f:annotations', 'f:new'], true],
  ])('may be at %j of the Secret itself: %s', (path, isSecret) => {
    const holding = (text: string, annotations: object) => ({
      metadata: { annotations: { owner: 'ann', ...annotations } },
      stringData: { a: text },
    });
    const assessment = assess('Secret', [
      ssa('ci', holding('swordfish', { old: 'swordfish' })),
      ssa('ci', holding('hunter22', { new: 'hunter22' })),
    ]);
    expect(assessment.isSecretAt(path)).toBe(isSecret);
  });
});

describe('a random value', () => {
  const drawn = (kind: string, bodies: object[], ...random: (string | number)[][]) =>
    said(assess(kind, bodies.map(csa)).with({ random }));
  const REPLACES = (name: string) =>
    `\`kubectl apply\` will replace ${name} with a new random value, as every upgrade of this chart does.`;
  const ADVICE =
    "Whatever was set up with the old value stops working. Set it in the chart's values, or have the chart use an existing Secret.";

  test('that replaces a live one is a warning, on the key that is stored', () => {
    const warning = [`warning value-regenerated .data.a: ${REPLACES('data.a')} ${ADVICE}`];
    expect(drawn('Secret', [{ stringData: { a: '1' } }, { stringData: { a: '2' } }], ['stringData', 'a'])).toEqual(
      warning,
    );
    expect(drawn('ConfigMap', [{ data: { a: '1' } }, { data: { a: '2' } }], ['data', 'a'])).toEqual(warning);
  });

  test('in an annotation is information', () => {
    const annotated = (roll: string) => ({ metadata: { annotations: { roll } } });
    expect(drawn('ConfigMap', [annotated('1'), annotated('2')], ['metadata', 'annotations', 'roll'])).toEqual([
      `information value-regenerated .metadata.annotations.roll: ${REPLACES('annotations.roll')}`,
    ]);
  });

  test.each([
    ['in a new object', [{ data: { a: '1' } }]],
    ['in a new key', [{ data: { b: '1' } }, { data: { a: '1', b: '1' } }]],
    ['that stays', [{ data: { a: '1' } }, { data: { a: '1' } }]],
  ])('%s is no finding', (_, bodies) => {
    expect(drawn('ConfigMap', bodies, ['data', 'a'])).toEqual([]);
  });
});
