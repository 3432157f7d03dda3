import { afterwards, type Circumstances } from '../consequences/afterwards';
import { type Fate, type TypingState, Outlook } from '../consequences/outlook';
import { withValue } from '../engine/json';
import { once } from '../engine/maps';
import { identityKey, identityOf, type KubeObject } from '../engine/object';
import { CLUSTER_WIDE, kindOf } from '../engine/references/kinds';
import type { Manifest } from '../manifest/manifest';
import type { Options } from '../options/options';
import type { Step } from '../plan/step';
import type { Scene } from '../units/scene';
import { hasFailed, type Plan, type PlanItem, type Rendered, withSteps } from '../units/unit';
import type { Change } from '../world/changes';
import type { World } from '../world/world';

/** What kind of run it is. */
export interface EditorOptions extends Pick<Circumstances, 'nearby'> {
  /** Set for an open file. */
  following?: TypingState;
}

/** Most steps and changes outlast a keystroke, and so does what has been worked out about their fates. */
const knownFates = new WeakMap<Step | Change, Fate | undefined>();

/** The plans with what follows once all of them are deployed: broken references, restarts and blocked evictions. */
export async function withAfterwards(
  plans: readonly Plan[],
  units: readonly Rendered[],
  scene: Scene,
  { following, nearby }: EditorOptions,
): Promise<readonly Plan[]> {
  const rendered = new Set(
    plans.flatMap(({ unit: { deployedBy }, contents }) =>
      deployedBy && !hasFailed(contents) ? [identityKey(identityOf(deployedBy.object))] : [],
    ),
  );
  const failed = plans.find(({ unit, contents }) => unit.folder && !unit.deployedBy && hasFailed(contents))?.unit.name;
  const outlooks = await outlooksOf(plans, units, scene, following);
  const found = await Promise.all([...outlooks.values()].map((each) => afterwards(each, { rendered, failed, nearby })));
  const steps = new Map(found.flatMap((each) => [...each]));
  return steps.size > 0 ? withSteps(plans, ({ step }) => steps.get(step) ?? step) : plans;
}

/** By context. A cluster that cannot be opened has none: its steps say why. */
export async function outlooksOf(
  plans: readonly Plan[],
  units: readonly Rendered[],
  scene: Scene,
  following?: TypingState,
): Promise<Map<string, Outlook>> {
  const worlds = new Map<Options, World>();
  const flags = new Set(plans.flatMap(({ items }) => items.map(({ options }) => options)));
  await Promise.allSettled([...flags].map(async (options) => worlds.set(options, await scene.connect(options))));
  const clusters = new Map<string, { world: World; fates: Fate[] }>();
  const asked = new Set(plans.flatMap(({ items }) => items.map(({ manifest }) => manifest)));
  for (const { items, contents } of plans) {
    // kubectl applies only what -l selects.
    const others = contents.manifests.filter((manifest) => !asked.has(manifest) && !items[0]?.options.selector);
    for (const item of items) {
      const world = worlds.get(item.options);
      if (!world) continue;
      const namespace = contents.namespace ?? item.options.namespace ?? world.cluster.namespace;
      const { fates } = once(clusters, world.cluster.context, () => ({ world, fates: [] }));
      const fate = once(knownFates, item.step, () => fateOf(item, namespace));
      if (fate) fates.push(fate);
      for (const manifest of others.splice(0)) fates.push(writtenOnly(manifest, namespace));
    }
  }
  // An open file is planned only in the units that hold it.
  for (const changes of new Set(units.flatMap(({ inRepository }) => inRepository?.changes ?? []))) {
    for (const change of changes().all) {
      const { context, identity, manifest } = change;
      if (!manifest || asked.has(manifest)) continue;
      clusters
        .get(context)
        ?.fates.push(once(knownFates, change, () => writtenOnly(manifest, identity.namespace)) as Fate);
    }
  }
  return new Map([...clusters].map(([context, { world, fates }]) => [context, new Outlook(world, fates, following)]));
}

/** Undefined for a step that leaves its object alone, or that stands for a whole unit. */
function fateOf({ step, manifest }: PlanItem, usualNamespace: string): Fate | undefined {
  const before = step.stored?.live;
  if (step.type === 'delete') return { step, before, after: undefined, isPredicted: true };
  const result = step.outcome === 'rejected' ? undefined : step.assessment?.result;
  const isInDoubt = step.findings.some(({ code, path }) => code === 'not-checked' && path.length === 0);
  if (result) return { step, before, after: result, isPredicted: !isInDoubt };
  if (!manifest) return undefined;
  const after =
    step.assessment?.situation.manifest ?? placed(manifest.object, step.identity.namespace ?? usualNamespace);
  return { step, before, after, isPredicted: false };
}

function writtenOnly(manifest: Manifest, namespace: string | undefined): Fate {
  return { before: undefined, after: placed(manifest.object, namespace), isPredicted: false, manifest };
}

function placed(object: KubeObject, usual: string | undefined): KubeObject {
  const isClusterWide = CLUSTER_WIDE.includes(kindOf(object)) || identityOf(object).kind.startsWith('Cluster');
  return withValue(
    object,
    ['metadata', 'namespace'],
    isClusterWide ? undefined : (identityOf(object).namespace ?? usual),
  );
}
