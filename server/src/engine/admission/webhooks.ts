import { ifPresent } from '../fact';
import { at, type Json, listAt, stringAt } from '../json';
import { identityOf } from '../object';
import { type Match, matchResources, matchWebhook } from './match';
import { matchConditions } from './policy-scope';
import type { AdmissionList, AdmissionRequest } from './request';
import type { Unverified } from './unverified';

/** The webhooks and policies that may change an object before it is validated. What they do is not known here. */
export function mutatorsOf(request: AdmissionRequest): Unverified[] {
  return [...called(request.facts.mutatingWebhooks, 'change or refuse', request), ...mutatingPolicies(request)];
}

export function validatingWebhooks(request: AdmissionRequest): Unverified[] {
  return called(request.facts.validatingWebhooks, 'refuse', request);
}

/** Only a condition that is surely false lets a request past. */
function mayTakeIn(holder: Json | undefined, match: Match | undefined, request: AdmissionRequest): boolean {
  return match !== undefined && matchConditions(holder, request, match).status !== 'unmet';
}

function called(configurations: AdmissionList | undefined, power: string, request: AdmissionRequest): Unverified[] {
  return (ifPresent(configurations) ?? [])
    .flatMap((configuration) => listAt(configuration, 'webhooks'))
    .filter((webhook) => mayTakeIn(webhook, matchWebhook(webhook, request), request))
    .map((webhook) => stringAt(webhook, 'name') ?? '')
    .map((name) => ({ type: 'webhook', name, message: `The webhook ${name} may ${power} the apply.` }));
}

function mutatingPolicies(request: AdmissionRequest): Unverified[] {
  const isBound = (name: string): boolean =>
    (ifPresent(request.facts.mutatingBindings) ?? []).some(
      ({ spec }) => at(spec, 'policyName') === name && matchResources(at(spec, 'matchResources'), request),
    );
  return (ifPresent(request.facts.mutatingPolicies) ?? [])
    .filter(({ spec }) => mayTakeIn(spec, matchResources(at(spec, 'matchConstraints'), request), request))
    .map((policy) => identityOf(policy).name)
    .filter(isBound)
    .map((name) => ({ type: 'policy', name, message: `The MutatingAdmissionPolicy ${name} may change the apply.` }));
}
