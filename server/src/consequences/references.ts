// Finds the references that a deploy breaks, by adding them or by taking away their targets.
import type { Unverified } from '../engine/admission/unverified';
import { at, equal, listAt, stringAt } from '../engine/json';
import { once } from '../engine/maps';
import { controllerOf, identityOf, type KubeObject } from '../engine/object';
import { isWithin } from '../engine/path';
import { JOB, kindOf, LONG_RUNNING, POD, podTemplateOf, WORKLOADS } from '../engine/references/kinds';
import {
  keyOfNamed,
  missingFrom,
  namedOf,
  type Part,
  type Reference,
  referencesOf,
  referrersOf,
  takesAway,
  targetKindsOf,
} from '../engine/references/references';
import { rememberingFor } from '../engine/remembering';
import { schemaOf } from '../engine/schema';
import { type Break, pathTo } from '../findings/broken-reference';
import { type Excuse, type Excuses, isRenewed, unreadable } from './excuses';
import { type Fate, objectOf, type Seen, together } from './outlook';
import type { Targets } from './targets';

/** A reference that does not hold after the deploy. */
export interface Broken extends Break {
  /** The object whose change breaks it: the referrer, or else the target. */
  cause: Fate;
  how: 'added' | 'taken';
}

export interface Verdicts {
  broken: Broken[];
  unverified: { cause: Fate; entry: Unverified }[];
}

/** The objects that lose something, of one kind and in one namespace. */
interface Loss {
  kind: string;
  namespace: string | undefined;
  fates: Fate[];
}

export class ReferenceCheck {
  private readonly verdicts: Verdicts = { broken: [], unverified: [] };
  private readonly checked = new Set<Reference>();

  constructor(
    private readonly targets: Targets,
    private readonly excuses: Excuses,
  ) {}

  async run(): Promise<Verdicts> {
    const { fates } = this.targets.outlook;
    await Promise.all([
      ...fates.flatMap((fate) => addedBy(fate).map((each) => this.check(objectOf(fate), each))),
      ...lossesIn(fates).map((loss) => this.checkReferrers(loss)),
    ]);
    return this.verdicts;
  }

  private async checkReferrers({ kind, namespace, fates }: Loss): Promise<void> {
    const { outlook } = this.targets;
    const read = async ({ kind: referrer, isAnywhere }: { kind: string; isAnywhere: boolean }): Promise<Seen> => {
      if (WORKLOADS.includes(referrer) || referrer === POD) return outlook.workloads('after', namespace);
      const all = await outlook.after.list(referrer, isAnywhere ? undefined : namespace);
      return all.unread && isAnywhere ? together([await outlook.after.list(referrer, namespace), all]) : all;
    };
    const { objects, unread } = together([...new Set(await Promise.all(referrersOf(kind).map(read)))]);
    if (unread) for (const cause of fates) this.excuse(cause, unreadable(unread));
    const names = new Set(fates.map((fate) => identityOf(objectOf(fate)).name));
    const isHit = ({ target, selector }: Reference): boolean =>
      target.kind === kind && target.namespace === namespace && (selector !== undefined || names.has(target.name));
    await Promise.all(
      objects.flatMap((object) =>
        referencesOf(object)
          .filter((reference) => isHit(reference) && this.goesOnNeeding(object))
          .map((reference) => this.check(object, reference)),
      ),
    );
  }

  /** False for an object that has finished or will go, or of which it is not known what it will name. */
  private goesOnNeeding(object: KubeObject): boolean {
    const { outlook } = this.targets;
    const own = outlook.fateOf(namedOf(object));
    if (own?.step && !own.isPredicted) return false;
    const home = outlook.fateOf({ kind: 'Namespace', namespace: undefined, name: identityOf(object).namespace ?? '' });
    if (home && !home.after) return false;
    const owner = controllerOf(object) && outlook.fateOfController(object);
    return !isFinished(object) && !(owner && (!owner.after || isRenewed(owner)));
  }

  private async check(referrer: KubeObject, reference: Reference): Promise<void> {
    if (reference.isOptional || this.checked.has(reference)) return;
    this.checked.add(reference);
    const { outlook } = this.targets;
    const own = outlook.fateOf(namedOf(referrer));
    const after = await this.targets.of(reference, 'after');
    for (const part of faultsOf(reference, after).filter((each) => !isInHole(own, reference, each))) {
      const found = { referrer, reference, part, startsPods: startsPods(referrer, own) };
      const blamed = await this.blame(found, own);
      if (!blamed) continue;
      const excuse = after.unread ? unreadable(after.unread) : await this.excuses.of(found, blamed.how === 'taken');
      if (excuse) this.excuse(blamed.cause, excuse);
      else this.verdicts.broken.push({ ...found, ...blamed });
    }
  }

