// While Helm and Kustomize render the units of a repository, the cluster is read and the first units are predicted.
import type { Unit } from '../units/unit';
import type { World } from '../world/world';

/** Each wave costs a few more requests. */
const MOST_WAVES = 8;
const SMALLEST_WAVE = 8;

/** Reads what a unit has deployed before. All units ask in one turn, so a few lists answer them. */
export function readAhead({ settled }: Unit, world: World): void {
  for (const identity of settled?.objects ?? []) {
    world
      .requireKind(identity)
      .then(({ resource }) =>
        world.target(resource, resource.namespaced ? identity.namespace : undefined, identity.name),
      )
      // The step that needs the object reports the error.
      .catch(() => undefined);
  }
}

/** A gate for so many callers, which lets them through in a few waves, or in one. Those of a wave share their requests. */
export function inWaves(callers: number, isSplit: boolean, beforeWave: () => void): () => Promise<void> {
  const size = isSplit ? Math.max(SMALLEST_WAVE, Math.ceil(callers / MOST_WAVES)) : callers;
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
