import { identityKey } from '../engine/object';
import { fieldPath, samePath } from '../engine/path';
import { definesUnit } from '../engine/references/makers';
import type { Finding } from '../findings/finding';
import { isUnsafeOrder, unsafeOrder } from '../findings/unsafe-order';
import { capitalised, sentences } from '../findings/wording';
import { afterDeletion } from '../plan/again';
import { fails, keyOf, type Removal, type Step } from '../plan/step';
import { itemsOf, type Plan, type Planned, type UnitInfo } from '../units/unit';

const NAMESPACE = fieldPath('metadata', 'namespace');

/** A deletion that is reached. */
export type Deletion = Planned & { step: Removal };

/** By key, the objects that some unit deletes, and whether a unit also writes them. */
type Deleted = ReadonlyMap<string, { isWritten: boolean }>;

/** The plans without the deletions that do not happen, because the object's new unit is sure to take it over first. */
export function withoutSafeMoves(plans: readonly Plan[]): readonly Plan[] {
  if (!plans.some(({ unit }) => unit.follows?.length)) return plans;
  const units = new Map(plans.map(({ unit }) => [identityKey(unit.identity), unit]));
  const written = new Map([...units.keys()].map((key) => [key, new Set<string>()]));
  for (const { step, plan } of itemsOf(plans)) {
    const marks = step.assessment?.result && !step.blockedBy && !step.assessment.prediction.skips;
    if (marks) written.get(identityKey(plan.unit.identity))?.add(keyOf(step));
  }
  return plans.map((plan) => {
    const earlier = [...followedBy(plan.unit, units)];
    const spared = new Set<string>();
    // What goes with an object comes after it.
    const items = plan.items.filter(({ step }) => {
      if (step.type !== 'delete') return true;
      const isSpared = step.goesWith
        ? spared.has(identityKey(step.goesWith))
        : earlier.some((key) => written.get(key)?.has(keyOf(step)));
      if (isSpared) spared.add(identityKey(step.identity));
      return !isSpared;
    });
    return spared.size > 0 ? { ...plan, items } : plan;
  });
}

/** The one step for an object that a unit writes, and that another unit, or a deletion in the same one, removes. */
export function joinedStep(deletion: Deletion, heir: Planned, deleted: Deleted): Step {
  const { step } = heir;
  const gone = deletion.step;
  if (gone.comesLast) return gone;
  if (!step.assessment || !runs(heir, deleted) || lacksNamespace(step)) return forGood(gone, step);
  const remade = afterDeletion(step, gone.stored.live, causeOf(deletion));
  if (!remade.assessment.result) return forGood(gone, remade);
  const known = gone.findings.find(isUnsafeOrder);
  // What goes with a definition is deleted by another controller, which does not wait for this unit.
  const isInOrder = deletion.plan === heir.plan && !(gone.goesWith && definesUnit({ ...gone.goesWith }));
  if (!known && isInOrder) return remade;
  const others = remade.findings.filter(({ code }) => code !== 'object-deleted');
  return { ...remade, findings: [known ?? moveFinding(deletion, heir), ...others] };
}

/** A unit whose definition is deleted runs only if that is made again. Then it does, even if it saw no reason before. */
function runs({ step: { blockedBy, context }, plan: { unit } }: Planned, deleted: Deleted): boolean {
  const definition = deleted.get(keyOf({ context, identity: unit.identity }));
  if (!definition) return !blockedBy;
  return definition.isWritten && (!blockedBy || identityKey(blockedBy.identity) === identityKey(unit.identity));
}

/** The keys of all the units that are sure to have deployed a commit before this one starts on it. */
export function followedBy(unit: UnitInfo | undefined, units: ReadonlyMap<string, UnitInfo>): Set<string> {
  const keys = new Set(unit?.follows?.map(identityKey));
  // A set also goes through what is added to it on the way.
  for (const key of keys) for (const identity of units.get(key)?.follows ?? []) keys.add(identityKey(identity));
  return keys;
}

/** The deletion stands, since the write that would make the object again is refused, not reached or not known. */
function forGood(gone: Removal, write: Step): Removal {
  const refusals = write.findings.filter(({ severity, code }) => severity === 'error' || code === 'not-checked');
  const why = write.blockedBy?.why ?? (fails(write) ? 'its apply fails' : undefined);
  const notes = why ? [`The sources still have it, but it is not made again, because ${why}.`] : [];
  return { ...gone, findings: [...gone.findings, ...refusals], notes: [...gone.notes, ...notes] };
}

function lacksNamespace({ assessment }: Step): boolean {
  const result = assessment?.prediction.result;
  return result?.status === 'invalid' && result.problems.some(({ path }) => samePath(path, NAMESPACE));
}

function causeOf({ step, plan }: Deletion): string {
  const { goesWith } = step;
  return goesWith ? `it goes with the ${goesWith.kind} ${goesWith.name}` : `${plan.unit.name} no longer has it`;
}

function moveFinding({ step, plan }: Deletion, heir: Planned): Finding {
  const { identity, goesWith, findings } = step;
  const [what, from, to] = [`${identity.kind} ${identity.name}`, plan.unit.name, heir.plan.unit.name];
  const advice = findings.flatMap((finding) => finding.advice ?? []);
  const message = sentences(
    goesWith
      ? `${what} can be deleted with the ${goesWith.kind} ${goesWith.name}, and is then made again by ${to}.`
      : `${what} moves from ${from}, which can delete it, to ${to}, which then makes it again.`,
    !heir.step.assessment?.applier.heals && `If ${to} goes first, the object stays deleted until that next deploys.`,
    goesWith && advice.length === 0
      ? `Keep the ${goesWith.kind} ${goesWith.name}, or first make sure that its deletion leaves this object behind.`
      : 'Before you merge this, mark the object so that it is spared, and take the mark off after the move.',
  );
  return unsafeOrder(capitalised(message), advice);
}
