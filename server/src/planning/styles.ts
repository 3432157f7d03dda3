import type { ApplyStyle } from '../units/tool';
import type { ObjectAnswer } from './object';

/** Whether nothing shows how the object is applied. */
export function isGuessed({ step }: ObjectAnswer): boolean {
  return step.assessment !== undefined && step.basis === 'guessed';
}

/** The way of applying that most of these objects show. */
export function commonStyle(answers: readonly ObjectAnswer[]): ApplyStyle | undefined {
  const votes = new Map<string, { style: ApplyStyle; count: number }>();
  for (const style of answers.flatMap(({ choice }) => choice?.style ?? [])) {
    const key = `${style.serverSide} ${style.manager}`;
    votes.set(key, { style, count: (votes.get(key)?.count ?? 0) + 1 });
  }
  return [...votes.values()].sort((a, b) => b.count - a.count)[0]?.style;
}
