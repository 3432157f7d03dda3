import type { Tool } from '../../appliers/applier';
import { ARGO_MANAGER, ARGO_REPLACER } from '../../appliers/argocd-options';
import { trackedApplication } from '../../appliers/argocd-tracking';
import { FLUX_MANAGER, FLUX_PREFIX } from '../../appliers/flux';
import { HELM_CONTROLLER, HELM_MANAGER, RELEASE_NAME } from '../../appliers/helm';
import { entriesOf } from '../../engine/managed-fields';
import { annotation, type KubeObject, label } from '../../engine/object';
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
  if (named !== 'auto') return CHOOSERS[named]({ ...lookup, options: { ...options, applier: named } });
  const marked = markedTool(target.live);
  const tool = marked ?? (chart ? 'helm' : 'kubectl');
  const choice = await CHOOSERS[tool]({ ...lookup, options: { ...options, applier: 'auto' } });
  return { ...choice, inferred: !chart || tool !== 'helm' };
}

function markedTool(live: KubeObject | undefined): Tool | undefined {
  const wrote = (...names: string[]): boolean =>
    entriesOf(live).some(({ manager, subresource }) => !subresource && names.includes(manager));
  const labelled = [FLUX_PREFIX, HELM_PREFIX].some((prefix) => label(live, `${prefix}/name`) !== undefined);
  if (labelled || wrote(FLUX_MANAGER, HELM_CONTROLLER)) return 'flux';
  if (trackedApplication(live) !== undefined || wrote(ARGO_MANAGER, ARGO_REPLACER)) return 'argocd';
  return annotation(live, RELEASE_NAME) !== undefined || wrote(HELM_MANAGER) ? 'helm' : undefined;
}
