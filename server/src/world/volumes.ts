import { ifPresent } from '../engine/fact';
import { at, listAt, stringAt } from '../engine/json';
import { groupKindOf, identityOf, type KubeObject } from '../engine/object';
import { listed } from '../findings/wording';
import { type Effect, numberAt } from '../plan/effects';
import type { Step } from '../plan/step';
import { type World, resourceOf } from './world';

const CLAIMS = resourceOf('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims', true);
const VOLUMES = resourceOf('v1', 'PersistentVolume', 'persistentvolumes', false);
const CLASSES = resourceOf('storage.k8s.io/v1', 'StorageClass', 'storageclasses', false);

/** Storage that a step gives up. */
export interface Released {
  /** "the claim wiki-data (20Gi, reclaim policy Delete)". */
  name: string;
  /** Whether its data is deleted. Undefined if the reclaim policy cannot be read. */
  isLost: boolean | undefined;
}

export function mayReleaseStorage({ identity: { kind } }: Step): boolean {
  return kind === 'PersistentVolumeClaim' || kind === 'PersistentVolume' || kind === 'StatefulSet';
}

/** The bound claims and the volumes that go with a deletion, with a StatefulSet's scaling down, or with a new reclaim policy. */
export async function releasedBy(step: Step, world: World): Promise<Released[]> {
  const live = step.stored?.live;
  const goes = step.type === 'delete' || (step.type === 'recreate' && step.outcome !== 'rejected');
  if (!live) return [];
  const type = groupKindOf(step.identity);
  if (type === 'PersistentVolumeClaim') return goes ? claimed([live], world) : [];
  if (type === 'PersistentVolume') {
    const policy = policyOf(goes ? live : step.assessment?.result);
    // A volume whose claim is gone has kept its data only because of its policy.
    const isGivenUp = stringAt(live, 'status', 'phase') === 'Released' && policy !== policyOf(live);
    const name = `the volume ${step.identity.name} (${aboutStorage(stringAt(live, 'spec', 'capacity', 'storage'), policy)})`;
    return goes || isGivenUp ? [{ name, isLost: policy === 'Delete' }] : [];
  }
  if (type !== 'StatefulSet.apps') return [];
  const after = goes ? live : step.assessment?.result;
  const policy = stringAt(after, 'spec', 'persistentVolumeClaimRetentionPolicy', goes ? 'whenDeleted' : 'whenScaled');
  return policy === 'Delete' ? claimsOfSet(live, goes ? 0 : (numberAt(after, 'spec', 'replicas') ?? 1), world) : [];
}

export function dataLoss(released: readonly Released[]): Effect[] {
  const lost = released.filter(({ isLost }) => isLost === true).map(({ name }) => name);
  const unsure = released.filter(({ isLost }) => isLost === undefined).map(({ name }) => name);
  const parts = [
    ...(lost.length > 0 ? [`The data of ${listed(lost)} is deleted.`] : []),
    ...(unsure.length > 0 ? [`The data of ${listed(unsure)} may be deleted.`] : []),
  ];
  const brief = lost.length > 0 ? 'deletes data' : 'may delete data';
  return parts.length > 0 ? [{ type: 'data-loss', message: parts.join(' '), brief }] : [];
}

/** The claims of the pods that are not among the first `kept`. */
async function claimsOfSet(set: KubeObject, kept: number, world: World): Promise<Released[]> {
  const { name, namespace } = identityOf(set);
  // This is read even if no pod goes, so that an editor has it before someone types a smaller count.
  const claims = await world.list(CLAIMS, { namespace });
  const prefixes = listAt(set, 'spec', 'volumeClaimTemplates').map(
    (each) => `${stringAt(each, 'metadata', 'name')}-${name}-`,
  );
  const [first, count] = [numberAt(set, 'spec', 'ordinals', 'start') ?? 0, numberAt(set, 'spec', 'replicas') ?? 1];
  if (prefixes.length === 0 || (kept > 0 && kept >= count)) return [];
  if (claims.is === 'unreadable') return [{ name: "its pods' claims (which cannot be listed)", isLost: undefined }];
  const goes = (claim: KubeObject): boolean =>
    prefixes.some((prefix) => {
      const own = identityOf(claim).name;
      const ordinal =
        own.startsWith(prefix) && /^\d+$/.test(own.slice(prefix.length)) ? Number(own.slice(prefix.length)) : -1;
      return ordinal >= first + kept && ordinal < first + count;
    });
  return claimed((ifPresent(claims) ?? []).filter(goes), world);
}

/** A claim that is bound to no volume holds no data. */
function claimed(claims: readonly KubeObject[], world: World): Promise<Released[]> {
  const bound = claims.filter((claim) => stringAt(claim, 'spec', 'volumeName'));
  return Promise.all(
    bound.map(async (claim) => {
      const policy = await reclaimPolicyOf(claim, world);
      const size = at(claim, 'status', 'capacity', 'storage') ?? at(claim, 'spec', 'resources', 'requests', 'storage');
      const name = `the claim ${identityOf(claim).name} (${aboutStorage(typeof size === 'string' ? size : undefined, policy.text)})`;
      return { name, isLost: policy.isCertain ? policy.text !== 'Retain' : undefined };
    }),
  );
}

/** A volume starts with the policy of its class, but may have been given another since. */
async function reclaimPolicyOf(claim: KubeObject, world: World): Promise<{ text?: string; isCertain: boolean }> {
  const volume = await world.get(VOLUMES, undefined, stringAt(claim, 'spec', 'volumeName') ?? '');
  const own = policyOf(ifPresent(volume));
  if (own) return { text: own, isCertain: true };
  const name = stringAt(claim, 'spec', 'storageClassName');
  const usual = name && stringAt(ifPresent(await world.get(CLASSES, undefined, name)), 'reclaimPolicy');
  return { text: usual ? `${usual} by its class` : undefined, isCertain: false };
}

function policyOf(volume: KubeObject | undefined): string | undefined {
  return stringAt(volume, 'spec', 'persistentVolumeReclaimPolicy');
}

function aboutStorage(size: string | undefined, policy = 'not known'): string {
  return `${size ? `${size}, ` : ''}reclaim policy ${policy}`;
}
