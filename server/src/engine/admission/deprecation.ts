import { type Feature, supports } from '../features';
import { ifPresent } from '../fact';
import { at, listAt, stringAt } from '../json';
import { groupOf } from '../object';
import { fieldPath } from '../path';
import type { Ruling } from '../write';
import type { AdmissionRequest } from './request';

/** The stable kinds that are deprecated. */
const RETIRING: Readonly<Record<string, { when: Feature; instead: string }>> = {
  'v1 Endpoints': { when: 'endpointsDeprecated', instead: 'discovery.k8s.io/v1 EndpointSlice' },
};

/** The warning that the server gives for every request at a deprecated version. */
export function deprecation(request: AdmissionRequest): Ruling {
  const message = request.kind.builtIn ? ofBuiltIn(request) : ofCustom(request);
  return message ? { warnings: [{ path: fieldPath('apiVersion'), message }] } : {};
}

function ofBuiltIn({ kind: { resource, server } }: AdmissionRequest): string | undefined {
  const name = `${resource.apiVersion} ${resource.kind}`;
  const retiring = RETIRING[name];
  if (retiring && supports(server, retiring.when)) return `${name} is deprecated. Use ${retiring.instead}.`;
  // By Kubernetes' deprecation policy, a stable version starts the end of those before it.
  const stable = resource.servedAt.find((each) => /\/v\d+$/.test(each));
  const isSuperseded = stable && /\d(alpha|beta)\d+$/.test(resource.apiVersion);
  return isSuperseded ? `${name} is deprecated, and a later Kubernetes will not serve it. Use ${stable}.` : undefined;
}

function ofCustom({ kind: { resource }, facts }: AdmissionRequest): string | undefined {
  const versions = listAt(ifPresent(facts.definition), 'spec', 'versions');
  const apiVersionOf = (name = ''): string => `${groupOf(resource.apiVersion)}/${name}`;
  const own = versions.find((version) => apiVersionOf(stringAt(version, 'name')) === resource.apiVersion);
  if (!at(own, 'deprecated')) return undefined;
  const successor = versions.findLast((version) => at(version, 'served') && !at(version, 'deprecated'));
  const advice =
    stringAt(own, 'deprecationWarning') ?? (successor && `Use ${apiVersionOf(stringAt(successor, 'name'))}`);
  return `${resource.apiVersion} ${resource.kind} is deprecated.${advice ? ` ${advice.replace(/\.?$/, '.')}` : ''}`;
}