  private excuse(cause: Fate, entry: Excuse): void {
    if (entry && entry !== 'quiet') this.verdicts.unverified.push({ cause, entry });
  }

  /** Undefined for a fault that the deploy has nothing to do with. */
  private async blame(
    { reference, part }: Break,
    own: Fate | undefined,
  ): Promise<Pick<Broken, 'cause' | 'how'> | undefined> {
    if (own?.step && !needs(own.before, reference, part)) return { cause: own, how: 'added' };
    const { outlook } = this.targets;
    const { objects } = await this.targets.of(reference, 'before');
    const had = objects.filter((target) => !part || missingFrom([target], [part]).length === 0);
    const cause = had.map((target) => outlook.fateOf(namedOf(target))).find((fate) => fate?.step);
    return cause && { cause, how: 'taken' };
  }
}

/** The parts that the targets lack. One undefined stands for the whole target. */
export function faultsOf({ parts }: Reference, { objects }: Seen): (Part | undefined)[] {
  return objects.length === 0 ? [undefined] : missingFrom(objects, parts);
}

// An editor asks these two of every object on each keystroke, and most are as they were.
const addedBy = rememberingFor(({ step, before, after, isPredicted }: Fate): readonly Reference[] => {
  if (!step || !after || !isPredicted || step.outcome === 'unchanged') return [];
  return referencesOf(after).filter((each) => [undefined, ...each.parts].some((part) => !needs(before, each, part)));
});

const kindsLostBy = rememberingFor(({ step, before, after, isPredicted }: Fate): string[] => {
  if (!step || !before || !isPredicted || step.outcome === 'unchanged') return [];
  return targetKindsOf(before).filter((kind) => referrersOf(kind).length > 0 && takesAway(before, after, kind));
});

function lossesIn(fates: readonly Fate[]): Loss[] {
  const losses = new Map<string, Loss>();
  for (const fate of fates) {
    for (const kind of kindsLostBy(fate)) {
      const { namespace } = identityOf(objectOf(fate));
      once(losses, `${kind} ${namespace}`, () => ({ kind, namespace, fates: [] })).fates.push(fate);
    }
  }
  return [...losses.values()];
}

/** Equal for two references that need the same target, or the same part of it. */
export function needKey({ target }: Reference, part: Part | undefined): string {
  return part ? `${keyOfNamed(target)} ${part.type} ${part.value}` : keyOfNamed(target);
}

const needsOf = rememberingFor((object: KubeObject): ReadonlySet<string> => {
  const required = referencesOf(object).filter(({ isOptional }) => !isOptional);
  return new Set(required.flatMap((each) => [undefined, ...each.parts].map((part) => needKey(each, part))));
});

function needs(object: KubeObject | undefined, reference: Reference, part: Part | undefined): boolean {
  return object !== undefined && needsOf(object).has(needKey(reference, part));
}

/** Whether the name is a value that is not known ahead, such as one that a chart looks up. */
function isInHole(fate: Fate | undefined, reference: Reference, part: Part | undefined): boolean {
  const { step, after } = fate ?? {};
  if (!step?.assessment || !after || step.outcome !== 'unknown') return false;
  const paths = [reference, part ?? reference].map(({ pointer }) =>
    pathTo(schemaOf(step.assessment.kind), after, pointer),
  );
  return step.findings.some(
    ({ code, path: hole }) => code === 'not-checked' && paths.some((path) => isWithin(path, hole)),
  );
}

export function isFinished(object: KubeObject): boolean {
  if (at(object, 'metadata', 'deletionTimestamp')) return true;
  if (kindOf(object) === POD) return /^(Succeeded|Failed)$/.test(stringAt(object, 'status', 'phase') ?? '');
  const ends = listAt(object, 'status', 'conditions').filter((each) => at(each, 'status') === 'True');
  return kindOf(object) === JOB && ends.some((each) => /^(Complete|Failed)$/.test(stringAt(each, 'type') ?? ''));
}

/** Whether the referrer makes new pods, so that they fail at once and not only at a restart. */
export function startsPods(referrer: KubeObject, fate: Fate | undefined): boolean {
  const template = podTemplateOf(referrer) ?? [];
  const runs = [...LONG_RUNNING, POD].includes(kindOf(referrer)) && at(referrer, 'spec', 'replicas') !== 0;
  return !runs || (fate !== undefined && !equal(at(fate.before, ...template), at(referrer, ...template)));
}
