import { identityKey, identityOf, type KubeObject } from '../../engine/object';
import { fieldPath } from '../../engine/path';
import type { Manifest } from '../../manifest/manifest';
import type { Choice, Lookup } from '../../units/tool';
import type { Applier } from '../send/applier';

type Choose = (lookup: Lookup) => Promise<Choice>;

const DETAIL =
  'is used twice in this release, and Helm fails when it comes to create the second. Rename one, or render only one';

/** Client-side, Helm cannot add an object that the chart renders twice. Once the release has it, both copies are patches. */
export function refusingRepeats(choose: Choose, manifests: readonly Manifest[], namespace: string): Choose {
  const keyOf = (object: KubeObject): string => {
    const identity = identityOf(object);
    return identityKey({ ...identity, namespace: identity.namespace ?? namespace });
  };
  const seen = new Set<string>();
  const repeated = new Set(
    manifests.map(({ object }) => keyOf(object)).filter((key) => seen.has(key) || !seen.add(key)),
  );
  if (repeated.size === 0) return choose;
  return async (lookup) => {
    const choice = await choose(lookup);
    const { applier } = choice;
    if (applier.serverSide || lookup.target.live || !repeated.has(keyOf(lookup.manifest))) return choice;
    const problems = [{ cause: 'invalid-value' as const, path: fieldPath('metadata', 'name'), detail: DETAIL }];
    const predict: Applier['predict'] = (manifest, target) => {
      const prediction = applier.predict(manifest, target);
      return repeated.has(keyOf(manifest))
        ? { sent: prediction.sent, result: { status: 'invalid', problems } }
        : prediction;
    };
    return { ...choice, applier: { ...applier, predict }, madeFrom: undefined };
  };
}
