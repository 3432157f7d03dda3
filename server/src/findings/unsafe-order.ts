import { type Descriptor, type Finding, findingOf, type Fix } from './finding';

/**
 * Flux Kustomizations and Argo CD Applications do not wait for each other after a commit, so the plan shows the worst
 * order. See [the usual cases](flux.md#changes-that-need-two-merges).
 *
 * > The Kustomization flux-system/shop can apply the new files before it reads the change to its spec.prune, and then
 * > deletes PersistentVolumeClaim data. Merge the change to clusters/shop.yaml first, by itself.
 *
 * | Cause | Way out |
 * | --- | --- |
 * | A unit's files change together with its definition, its values or its variables | Merge in two steps, as the message says. A Kustomization that has `dependsOn` on its parent is safe. |
 * | An object moves to another unit, or its unit is renamed | First mark the object so that its old unit spares it. The finding has the command. |
 */
export const UNSAFE_ORDER: Descriptor<'unsafe-order'> = {
  code: 'unsafe-order',
  severity: 'warning',
  meaning: 'Controllers can reach the end state in an order that deletes, overwrites or blocks something.',
};

/** `message` says what can be lost, and how to split the change. */
export function unsafeOrder(message: string, advice: Fix[] = []): Finding {
  return findingOf(UNSAFE_ORDER, { path: [], message, managers: [], advice });
}

export function isUnsafeOrder({ code }: Finding): boolean {
  return code === UNSAFE_ORDER.code;
}
