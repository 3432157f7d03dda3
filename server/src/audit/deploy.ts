import { identityOf, type KubeObject, label } from '../engine/object';
import type { Options } from '../options/options';
import type { HelmLookup } from '../tools/helm/choose';
import { withCurrentVersion } from '../tools/kubectl/record';
import type { Applier } from '../tools/send/applier';
import { chooseApplier } from '../units/choose';
import type { Choice, Tool } from '../units/tool';
import { type Claimant, PLACEHOLDER } from './claimants';

/** An object's own record, applied again. */
export interface Deploy {
  manifest: KubeObject;
  applier: Applier;
  /** It is made by another tool than the last one was. */
  changesTool: boolean;
  /** For a client-side Helm upgrade, the server-side one. */
  moved?: Applier;
}

/** The label that names the namespace of a Flux HelmRelease, where its records usually are. */
export const FLUX_HOME = 'helm.toolkit.fluxcd.io/namespace';

/** The record is applied as it was last time, in all that the flags do not say. */
export async function deployOf(
  { tool, entry, holding }: Claimant,
  lookup: HelmLookup,
  tools: readonly Tool[],
): Promise<{ deploy: Deploy; choice: Choice }> {
  const { options, manifest, target } = lookup;
  const asked = options.applier === 'auto' ? undefined : options.applier;
  const usual = tool === 'helm' && label(manifest, FLUX_HOME) !== undefined ? 'flux' : tool;
  const changesTool = asked !== undefined && asked !== usual;
  const isAsBefore = usual === 'kubectl' && !changesTool;
  const wasServerSide = entry?.operation === 'Apply';
  const serverSide =
    typeof options.serverSide === 'boolean' ? options.serverSide : isAsBefore ? wasServerSide : undefined;
  // kubectl's other commands come to own last-applied too, and are no name to apply under.
  const ownName = isAsBefore && entry && !PLACEHOLDER.test(entry.manager);
  const flags: Options = {
    ...options,
    applier: asked ?? usual,
    serverSide,
    fieldManager:
      (asked ?? usual) === 'kubectl' ? (options.fieldManager ?? (ownName ? entry.manager : undefined)) : undefined,
    release: holding?.release.name ?? options.release,
    namespace: holding?.release.namespace ?? identityOf(target.live ?? {}).namespace ?? options.namespace,
  };
  const choice = await chooseApplier({ ...lookup, options: flags }, tools);
  const { applier } = choice;
  const isHelm3 = applier.keepsRecord === true && !applier.serverSide;
  const moved = isHelm3
    ? await chooseApplier({ ...lookup, options: { ...flags, serverSide: true } }, tools)
    : undefined;
  const current = withCurrentVersion(manifest, target.live ?? {}, applier.serverSide);
  return { choice, deploy: { manifest: current, applier, changesTool, moved: moved?.applier } };
}
