import { stringifyJson } from '../../../server/src/engine/json';
import type { Trial } from './runner';

/** The figures of a run. An `unknown` is counted apart, so that it cannot pass for agreement. */
export class Tally {
  histories = 0;
  steps = 0;
  /** What the server did. */
  readonly outcomes = { stored: 0, conflict: 0, invalid: 0 };
  readonly unknowns: string[] = [];
  readonly disagreements: string[] = [];

  add(trials: Trial[]): this {
    const past = new Map<Trial['history'], Trial[]>();
    for (const trial of trials) {
      const { history, answer, predicted, differences } = trial;
      past.set(history, [...(past.get(history) ?? []), trial]);
      this.outcomes[answer.accepted ? 'stored' : answer.conflicts ? 'conflict' : 'invalid']++;
      if (predicted.status === 'unknown') this.unknowns.push(predicted.why);
      if (differences.length > 0) this.disagreements.push(retell(past.get(history)!));
    }
    this.histories += past.size;
    this.steps += trials.length;
    return this;
  }

  toString(): string {
    const { stored, conflict, invalid } = this.outcomes;
    return (
      `${this.histories} histories, ${this.steps} steps (${stored} stored, ${conflict} conflicts, ${invalid} invalid): ` +
      `${this.unknowns.length} unknown, ${this.disagreements.length} disagreements`
    );
  }
}

/** A history up to the step that was predicted wrongly. */
function retell(trials: Trial[]): string {
  const { subject, differences } = trials.at(-1)!;
  return [
    `${subject.kind} ${subject.namespace}/${subject.name}`,
    ...trials.map(
      ({ write, answer }) => `  ${answer.accepted ? '+' : '-'} ${write.command} ${stringifyJson(write.input)}`,
    ),
    ...differences.map((difference) => `  ! ${difference}`),
  ].join('\n');
}
