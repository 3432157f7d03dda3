import { ifPresent } from '../fact';
import { at, listAt, stringAt } from '../json';
import { identityOf } from '../object';
import { matchResources, matchWebhook } from './match';
import type { AdmissionRequest, Listed } from './request';
import type { Unverified } from './unverified';

/** The webhooks and policies that may change an object before it is validated. What they do is not known here. */
export function mutatorsOf(request: AdmissionRequest): Unverified[] {
  return [...called(request.facts.mutatingWebhooks, 'change or refuse', request), ...mutatingPolicies(request)];
}

export function validatingWebhooks(request: AdmissionRequest): Unverified[] {
  return called(request.facts.validatingWebhooks, 'refuse', request);
}

function called(configurations: Listed | undefined, power: string, request: AdmissionRequest): Unverified[] {
  return (ifPresent(configurations) ?? [])
    .flatMap((configuration) => listAt(configuration, 'webhooks'))
    .filter((webhook) => matchWebhook(webhook, request))
    .map((webhook) => stringAt(webhook, 'name') ?? '')
    .map((name) => ({ type: 'webhook', name, message: `The webhook ${name} may ${power} the apply.` }));
}

function mutatingPolicies(request: AdmissionRequest): Unverified[] {
  const isBound = (name: string): boolean =>
    (ifPresent(request.facts.mutatingBindings) ?? []).some(
      ({ spec }) => at(spec, 'policyName') === name && matchResources(at(spec, 'matchResources'), request),
    );
  return (ifPresent(request.facts.mutatingPolicies) ?? [])
    .filter(({ spec }) => matchResources(at(spec, 'matchConstraints'), request))
    .map((policy) => identityOf(policy).name)
    .filter(isBound)
    .map((name) => ({ type: 'policy', name, message: `The MutatingAdmissionPolicy ${name} may change the apply.` }));
}
