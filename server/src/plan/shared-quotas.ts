import { type Amounts, sum } from '../engine/admission/pod';
import { afterDrawing, type Draw, excessesOver } from '../engine/admission/quotas';
import { ifPresent, known } from '../engine/fact';
import { identityKey, identityOf, type KubeObject } from '../engine/object';
import { findingsOf } from '../findings/findings';
import type { Step, Write } from './step';

const NO_DRAWS: readonly Draw[] = [];

/**
 * Each object is predicted alone, but those of one input share their quotas. This predicts again the steps for which
 * that turns the answer: each meets the quota after those before it have taken, and all have given back.
 */
export function withSharedQuotas(steps: readonly Step[]): readonly Step[] {
  if (steps.every((step) => drawsOf(step).length === 0)) return steps;
  const drawn = new Map<string, Amounts>();
  const keyOf = ({ context }: Step, quota: KubeObject): string => `${context} ${identityKey(identityOf(quota))}`;
  const book = (step: Step, isBooked: (amount: bigint) => boolean): void => {
    for (const { quota, amounts } of drawsOf(step)) {
      const part = new Map([...amounts].filter(([, amount]) => isBooked(amount)));
      drawn.set(keyOf(step, quota), sum(drawn.get(keyOf(step, quota)) ?? sum(), part));
    }
  };
  for (const step of steps) book(step, (amount) => amount < 0n);
  return steps.map((alone) => {
    const met = (quota: KubeObject): KubeObject => afterDrawing(quota, drawn.get(keyOf(alone, quota)) ?? sum());
    const turns = ({ quota, amounts }: Draw): boolean =>
      excessesOver(quota, amounts).length !== excessesOver(met(quota), amounts).length;
    const step = alone.assessment && drawsOf(alone).some(turns) ? predictedWith(alone, met) : alone;
    if (!step.findings.some(({ code }) => code === 'pods-refused')) book(step, (amount) => amount > 0n);
    return step;
  });
}

function drawsOf({ assessment, outcome }: Step): readonly Draw[] {
  const result = assessment?.prediction.result;
  return (outcome !== 'unknown' && result?.status === 'stored' && result.draws) || NO_DRAWS;
}

function predictedWith(step: Write, met: (quota: KubeObject) => KubeObject): Write {
  const { target } = step.assessment.situation;
  const quotas = known(ifPresent(target.admission?.quotas)?.map(met));
  const assessment = step.assessment.with({ target: { ...target, admission: { ...target.admission, quotas } } });
  return { ...step, assessment, outcome: assessment.outcome, findings: findingsOf(assessment) };
}
