import { at, withValue } from '../engine/json';
import { addTo } from '../engine/maps';
import { groupKindOf, type Identity, identityKey, identityOf } from '../engine/object';
import type { SourceProblem } from '../manifest/manifest';
import type { Blocker } from '../plan/step';
import type { Definition, Rendered } from '../units/unit';
import { resultOfChange, type Change, topics } from '../world/changes';
import type { World } from '../world/world';
import type { Starts } from './starts';

/** A definition that a controller acts on, or would. */
export interface Followed {
  key: string;
  definition: Definition;
  /** Set if the request that would create it is refused or is not reached. */
  blockedBy?: Blocker;
  /** The keys of the definitions that lead to it, its own last. */
  lineage: readonly string[];
  /** Where it defines again one of those that lead to it. */
  cycles: SourceProblem[];
}

/** What is known so far of the unit of a definition. Undefined if it is yet to have its first turn. */
export type Known = (key: string) => { rendered?: Rendered; children: readonly Change[] } | undefined;

/** Far more than a cluster holds. It stops definitions that make ever new ones. */
export const MOST_UNITS = 5000;

/**
 * The definitions from the roots down, each as the world has it now. The children of a unit are those that it writes,
 * and the live ones that bear its marks: one that it leaves behind goes on deploying.
 */
export async function follow(
  { roots, parents }: Pick<Starts, 'roots' | 'parents'>,
  known: Known,
  world: World,
): Promise<Followed[]> {
  const liveChildren = new Map<string, Identity[]>();
  for (const [child, parent] of parents) {
    addTo(liveChildren, identityKey(identityOf(parent.object)), identityOf(child.object));
  }
  const starts = new Map([...roots, ...parents.keys()].map((each) => [identityKey(identityOf(each.object)), each]));
  const followed: Followed[] = [];
  const seen = new Set<string>();
  let level = roots.map(({ object }) => ({ identity: identityOf(object), above: [] as readonly string[] }));
  while (level.length > 0 && seen.size <= MOST_UNITS) {
    level = level.filter(({ identity }) => !seen.has(identityKey(identity)) && seen.add(identityKey(identity)));
    const found = await Promise.all(
      level.map(({ identity }) => definitionIn(world, identity, starts.get(identityKey(identity)))),
    );
    level = level.flatMap(({ identity, above }, i) => {
      const key = identityKey(identity);
      const lineage = [...above, key];
      const unit = found[i] && known(key);
      if (found[i]) followed.push({ key, lineage, ...found[i], cycles: cyclesIn(unit, lineage, known) });
      if (found[i] && !unit) return [];
      const children = [...(unit?.children.map((change) => change.identity) ?? []), ...(liveChildren.get(key) ?? [])];
      return children.map((child) => ({ identity: child, above: lineage }));
    });
  }
  return followed;
}

/** `start` is the definition as it was known before anything was rendered. Undefined if it is deleted. */
async function definitionIn(
  world: World,
  identity: Identity,
  start: Definition | undefined,
): Promise<Pick<Followed, 'definition' | 'blockedBy'> | undefined> {
  const groupKind = groupKindOf(identity);
  const requests = world
    .planned(topics.named(groupKind, identity.name))
    .filter((each) => each.identity.namespace === identity.namespace);
  const found =
    requests.length > 0 || !start ? await world.find(groupKind, identity.namespace, identity.name) : undefined;
  const definition = found?.is === 'present' ? found.value : found?.is === 'absent' ? undefined : start;
  if (definition) {
    return !definition.manifest && at(definition.object, 'metadata', 'deletionTimestamp') ? undefined : { definition };
  }
  const write = requests.findLast(({ isDeletion }) => !isDeletion);
  const after = write && (await resultOfChange(write));
  if (!write || after?.is !== 'stopped') return undefined;
  const object = withValue(write.object, ['metadata', 'namespace'], identity.namespace);
  return { definition: { object, manifest: write.manifest }, blockedBy: after.by };
}

function cyclesIn(unit: ReturnType<Known>, lineage: readonly string[], known: Known): SourceProblem[] {
  const { rendered, children = [] } = unit ?? {};
  // What installs Flux is, as a rule, among the things that Flux then deploys.
  if (children.length === 0 || rendered?.unit.isBootstrap) return [];
  // Flux can be installed by a chart that makes the very Kustomization which deploys it.
  const above = lineage
    .slice(rendered?.contents.chart ? 1 : 0, -1)
    .filter((key) => !known(key)?.rendered?.unit.isBootstrap);
  return children.flatMap(({ identity, manifest }) => {
    if (!rendered || !manifest || !above.includes(identityKey(identity))) return [];
    const message = `The ${identity.kind} ${identity.name} leads to ${rendered.unit.name}, which defines it again here. Remove one of the two definitions.`;
    return [{ message, location: manifest.locate([])[0] }];
  });
}
