import { withValue } from '../../engine/json';
import { identityOf } from '../../engine/object';
import { clusterFlags, resourceName, shellText } from '../../findings/fixes/commands';
import { notChecked } from '../../findings/not-checked';
import { objectDeleted, unservedInRecord } from '../../findings/object-deleted';
import type { Manifest } from '../../manifest/manifest';
import type { Options } from '../../options/options';
import type { Rendering } from '../../render/environment';
import type { Connection } from '../batch';
import { timestamp } from '../target';
import { chooseApplier } from '../tools/choose';
import { type Fate, fateOf, KEEP } from '../tools/helm-pruning';
import type { ChartRelease, Release } from '../tools/helm-release';
import { findingFor, unchecked, type Verdict } from '../verdict';

interface ChartUpgrade {
  release: Release;
  chart: ChartRelease;
  rendering: Rendering;
  options: Options;
  gitops: readonly Manifest[];
}

/** Answers for the objects that the release has and the chart no longer does. */
export async function prunedVerdicts(upgrade: ChartUpgrade, connection: Connection): Promise<Verdict[]> {
  const { release, rendering, chart } = upgrade;
  // Each rendered object says that Helm will not start.
  if (release.blocked && rendering.manifests.length > 0) return [];
  const rendered = rendering.manifests.map(({ object }) => object);
  const verdicts = release.objects.map(async (recorded) => {
    const known = { identity: identityOf(recorded), context: connection.cluster.context };
    try {
      const fate = await fateOf(recorded, rendered, chart.namespace, connection.reader);
      const verdict = fate && (await verdictOn(fate, upgrade, connection));
      return verdict ? [{ ...known, ...verdict }] : [];
    } catch (error) {
      return [unchecked(known, findingFor(error))];
    }
  });
  return (await Promise.all(verdicts)).flat();
}

async function verdictOn(
  fate: Fate,
  upgrade: ChartUpgrade,
  { cluster, reader }: Connection,
): Promise<Verdict | undefined> {
  const { identity } = fate;
  if (fate.type === 'unserved') {
    return { identity, notes: [], outcome: 'rejected', findings: [unservedInRecord('`helm upgrade`', identity)] };
  }
  const { kind, live } = fate;
  const { rendering, options, gitops, chart } = upgrade;
  if (rendering.incomplete) return unchecked({ identity }, notChecked('beyond-model', rendering.incomplete));
  // This refuses if whoever applies the object gives the chart values, which might keep it.
  const manifest = withValue(
    { apiVersion: identity.apiVersion, kind: identity.kind },
    ['metadata', 'name'],
    identity.name,
  );
  const target = { kind, live, now: timestamp() };
  const { applier } = await chooseApplier({ reader, options, gitops, chart, manifest, target });
  // Argo CD takes no notice of a record that is left from the time before it.
  if (!applier.keepsRecord) return undefined;
  const keep = shellText([
    ...['kubectl', 'annotate', resourceName(kind.resource, identity.name)],
    ...(identity.namespace ? [`--namespace=${identity.namespace}`] : []),
    ...clusterFlags({ ...options, context: cluster.context }),
    ...['--overwrite', `${KEEP.annotation}=${KEEP.value}`],
  ]);
  return {
    identity,
    kind,
    live,
    notes: [],
    outcome: 'delete',
    findings: [objectDeleted(applier.subject, identity, keep)],
  };
}
