import type { Tool } from '../units/tool';
import { ARGO_CD } from './argocd/tool';
import { FLUX } from './flux/tool';
import { HELM } from './helm/tool';
import { KUBECTL } from './kubectl/tool';

/** The one list of tools, in the order in which their marks on a live object count. */
export const TOOLS: readonly Tool[] = [FLUX, ARGO_CD, HELM, KUBECTL];
