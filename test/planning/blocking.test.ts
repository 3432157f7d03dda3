import { expect, test } from 'vitest';
import { blockersOf } from '../../server/src/planning/blocking';

/**
 * Stages are set apart by `|`, and a capital letter is a request that is refused. Gives the refusal that blocks each
 * request, or a dot.
 */
function blocked(deploy: string, stops: Record<string, number | 'rest'> = {}) {
  const stages: any[] = deploy.split('|').map(() => ({
    stops: ({ identity: { name } }: any) => (typeof stops[name] === 'number' ? stages[stops[name]] : stops[name]),
  }));
  const requests = deploy.split('|').flatMap((names, i) =>
    [...names].map((name) => {
      const outcome = name < 'a' ? 'rejected' : 'create';
      return { stage: stages[i], step: { identity: { kind: 'Job', name }, outcome, findings: [] } as any };
    }),
  );
  return blockersOf(requests, stages)
    .map((blocker) => blocker?.identity.name ?? '.')
    .join('');
}

test.each<[string, string, Record<string, number | 'rest'>, string]>([
  ['no refusal blocks nothing', 'ab|c', {}, '...'],
  ['a refusal lets its stage end, and stops the later ones', 'a|Bc|d|e', {}, '...BB'],
  ['a refusal in the last stage stops nothing', 'a|Bc', {}, '...'],
  ['empty stages make no difference', '|A|||b|', {}, '.A'],
  ['the first of two refusals is named', 'AB|c', {}, '..A'],
  ['a later refusal is not reached', 'A|B|c', {}, '.AA'],
  ['a refusal can stop the requests after it', 'aBc|d', { B: 'rest' }, '..BB'],
  ['one that stops its own stage leaves the other refusals in it', 'a|bCDe|F', { C: 1 }, '.C..CC'],
  ['one that stops an earlier stage beats a refusal that comes before it', 'a|B|c|D', { D: 0 }, 'D.D.'],
  ['one that stops a later stage leaves those before that', 'A|b||c', { A: 2 }, '..A'],
])('%s', (_, deploy, stops, expected) => {
  expect(blocked(deploy, stops)).toBe(expected);
});
