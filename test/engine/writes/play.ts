import type { Kind } from '../../../server/src/engine/kind';
import { entriesOf } from '../../../server/src/engine/managed-fields';
import type { KubeObject } from '../../../server/src/engine/object';
import { formatPath } from '../../../server/src/engine/path';
import type { WriteResult } from '../../../server/src/engine/write';
import { frozen, type History, placeOf } from '../../live/histories/history';
import { recordedKind } from './recording';

/** Plays a history on the engine alone, a minute to a step, and tells how its last step ends. */
export async function play(history: History, lastKind: Partial<Kind> = {}) {
  let live: KubeObject | undefined;
  let result!: WriteResult;
  for (const [index, step] of history.steps.entries()) {
    const isLast = index === history.steps.length - 1;
    const subject = { ...placeOf(history, step, 'shop', 'web'), live };
    const kind = { ...recordedKind(subject.apiVersion, subject.kind), ...(isLast && lastKind) };
    const now = `2025-01-01T00:${String(index).padStart(2, '0')}:00Z`;
    result = await step(subject).predict({ kind, live, now, definition: history.definition });
    if (result.status === 'stored') live = frozen(result.object);
    else if (!isLast) throw new Error(`Step ${index + 1} ended as ${result.status}.`);
  }
  const entries = entriesOf(live);
  return {
    result,
    object: live as any,
    /** `stored`, `unknown`, or one line for each conflict or problem. */
    outcome: outcomeOf(result),
    managers: entries.map(({ manager }) => manager),
    ownersOf: (path: string) =>
      entries.filter(({ fields }) => fields.paths().map(formatPath).includes(path)).map(({ manager }) => manager),
  };
}

function outcomeOf(result: WriteResult): string {
  if (result.status === 'conflict') {
    return result.conflicts.map(({ owner, path }) => `conflict with ${owner.manager} ${formatPath(path)}`).join('\n');
  }
  if (result.status !== 'invalid') return result.status;
  return result.problems.map(({ cause, path }) => `${cause} ${formatPath(path)}`.trim()).join('\n');
}
