import { entriesOf } from '../../engine/managed-fields';
import { annotation, type KubeObject, label } from '../../engine/object';
import type { Options } from '../../options/options';
import { ARGO_MANAGER, ARGO_REPLACER } from '../../tools/argocd/send/options';
import { trackedApplication } from '../../tools/argocd/send/tracking';
import { FLUX_MANAGER, FLUX_PREFIX } from '../../tools/flux/send/reconcile';
import { HELM_CONTROLLER, HELM_MANAGER, RELEASE_NAME } from '../../tools/helm/send/upgrade';
import type { Applier, Tool } from '../../tools/send/applier';
import { chooseArgo } from './argocd';
import { chooseFlux, HELM_PREFIX } from './flux';
import { governingTool } from './gitops';
import { chooseHelm } from './helm';
import { chooseKubectl } from './kubectl';
import type { Choice, Lookup } from './lookup';

const CHOOSERS: Record<Tool, (lookup: Lookup) => Choice | Promise<Choice>> = {
  kubectl: chooseKubectl,
  helm: chooseHelm,
  argocd: chooseArgo,
  flux: chooseFlux,
};

/** Who will apply this object, and how: as the flags say, and for the rest as the live object shows. */
export async function chooseApplier(lookup: Lookup): Promise<Choice> {
  const { options, chart, gitops, target } = lookup;
  const implied =
    !chart && (options.serverSide !== undefined || options.fieldManager !== undefined) ? 'kubectl' : 'auto';
  const named = options.applier ?? governingTool(gitops) ?? implied;
  const tool = named === 'auto' ? (markedTool(target.live) ?? (chart ? 'helm' : 'kubectl')) : named;
  const choice = await CHOOSERS[tool]({ ...lookup, options: { ...options, applier: named } });
  return {
    ...choice,
    inferred: named === 'auto' ? !chart || tool !== 'helm' : choice.inferred,
    notes: [...(choice.notes ?? []), ...idleFlags(options, choice.applier)],
  };
}

/** Rules add up, so a flag that the tool lacks is no error. But it must not seem to have been followed. */
function idleFlags({ fieldManager, serverSide }: Options, applier: Applier): string[] {
  const notes: string[] = [];
  if (fieldManager && fieldManager !== applier.manager) {
    notes.push(`${applier.subject} writes as ${applier.manager}, so --field-manager has no effect.`);
  }
  if (typeof serverSide === 'boolean' && serverSide !== applier.serverSide) {
    const side = applier.serverSide ? 'always' : 'never';
    notes.push(`${applier.subject} is ${side} server-side, so --server-side=${serverSide} has no effect.`);
  }
  return notes;
}

function markedTool(live: KubeObject | undefined): Tool | undefined {
  const wrote = (...names: string[]): boolean =>
    entriesOf(live).some(({ manager, subresource }) => !subresource && names.includes(manager));
  const labelled = [FLUX_PREFIX, HELM_PREFIX].some((prefix) => label(live, `${prefix}/name`) !== undefined);
  if (labelled || wrote(FLUX_MANAGER, HELM_CONTROLLER)) return 'flux';
  if (trackedApplication(live) !== undefined || wrote(ARGO_MANAGER, ARGO_REPLACER)) return 'argocd';
  return annotation(live, RELEASE_NAME) !== undefined || wrote(HELM_MANAGER) ? 'helm' : undefined;
}
