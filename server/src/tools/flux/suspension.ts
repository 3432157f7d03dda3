import { ifPresent } from '../../engine/fact';
import { at, stringAt } from '../../engine/json';
import { entriesOf } from '../../engine/managed-fields';
import { groupKindOf, type Identity, identityKey, identityOf, type KubeObject, label } from '../../engine/object';
import { fieldPath } from '../../engine/path';
import type { Finding } from '../../findings/finding';
import type { Idleness } from '../../findings/not-deployed';
import { type Blocker, fails } from '../../plan/step';
import { changesSomething, whileIdle } from '../../units/idle';
import type { PlanItem } from '../../units/unit';
import type { World } from '../../world/world';
import { followedBy } from './dependencies';
import { FLUX_PREFIX, hasPolicy } from './send/reconcile';
import type { SourceRef } from './source';

const SUSPEND = fieldPath('spec', 'suspend');

export function suspension({ kind, name }: Pick<Identity, 'kind' | 'name'>): Idleness {
  return { why: `the ${kind} ${name} is suspended`, advice: 'It is deployed once that resumes.', isMeant: true };
}

export function ownSuspension(definition: KubeObject): Blocker | undefined {
  const identity = identityOf(definition);
  return isSuspendedForGood(definition) ? { identity, why: suspension(identity).why } : undefined;
}

/** Set if a source fetches no new commit. One that this very commit suspends has fetched it already. */
export async function suspendedSource(source: SourceRef, world: World): Promise<Idleness | undefined> {
  const isStopped = await staysSuspended(`${source.kind}.source.toolkit.fluxcd.io`, source, world);
  return isStopped ? suspension(source) : undefined;
}

/** Set if a Kustomization waits, directly or not, for one that is suspended and so never has the new commit. */
export async function suspendedDependency(kustomization: KubeObject, world: World): Promise<Idleness | undefined> {
  const waiting = new Map([[identityKey(identityOf(kustomization)), kustomization]]);
  for (const object of waiting.values()) {
    for (const identity of await followedBy(object, world)) {
      const groupKind = groupKindOf(identity);
      if (await staysSuspended(groupKind, identity, world)) {
        const why = `the Kustomization ${identityOf(kustomization).name} waits for ${identity.name}, which is suspended`;
        return {
          why,
          advice: `Resume ${identity.name}. Until then no commit is deployed, and the Kustomization is not ready.`,
          isFailure: true,
        };
      }
      const next = ifPresent(await world.get(groupKind, identity.namespace, identity.name));
      if (next && !waiting.has(identityKey(identity))) waiting.set(identityKey(identity), next);
    }
  }
  return undefined;
}

/** The Kustomization that has an object removes what kubectl has set in it, and so resumes it, unless a policy forbids that. */
function isSuspendedForGood(object: KubeObject | undefined): boolean {
  if (at(object, 'spec', 'suspend') !== true) return false;
  const isByKubectl = entriesOf(object).some(
    ({ manager, fields }) => manager.startsWith('kubectl') && !fields.at(SUSPEND).isEmpty,
  );
  const isLeftAlone =
    ['merge', 'ifnotpresent', 'ignore'].some((policy) => hasPolicy('ssa', policy, object)) ||
    hasPolicy('reconcile', 'disabled', object);
  return !isByKubectl || isLeftAlone || !label(object, `${FLUX_PREFIX}/name`);
}

/** Whether it is suspended both now and after the deploy. */
async function staysSuspended(
  groupKind: string,
  { namespace, name }: Pick<Identity, 'namespace' | 'name'>,
  world: World,
): Promise<boolean> {
  const both = await Promise.all([world.live, world].map((each) => each.get(groupKind, namespace, name)));
  return both.map(ifPresent).every(isSuspendedForGood);
}

/** Set if Flux deletes nothing with a definition, because it cannot act as its ServiceAccount any more. A clause. */
export async function lostAccount(definition: KubeObject, world: World): Promise<string | undefined> {
  const { kind, namespace } = identityOf(definition);
  const name = stringAt(definition, 'spec', 'serviceAccountName');
  if (!name || (await world.get('ServiceAccount', namespace, name)).is !== 'absent') return undefined;
  return `the ${kind} is deleted, and its ServiceAccount ${name} is gone by then`;
}

/** The items of a unit that does not run. A refusal among them fails nothing yet, so it is a warning. */
export function whileStopped(items: readonly PlanItem[], definition: Identity, idleness: Idleness): PlanItem[] {
  const isEdit = ({ step }: PlanItem): boolean => changesSomething(step) || step.outcome === 'rejected';
  return whileIdle(items, definition, idleness, isEdit).map(withoutErrors);
}

export function withoutErrors(item: PlanItem): PlanItem {
  const { step } = item;
  if (!step.blockedBy || !fails(step)) return item;
  const findings = step.findings.map((each): Finding =>
    each.severity === 'error' ? { ...each, severity: 'warning' } : each,
  );
  return { ...item, step: { ...step, findings } };
}
