import type { History, Step } from '../../live/histories/history';
import { apply, patch } from '../../live/histories/steps';
import { WIDGET_CRD } from '../../live/histories/widget';

export { atVersion } from '../../live/histories/history';
export { put, scale } from '../../live/histories/steps';

/* Short words for writing a history by hand. */

const about =
  (apiVersion: string, kind: string, plural = `${kind.toLowerCase()}s`, definition?: any) =>
  (...steps: Step[]): History => ({ apiVersion, kind, plural, definition, steps });

export const configMap = about('v1', 'ConfigMap');
export const secret = about('v1', 'Secret');
export const service = about('v1', 'Service');
export const deployment = about('apps/v1', 'Deployment');
export const autoscaler = about('autoscaling/v2', 'HorizontalPodAutoscaler');
export const budget = about('policy/v1', 'PodDisruptionBudget');
export const widget = about('example.com/v1', 'Widget', 'widgets', WIDGET_CRD);

export const csa = (body: object) => apply({ serverSide: false }, body);
export const ssa = (manager: string, body: object) => apply({ serverSide: true, manager }, body);
export const force = (manager: string, body: object) => apply({ serverSide: true, manager, force: true }, body);
export const strategic = (manager: string, body: any) => patch({ type: 'strategic', manager, patch: body });
export const merge = (manager: string, body: any) => patch({ type: 'merge', manager, patch: body });
export const json = (manager: string, ...operations: any[]) => patch({ type: 'json', manager, patch: operations });

/** A Deployment with one container. */
export function web(container: object = {}, spec: object = {}, pod: object = {}) {
  const labels = { app: 'web' };
  const containers = [{ name: 'web', image: 'web:1', ...container }];
  return {
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers, ...pod } },
      ...spec,
    },
  };
}

/** A Deployment whose container has these variables: `A`, or `A=1`. */
export function env(words: string) {
  const variables = words.split(' ').map((word) => word.split('='));
  return web({ env: variables.map(([name, value = 'x']) => ({ name, value })) });
}

/** Rewrites managedFields to one Update entry. */
export function ownedBy(manager: string, apiVersion: string, fieldsV1: object) {
  const managedFields = [{ manager, operation: 'Update', apiVersion, fieldsType: 'FieldsV1', fieldsV1 }];
  return merge('editor', { metadata: { managedFields } });
}
