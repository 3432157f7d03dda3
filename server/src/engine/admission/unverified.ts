import type { AdmissionFacts, ListName } from './request';

/** Something that could still refuse or change an object, and that was not evaluated. It is no finding. */
export interface Unverified {
  type: 'webhook' | 'policy' | 'rule' | 'admission' | 'version' | 'hook' | 'read' | 'reference' | 'rights';
  /** For `admission`, what could not be read, as a phrase: `webhooks`, `storage classes`. */
  name: string;
  /** Whole sentences. Equal for every object that has this cause, so that a report can say it once. */
  message: string;
  /** Only for what could not be read. As in a `not-checked` finding: `forbidden`, `not-recorded`. */
  reason?: string;
}

/** Pods are read only to doubt a refusal, which stands without them. */
const NOUNS: Record<Exclude<ListName, 'pods'> | 'namespace', string> = {
  mutatingWebhooks: 'webhooks',
  validatingWebhooks: 'webhooks',
  policies: 'admission policies',
  bindings: 'admission policies',
  mutatingPolicies: 'admission policies',
  mutatingBindings: 'admission policies',
  namespace: 'namespaces',
  limitRanges: 'limit ranges',
  quotas: 'quotas',
  storageClasses: 'storage classes',
  priorityClasses: 'priority classes',
  ingressClasses: 'ingress classes',
  runtimeClasses: 'runtime classes',
  serviceRanges: 'ServiceCIDRs',
  services: "other Services' node ports and addresses",
};

/** One entry for each thing that admission reads and we could not. */
export function unreadableFacts(facts: AdmissionFacts): Unverified[] {
  const entries = new Map<string, Unverified>();
  for (const key of Object.keys(NOUNS) as (keyof typeof NOUNS)[]) {
    const fact = facts.unread?.[key] ?? facts[key];
    if (fact?.is !== 'unreadable') continue;
    const [name, reason] = [NOUNS[key], fact.reason];
    entries.set(name, { type: 'admission', name, message: cannotRead(name, reason), reason });
  }
  return [...entries.values()];
}

/** The same, of what is evaluated for a workload's pods. */
export function unreadableForPods(facts: AdmissionFacts): Unverified[] {
  return unreadableFacts(facts).filter(({ name }) => name !== NOUNS.validatingWebhooks);
}

/** `what` may be a list, so that a report can say in one sentence all that has one reason. */
export function cannotRead(what: string, reason: string): string {
  if (reason === 'offline') return `Only a cluster can show its ${what}.`;
  if (reason === 'forbidden') return `This user is not allowed to read ${what}.`;
  return reason === 'not-recorded' ? `The snapshot does not hold ${what}.` : `The cluster failed to list ${what}.`;
}
