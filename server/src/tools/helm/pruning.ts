import { annotation, type Identity, identityOf, type KubeObject } from '../../engine/object';
import { type Facts, findingFor, required } from '../../facts/facts';
import { timestamp } from '../../facts/standing';
import { clusterFlags, resourceName } from '../../findings/fixes/commands';
import { type Shell, shellText } from '../../findings/fixes/shell';
import { notChecked } from '../../findings/not-checked';
import { deletion, type Leaver, refusal, type Step, unchecked } from '../../plan/step';
import type { Rendering } from '../../render/environment';
import { chooseApplier } from '../../units/choose';
import type { Lookup, Tool } from '../../units/tool';
import type { ChartRelease } from '../../units/unit';
import { isSameObject, type Release } from './release';

const KEEP = { annotation: 'helm.sh/resource-policy', value: 'keep' };

/** What an upgrade does about an object of the revision that it starts from, apart from updating it. */
export type Fate =
  | { type: 'deleted'; leaver: Leaver }
  /** The cluster no longer serves its type. Helm cannot read its own record then, and refuses the whole upgrade. */
  | { type: 'unserved' };

export interface ChartUpgrade extends Pick<Lookup, 'facts' | 'options' | 'governors'> {
  release: Release;
  chart: ChartRelease;
  rendering: Rendering;
  tools: readonly Tool[];
  shell?: Shell;
}

/** The steps for the objects that the release has and the chart no longer does. */
export async function prunedSteps(upgrade: ChartUpgrade): Promise<Step[]> {
  const { release, rendering, chart, facts } = upgrade;
  // Each rendered object says that Helm will not start.
  if (release.blocked && rendering.manifests.length > 0) return [];
  const rendered = rendering.manifests.map(({ object }) => object);
  const steps = release.objects.map(async (recorded): Promise<Step[]> => {
    const address = facts.addressOf(identityOf(recorded));
    try {
      const fate = await fateOf(recorded, rendered, chart.namespace, facts);
      if (fate?.type === 'unserved') return [refusal(address, '`helm upgrade`', unserved(address.identity))];
      return fate ? await pruned(recorded, fate.leaver, upgrade) : [];
    } catch (error) {
      return [unchecked(address, findingFor(error))];
    }
  });
  return (await Promise.all(steps)).flat();
}

export async function fateOf(
  recorded: KubeObject,
  rendered: readonly KubeObject[],
  releaseNamespace: string,
  facts: Facts,
): Promise<Fate | undefined> {
  const written = identityOf(recorded);
  const kind = required(await facts.kind(written), 'It is not known whether Helm deletes this object.');
  if (!kind) return { type: 'unserved' };
  const namespace = kind.resource.namespaced ? (written.namespace ?? releaseNamespace) : undefined;
  const identity = { ...written, namespace };
  if (rendered.some((object) => isSameObject(object, identity, releaseNamespace))) return undefined;
  const live = await facts.reader.get(kind.resource, namespace, identity.name);
  // Only the live object's annotation saves it, whatever the chart said.
  if (!live || annotation(live, KEEP.annotation) === KEEP.value) return undefined;
  return { type: 'deleted', leaver: { ...facts.addressOf(identity), kind, live } };
}

async function pruned(recorded: KubeObject, leaver: Leaver, upgrade: ChartUpgrade): Promise<Step[]> {
  const { identity, kind, live, context } = leaver;
  const { rendering, options, tools } = upgrade;
  if (rendering.incomplete) return [unchecked(leaver, notChecked('beyond-model', rendering.incomplete))];
  // This refuses if whoever applies the object gives the chart values, which might keep it.
  const target = { kind, live, now: timestamp() };
  const { applier, doubt } = await chooseApplier({ ...upgrade, manifest: recorded, target }, tools);
  // Argo CD takes no notice of a record that is left from the time before it.
  if (!applier.keepsRecord) return [];
  if (doubt) return [unchecked(leaver, doubt)];
  const words = [
    ...['kubectl', 'annotate', resourceName(kind.resource, identity.name)],
    ...(identity.namespace ? [`--namespace=${identity.namespace}`] : []),
    ...clusterFlags({ ...options, context }),
    ...['--overwrite', `${KEEP.annotation}=${KEEP.value}`],
  ];
  const command = shellText(words, upgrade.shell);
  const keep = { title: 'Copy the command that makes Helm keep the object', preferred: false, command };
  return [deletion(leaver, applier.subject, 'the release has it, and the chart no longer does', [keep])];
}

function unserved({ apiVersion, kind, name }: Identity): string {
  const cause = `The release record has ${kind} ${name} at ${apiVersion}, which the cluster no longer serves.`;
  return `${cause} Install its CRD again, or mend the record with Helm's mapkubeapis plugin.`;
}
