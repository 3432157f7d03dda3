import { equal } from '../engine/json';
import { type Path, valueAt } from '../engine/path';
import type { Problem } from '../engine/write';
import { Assessment } from '../findings/assessment';
import { findingsOf } from '../findings/findings';
import { keyOf, type Step, type Write } from '../plan/step';
import type { Planned } from '../units/unit';

const EARLIER = 'That was before your last edit, and Confirm With Server asks again';

/** What the server answered, and the fields that the answer is taken to be about. */
interface ServerAnswer {
  confirmed: Assessment;
  problems: Problem[];
}

/**
 * What only the server's dry run said. Neither an edit nor a change in the cluster asks the server again, so without
 * this the file would turn green while the apply still fails.
 */
export class Refusals {
  private answers = new Map<string, ServerAnswer>();

  remember(items: readonly Planned[]): void {
    for (const { step } of items) {
      this.answers.delete(placeOf(step));
      const { assessment: confirmed } = step;
      if (!confirmed?.prediction.isConfirmed) continue;
      const { result } = confirmed.prediction;
      const problems = result.status === 'invalid' ? result.problems.filter(({ isQuoted }) => isQuoted) : [];
      this.answers.set(placeOf(step), { confirmed, problems });
    }
  }

  /** A refusal stays until the fields that it is about change. An acceptance holds only for the very same apply. */
  keptIn(step: Step): Step {
    const answer = this.answers.size > 0 ? this.answers.get(placeOf(step)) : undefined;
    if (!answer || !step.assessment?.result || step.outcome === 'unknown') return step;
    const { confirmed, problems } = answer;
    const [before, now] = [confirmed.prediction.sent, step.assessment.prediction.sent];
    const stays = (path: Path): boolean => equal(valueAt(before, path), valueAt(now, path));
    const stored = problems.filter(({ path }) => (path.length > 0 ? [path] : suspectsIn(confirmed)).every(stays));
    if (stored.length > 0) {
      const dated = stored.map((each) => ({ ...each, detail: `${each.detail.replace(/\.$/, '')}. ${EARLIER}` }));
      return answered(step, { status: 'invalid', problems: equal(before, now) ? stored : dated });
    }
    const { result } = confirmed.prediction;
    const isSame = result.status === 'stored' && confirmed.live === step.assessment.live && equal(before, now);
    return isSame && confirmed.applier.subject === step.assessment.applier.subject ? answered(step, result) : step;
  }
}

/** One file can show the same object through several units, and a preview can show the other way to apply it. */
function placeOf(step: Step): string {
  const { applier, situation } = step.assessment ?? {};
  return `${keyOf(step)} ${applier?.serverSide} ${situation?.invocation?.input?.join(' ')}`;
}

/** For a refusal that names no field: every field in which the manifest differs from the live object. */
function suspectsIn(confirmed: Assessment): Path[] {
  const fields = confirmed.part('sent')?.leaves() ?? [];
  const added = fields.filter(({ path, value }) => !equal(confirmed.part('live', path)?.value, value));
  return added.map(({ path }) => path);
}

function answered(step: Write, result: Assessment['prediction']['result']): Write {
  const { situation, prediction } = step.assessment;
  const assessment = new Assessment(situation, { ...prediction, result, isConfirmed: true });
  const open = result.status === 'stored' ? (result.unverified ?? []) : [];
  const unverified = [...open, ...step.unverified.filter(({ type }) => type === 'read' || type === 'hook')];
  return { ...step, assessment, outcome: assessment.outcome, findings: findingsOf(assessment), unverified };
}
