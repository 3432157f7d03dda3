import { stringAt } from '../../engine/json';
import { annotation, groupKindOf, identityOf, type KubeObject } from '../../engine/object';
import type { Manifest } from '../../manifest/manifest';
import type { Removal, Step } from '../../plan/step';
import { byName, inKindOrder, type Order, type Stage } from '../../units/procedure';
import { INSTALL_ORDER } from '../helm/order';
import { hookOf, SYNC_PHASES } from './send/hooks';
import { optionsOf, optionsOn } from './send/options';
import { createdNamespace, FORCE_PATH } from './send/sync';
import { isCrd } from './send/tracking';

const KINDS = INSTALL_ORDER.filter((kind) => kind !== 'PriorityClass');
const SYNC = SYNC_PHASES.indexOf('Sync');

/** A phase, by its place in `SYNC_PHASES`, and a wave of it. */
interface Time {
  phase: number;
  wave: number;
}

interface Write extends Time {
  manifest: Manifest;
}

interface Prune extends Time {
  removal: Removal;
}

/**
 * A sync runs in phases, and each phase in waves. A wave prunes first, and then applies by kind. It applies all its
 * objects whatever is refused, and only then does the sync stop.
 */
export function syncOrder(application?: KubeObject): Order {
  return {
    subject: 'An Argo CD sync',
    crdAdvice:
      'Put the CRD in the same Application. If another one brings it, add the sync option `SkipDryRunOnMissingResource=true`.',
    stagesOf(manifests, removals) {
      const writes = writesOf(manifests, application);
      const prunes = prunesOf(removals, writes, application);
      const start: Stage = {};
      const stops = (step: Step): Stage | undefined => (isFoundAhead(step, manifests, application) ? start : undefined);
      const times = new Map([...writes, ...prunes].sort(byTime).map((time) => [`${time.phase} ${time.wave}`, time]));
      const waves = [...times.values()].flatMap((time): Stage[] => {
        const isNow = (other: Time): boolean => byTime(time, other) === 0;
        return [
          { removals: prunes.filter(isNow).map(({ removal }) => removal) },
          { manifests: writes.filter(isNow).map(({ manifest }) => manifest), stops },
        ];
      });
      return [start, ...waves];
    },
  };
}

/** A Namespace or a CRD moves up to the first object that needs it, whatever its own wave is. */
function writesOf(manifests: readonly Manifest[], application: KubeObject | undefined): Write[] {
  const usual = stringAt(application, 'spec', 'destination', 'namespace');
  const created = application && createdNamespace(application);
  const sorted = inKindOrder(byName(manifests), KINDS)
    .map((manifest): Write => ({ manifest, phase: phaseOf(manifest.object), wave: waveOf(manifest.object) }))
    .sort(byTime);
  const providers = new Map(sorted.map((write) => [providedBy(write.manifest.object), write]));
  const placed = new Map<Manifest, Write>();
  const place = (manifest: Manifest | undefined, { phase, wave }: Time): void => {
    if (manifest && !placed.has(manifest)) placed.set(manifest, { manifest, phase, wave });
  };
  if (created && sorted[0]) place(providers.get(`Namespace ${created}`)?.manifest, sorted[0]);
  for (const write of sorted) {
    const { namespace = usual, ...type } = identityOf(write.manifest.object);
    const needs = type.kind === 'Namespace' ? [] : [`Namespace ${namespace}`, `CRD ${groupKindOf(type)}`];
    for (const need of needs) place(providers.get(need)?.manifest, write);
    place(write.manifest, write);
  }
  return [...placed.values()];
}

function providedBy(object: KubeObject): string | undefined {
  if (isCrd(object)) return `CRD ${stringAt(object, 'spec', 'names', 'kind')}.${stringAt(object, 'spec', 'group')}`;
  const identity = identityOf(object);
  return groupKindOf(identity) === 'Namespace' ? `Namespace ${identity.name}` : undefined;
}

/** What was made last is pruned first: the waves that have something to prune swap places. */
function prunesOf(removals: readonly Removal[], writes: readonly Write[], application?: KubeObject): Prune[] {
  const waves = [...new Set(removals.map(({ stored }) => waveOf(stored.live)))].sort((a, b) => a - b);
  const last = writes.reduce((most, { phase, wave }) => (phase === SYNC ? Math.max(most, wave) : most), 0);
  return removals.map((removal) => {
    const { live } = removal.stored;
    const wave = hasOption('PruneLast=true', application, live)
      ? Math.max(last, ...waves) + 1
      : (waves.at(-1 - waves.indexOf(waveOf(live))) ?? 0);
    return { removal, phase: SYNC, wave };
  });
}

/** Whether a sync that prunes both live objects has finished with the first before it starts on the other. */
export function isPrunedBefore(first: KubeObject, other: KubeObject): boolean {
  const [isFirstLast, isOtherLast] = [first, other].map((live) => optionsOn(live).includes('PruneLast=true'));
  return !isFirstLast && (isOtherLast === true || waveOf(first) > waveOf(other));
}

/**
 * Before it sends anything, Argo CD looks up every kind and holds every object against the project and the other
 * Applications. Its dry run is only client-side, and so finds none of the server's refusals.
 */
export function isFoundAhead(step: Step, manifests: readonly Manifest[], application: KubeObject | undefined): boolean {
  const result = step.assessment?.prediction.result;
  if (result?.status === 'invalid') {
    return result.problems.some(({ cause, path }) => cause === 'tool' && path !== FORCE_PATH);
  }
  if (step.stored) return false;
  const objects = manifests.map(({ object }) => object);
  const written = objects.find(
    (object) => object.kind === step.identity.kind && identityOf(object).name === step.identity.name,
  );
  const isBrought = objects.some((object) => providedBy(object) === `CRD ${groupKindOf(step.identity)}`);
  return !isBrought && !hasOption('SkipDryRunOnMissingResource=true', application, written);
}

function hasOption(option: string, application: KubeObject | undefined, object: KubeObject | undefined): boolean {
  return [...optionsOf(application), ...optionsOn(object)].includes(option);
}

function byTime(one: Time, other: Time): number {
  return one.phase - other.phase || one.wave - other.wave;
}

function phaseOf(object: KubeObject): number {
  return SYNC_PHASES.indexOf(hookOf(object)?.phases[0] ?? 'Sync');
}

function waveOf(object: KubeObject): number {
  const numbers = ['argocd.argoproj.io/sync-wave', 'helm.sh/hook-weight'].map((key) => annotation(object, key) ?? '');
  return Number(numbers.find((text) => /^[-+]?\d+$/.test(text)) ?? 0);
}
