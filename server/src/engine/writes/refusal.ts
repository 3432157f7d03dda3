import type { Path } from '../path';
import type { Problem, WriteResult } from '../write';

/** Ends a write from deep inside it. `attempt` turns it back into a result, so it never leaves the engine. */
class Refusal extends Error {
  constructor(readonly result: WriteResult) {
    super(result.status);
  }
}

export function attempt(write: () => WriteResult): WriteResult {
  try {
    return write();
  } catch (error) {
    if (error instanceof Refusal) return error.result;
    throw error;
  }
}

export function refuse(cause: Problem['cause'], path: Path, detail: string): never {
  throw new Refusal({ status: 'invalid', problems: [{ cause, path, detail }] });
}

export function refuseFor(problems: Problem[]): void {
  if (problems.length > 0) throw new Refusal({ status: 'invalid', problems });
}

export function giveUp(why: string, path?: Path): never {
  throw new Refusal({ status: 'unknown', why, path });
}
