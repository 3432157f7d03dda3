import { changesBetween, changesValue } from '../findings/changes';
import { fieldName, listed, showValue } from '../findings/wording';
import { isLoss, keyOf, nameOf, type Step } from '../plan/step';

/** What a fix does beyond its own object. */
export interface SideEffects {
  /** Clauses for the fix's title. */
  clauses: string[];
  /** No value in a cluster comes out otherwise because of it. */
  isHarmless: boolean;
}

/** Undefined if the fix is not to be offered. */
export type Verdict = SideEffects | undefined;

/** Whether so many renders or rehearsals can be spent on so many fixes. */
export type MaySpend = (runs: number, fixes: number) => boolean;

export const HARMLESS: SideEffects = { clauses: [], isHarmless: true };

/** A fix is offered only if every trial allows it. */
export function jointVerdict(verdicts: readonly Verdict[]): Verdict {
  const all = verdicts.filter((each) => each !== undefined);
  if (all.length < verdicts.length) return undefined;
  return { clauses: all.flatMap(({ clauses }) => clauses), isHarmless: all.every(({ isHarmless }) => isHarmless) };
}

/** Compares the steps of one unit without a fix and with it. `unit` is its name in a sentence. */
export function verdictOn(
  without: readonly Step[],
  withFix: readonly Step[],
  unit: string,
  describe = valuesBetween,
): Verdict {
  const earlier = new Map(without.map((step) => [keyOf(step), step]));
  const pairs = withFix.map((is) => ({ is, was: earlier.get(keyOf(is)) }));
  if (pairs.some(({ is, was }) => is.outcome === 'rejected' && was?.outcome !== 'rejected')) return undefined;
  if (pairs.some(({ is }) => is.outcome === 'unknown')) {
    return { clauses: [`also changes ${unit}, where it could not be tried`], isHarmless: false };
  }
  const losses = pairs.filter(({ is, was }) => isLoss(is) && was?.type !== 'delete' && was?.type !== is.type);
  const changes = [
    ...losses.map(({ is }) => `${nameOf(is)} is deleted`),
    ...pairs.flatMap(({ is, was }) => (!was && is.outcome === 'create' ? `${nameOf(is)} is created` : [])),
    ...pairs.flatMap(({ is, was }) => (was ? describe(was, is) : [])),
  ];
  return changes.length > 0 ? { clauses: [`in ${unit}, ${listed(changes)}`], isHarmless: false } : HARMLESS;
}

/** Names no value. A unit that is rendered from other values can bring secrets that the run has not seen. */
export function nameIfChanged(was: Step, is: Step): string[] {
  return valuesBetween(was, is).length > 0 ? [`${nameOf(is)} changes`] : [];
}

/** The values that come out otherwise with the fix than without it. A refused apply leaves the live ones. */
function valuesBetween({ assessment: was }: Step, { assessment: is }: Step): string[] {
  if (!was || !is) return [];
  const [from, to] = [was.result ? 'result' : 'live', is.result ? 'result' : 'live'] as const;
  return changesBetween(was.part(from), is.part(to))
    .filter(changesValue)
    .map(({ path }) =>
      is.isSecretAt(path) || was.isSecretAt(path)
        ? `${fieldName(path)} changes`
        : `${fieldName(path)} goes from ${showValue(was.shown(from, path))} to ${showValue(is.shown(to, path))}`,
    );
}
