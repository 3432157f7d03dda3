import { ifPresent } from '../fact';
import { type Feature, supports } from '../features';
import { at, type Json, listAt, stringAt } from '../json';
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
  const mark = stringAt(ownVersion(request), 'deprecationWarning') ?? `${request.kind.resource.kind} is deprecated`;
  return message ? { warnings: [{ path: fieldPath('apiVersion'), message, mark }] } : {};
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

function versionsOf({ facts }: AdmissionRequest): Json[] {
  return listAt(ifPresent(facts.definition), 'spec', 'versions');
}

function ownVersion(request: AdmissionRequest): Json | undefined {
  return versionsOf(request).find((version) =>
    request.kind.resource.apiVersion.endsWith(`/${stringAt(version, 'name')}`),
  );
}

function ofCustom(request: AdmissionRequest): string | undefined {
  const { apiVersion, kind } = request.kind.resource;
  const own = ownVersion(request);
  if (!at(own, 'deprecated')) return undefined;
  const successor = versionsOf(request).findLast((version) => at(version, 'served') && !at(version, 'deprecated'));
  const advice =
    stringAt(own, 'deprecationWarning') ?? (successor && `Use ${groupOf(apiVersion)}/${stringAt(successor, 'name')}`);
  return `${apiVersion} ${kind} is deprecated.${advice ? ` ${advice.replace(/\.?$/, '.')}` : ''}`;
}
