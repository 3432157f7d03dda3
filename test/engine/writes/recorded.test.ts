import { expect, test } from 'vitest';
import { placeOf } from '../../live/histories/history';
import { differences } from '../../live/histories/verdict';
import { recordedKind, recordedSteps } from './recording';
import { SCENARIOS } from './scenarios';

const steps = recordedSteps();

test('every scenario is recorded', () => {
  expect(steps.map(({ scenario }) => scenario)).toEqual(Object.keys(SCENARIOS));
});

test.each(steps.map((step) => [step.scenario, step] as const))('%s', async (scenario, recorded) => {
  const history = SCENARIOS[scenario]!;
  const step = history.steps.at(-1)!;
  const subject = { ...placeOf(history, step, 'test-1', recorded.name), live: recorded.before };
  const kind = recordedKind(subject.apiVersion, subject.kind);
  const target = { kind, live: recorded.before, now: '2100-01-01T00:00:00Z', definition: history.definition };
  expect(differences(await step(subject).predict(target), recorded)).toEqual([]);
});
