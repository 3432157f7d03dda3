// While Helm and Kustomize render the units of a repository, the cluster is read and the first units are predicted.
import type { Identity } from '../engine/object';
import { mergeOptions } from '../options/options';
import type { Scene } from '../units/scene';
import type { Unit } from '../units/unit';
import { readSite } from '../world/site';

/** Each wave costs a few more requests. */
const MOST_WAVES = 8;
/** So many are not worth splitting into waves, and seldom worth a list. */
export const FEW_UNITS = 8;

/** Reads what one of so many units has deployed before. Those that ask in one turn are answered by a few lists. */
export function readAhead({ settled, flags }: Unit, units: number, { connect }: Scene): void {
  if (!settled?.objects) return;
  const connecting = connect(mergeOptions([flags.given, flags.fallback]));
  const read = async (identity: Identity): Promise<unknown> => {
    const world = await connecting;
    const kind = await world.requireKind(identity);
    const { resource } = kind;
    const live = await world.target(resource, resource.namespaced ? identity.namespace : undefined, identity.name);
    // With few units there is nothing else to do until they are rendered.
    return live && units <= FEW_UNITS && readSite(live, kind, world);
  };
  // The step that needs the object reports the error.
  void Promise.allSettled([connecting, ...settled.objects.map(read)]);
}

/** A gate for so many callers, which lets them through in a few waves, or in one. Those of a wave share their requests. */
export function inWaves(callers: number, isSplit: boolean, beforeWave: () => void): () => Promise<void> {
  const size = isSplit ? Math.max(FEW_UNITS, Math.ceil(callers / MOST_WAVES)) : callers;
  const waiting: (() => void)[] = [];
  let left = callers;
  return () =>
    new Promise((resolve) => {
      left--;
      if (waiting.push(resolve) < size && left > 0) return;
      beforeWave();
      for (const go of waiting.splice(0)) go();
    });
}
