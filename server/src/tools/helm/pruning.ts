import { chooseApplier } from '../choose';
import { addTo } from '../../engine/maps';
import { annotation, type Identity, identityOf, type KubeObject } from '../../engine/object';
import { keepCommand } from '../../plan/commands';
import { type World, findingFor, required } from '../../world/world';
import { timestamp } from '../../world/site';
import type { Shell } from '../../findings/fixes/shell';
import { notChecked } from '../../findings/not-checked';
import type { Manifest } from '../../manifest/manifest';
import { deletion, type LiveObject, orphan, refusal, type Step, unchecked } from '../../plan/step';
import type { Rendering } from '../../render/environment';
import type { Lookup, Tool } from '../../units/tool';
import type { ChartRelease } from '../../units/unit';
import { clearsItsWay, eventOf, KEEP } from './hooks';
import { isSameObject, type Release } from './release';

const KEPT = `it has the annotation \`${KEEP.annotation}: ${KEEP.value}\``;

/** What an upgrade does about an object of the revision that it starts from, apart from updating it. */
export type Fate =
  | { type: 'deleted' | 'kept'; liveObject: LiveObject }
  /** The cluster no longer serves its type. Helm cannot read its own record then, and refuses the whole upgrade. */
  | { type: 'unserved' };

export interface ChartUpgrade extends Pick<Lookup, 'world' | 'options' | 'givenDefinitions'> {
  release: Release;
  chart: ChartRelease;
  rendering: Pick<Rendering, 'manifests' | 'incomplete'>;
  /** The hooks that run. */
  hooks?: readonly Manifest[];
  tools: readonly Tool[];
  /** Who upgrades, as the subject of a sentence, if the unit settles that. Otherwise each live object shows it. */
  subject?: string;
  shell?: Shell;
}

/** The steps for the objects that the release has and the chart no longer does. */
export async function prunedSteps(upgrade: ChartUpgrade): Promise<Step[]> {
  const { release, rendering, chart, world, subject = '`helm upgrade`' } = upgrade;
  // Each rendered object says that Helm will not start. A controller unlocks the release by itself.
  if (release.blocked && !upgrade.subject && rendering.manifests.length > 0) return [];
  const byName = new Map<string, KubeObject[]>();
  for (const { object } of rendering.manifests) {
    const { name } = identityOf(object);
    addTo(byName, name, object);
  }
  return stepsFor(release, world, async (recorded) => {
    const identity = identityOf(recorded);
    const fate = await fateOf(recorded, byName.get(identity.name) ?? [], chart.namespace, world);
    if (fate?.type === 'unserved') return [refusal(world.addressOf(identity), subject, unserved(identity))];
    return fate ? pruned(recorded, fate, upgrade) : [];
  });
}

/** What `helm uninstall` does. Unlike an upgrade, it looks for the annotation that keeps an object in the record. */
export function uninstallSteps(
  release: Release,
  namespace: string,
  world: World,
  subject: string,
  why: string,
): Promise<Step[]> {
  return stepsFor(release, world, async (recorded) => {
    const fate = await fateOf(recorded, [], namespace, world);
    if (!fate || fate.type === 'unserved') return [];
    const isKept = annotation(recorded, KEEP.annotation)?.trim().toLowerCase() === KEEP.value;
    return [
      isKept ? orphan(fate.liveObject, 'a release that is uninstalled', KEPT) : deletion(fate.liveObject, subject, why),
    ];
  });
}

async function stepsFor(
  release: Release,
  world: World,
  work: (recorded: KubeObject) => Promise<Step[]>,
): Promise<Step[]> {
  const steps = release.objects.map((recorded) =>
    work(recorded).catch((error: unknown) => [unchecked(world.addressOf(identityOf(recorded)), findingFor(error))]),
  );
  return (await Promise.all(steps)).flat();
}

export async function fateOf(
  recorded: KubeObject,
  rendered: readonly KubeObject[],
  releaseNamespace: string,
  world: World,
): Promise<Fate | undefined> {
  const written = identityOf(recorded);
  const kind = required(await world.kind(written), 'It is not known whether Helm deletes this object.');
  if (!kind) return { type: 'unserved' };
  const namespace = kind.resource.namespaced ? (written.namespace ?? releaseNamespace) : undefined;
  const identity = { ...written, namespace };
  if (rendered.some((object) => isSameObject(object, identity, releaseNamespace))) return undefined;
  const live = await world.reader.get(kind.resource, namespace, identity.name);
  // Only the live object's annotation saves it, whatever the chart said.
  const type = annotation(live, KEEP.annotation) === KEEP.value ? 'kept' : 'deleted';
  return live && { type, liveObject: { ...world.addressOf(identity), kind, live } };
}

async function pruned(
  recorded: KubeObject,
  fate: Fate & { liveObject: LiveObject },
  upgrade: ChartUpgrade,
): Promise<Step[]> {
  const { rendering, options, tools, chart, hooks = [] } = upgrade;
  const { liveObject } = fate;
  const { identity, kind, live } = liveObject;
  const hook = hooks.find(({ object }) => isSameObject(object, identity, chart.namespace))?.object;
  const isKept = fate.type === 'kept' && !(hook && clearsItsWay(hook));
  if (isKept && (hook || rendering.incomplete)) return [];
  if (rendering.incomplete) return [unchecked(liveObject, notChecked('beyond-model', rendering.incomplete))];
  let { subject } = upgrade;
  if (!subject) {
    // This refuses if whoever applies the object gives the chart values, which might keep it.
    const target = { kind, live, now: timestamp() };
    const { applier, doubt } = await chooseApplier({ ...upgrade, manifest: recorded, target }, tools);
    // Argo CD takes no notice of a record that is left from the time before it.
    if (!applier.keepsRecord) return [];
    if (doubt) return [unchecked(liveObject, doubt)];
    subject = applier.subject;
  }
  if (isKept) return [orphan(liveObject, `the chart of the release ${chart.name}`, KEPT)];
  if (hook && clearsItsWay(hook)) {
    return [{ ...deletion(liveObject, subject, becomesHook(hook)), comesLast: isLost(hook) }];
  }
  const keep = keepCommand(liveObject, { tool: 'Helm', ...KEEP }, { ...options, shell: upgrade.shell });
  // A hook that finds the object in its way is refused.
  return [deletion(liveObject, subject, 'the release has it, and the chart no longer does', hook ? [] : [keep])];
}

/** No annotation on the live object helps: the hook deletes that object, whatever it says. */
function becomesHook(hook: KubeObject): string {
  const then = isLost(hook) ? ', and deletes that too because it has left the release' : '';
  return `it has become a hook, so Helm replaces it with a new object${then}`;
}

/** Helm deletes what has left the release after it has run the earlier hooks. */
function isLost(hook: KubeObject): boolean {
  return eventOf(hook, true)?.startsWith('pre-') === true && annotation(hook, KEEP.annotation) !== KEEP.value;
}

function unserved({ apiVersion, kind, name }: Identity): string {
  const cause = `The release record has ${kind} ${name} at ${apiVersion}, which the cluster no longer serves.`;
  return `${cause} Install its CRD again, or mend the record with Helm's mapkubeapis plugin.`;
}
