// The ways in which an evaluation ends without a value.
import type { Place } from '../store/place';

/** An error that the server would meet too, such as a missing key. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly from?: Place,
  ) {
    super(message);
  }
}

/** The server has a value here, and we cannot know it. The message is a clause: `it depends on who applies`. */
export class Unknowable extends Error {}

/** Unlike the other two, no `||` or `&&` gets past this one. */
export class TooCostly extends Error {}

/** Steps are counted much as the server counts cost. It allows 1,000,000 for a rule and 10,000,000 for an object. */
const STEPS_FOR_EXPRESSION = 500_000;
const STEPS_FOR_OBJECT = 2_000_000;

/** What is left for the expression that is being evaluated. Evaluation never waits, so there is only one. */
let stepsLeft = 0;

export function spend(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) throw new TooCostly('it takes too many steps');
}

/** The steps that all the rules of one object may take. */
export class Budget {
  private left = STEPS_FOR_OBJECT;

  within<T>(evaluation: () => T): T {
    const granted = (stepsLeft = Math.min(this.left, STEPS_FOR_EXPRESSION));
    try {
      return evaluation();
    } finally {
      this.left -= granted - Math.max(stepsLeft, 0);
    }
  }
}

export function fail(message: string): never {
  throw new Failure(message);
}
