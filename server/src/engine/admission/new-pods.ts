import { at, equal, listAt, objectAt, stringAt } from '../json';
import { identityOf, type KubeObject } from '../object';
import { fieldPath, type Path } from '../path';
import type { Problem, Ruling } from '../write';
import { limitRanges } from './limit-ranges';
import { type Amounts, amountsIn, rootOf, sum, times } from './pod';
import { podSecurityWarnings } from './pod-security';
import { excessesOver, quotasOver, unstated } from './quotas';
import type { AdmissionRequest, Mutation } from './request';
import { isInScope, placeOfUsage, usageOf } from './usage';
import { mutatorsOf } from './webhooks';
import { kindWithin, podOf, startsPods, type Workload, workloadOf } from './workloads';

/** The two stages of admission that a pod goes through. */
interface Stages {
  mutated: (request: AdmissionRequest) => Mutation;
  judged: (request: AdmissionRequest) => Ruling;
}

/** The server accepts a workload whose pods it will refuse. This puts one of those pods through admission. */
export function newPods(request: AdmissionRequest, { mutated, judged }: Stages): Ruling {
  const { kind, object, live, facts } = request;
  const workload = workloadOf(kind.resource);
  if (!workload) return {};
  const warnings = podSecurityWarnings(rootOf(request).at(workload.template.join('.')), request);
  if (!startsPods(workload, object, live)) return { warnings };

  const podFrom = (template: KubeObject): AdmissionRequest & Mutation => {
    const sent = { kind: kindWithin(kind, 'Pod'), object: podOf(workload, template, kind), live: undefined, facts };
    return { ...sent, ...mutated(sent) };
  };
  const { problems: early = [], ...pod } = podFrom(object);
  const refusals = [
    ...early,
    ...(judged(pod).problems ?? []),
    ...quotasOver(pod).flatMap((quota) => unstated(quota, pod)),
  ].map((problem) => ({ ...problem, path: [...pathOf(workload.template), ...problem.path] }));
  const old = live && quotasOver(pod).length > 0 ? podFrom(live) : undefined;
  const all = [...refusals, ...overQuota(workload, request, pod, old), ...claimProblems(workload, request)];
  const [mutator] = all.length > 0 ? mutatorsOf(pod) : [];
  const caveat = mutator ? `. The ${mutator.type} ${mutator.name} changes pods first, and may mend this` : '';
  return { warnings, podProblems: all.map((problem) => ({ ...problem, detail: problem.detail + caveat })) };
}

function pathOf(pointer: Workload['template']): Path {
  return fieldPath(...pointer.map(String));
}

/** All the new pods must fit once the old ones are gone. A rollout that stops none first needs room for one more. */
function overQuota(
  workload: Workload,
  request: AdmissionRequest,
  pod: AdmissionRequest,
  old?: AdmissionRequest,
): Problem[] {
  const { object, live } = request;
  const [count, countBefore] = [workload.count(object), live ? workload.count(live) : 0];
  const isReplaced = live && !equal(at(object, ...workload.template), at(live, ...workload.template));
  return quotasOver(pod).flatMap((quota) => {
    const freed =
      old && isInScope(quota, old) ? atMostUsed(times(usageOf(old), countBefore), quota) : new Map<string, bigint>();
    const atEnd = excessesOver(quota, sum(times(usageOf(pod), count), times(freed, -1)));
    const onTheWay = isReplaced && countBefore > 0 && surgesFirst(object) ? excessesOver(quota, usageOf(pod)) : [];
    const pods = count === 1 ? '1 pod needs' : `${count} pods need`;
    return (atEnd.length > 0 ? atEnd : onTheWay).map(({ name, shortage, needed }): Problem => {
      const share = placeOfUsage(pod, name).path;
      const isAboutCount = share.length === 0 || (live && !isReplaced);
      const detail =
        atEnd.length > 0
          ? `${shortage}, and ${pods} ${needed}${live ? ' more than now' : ''}`
          : `${shortage}, and the rollout needs ${needed} for a new pod before it stops an old one. Raise maxUnavailable`;
      const path = isAboutCount ? pathOf(workload.size ?? workload.template) : [...pathOf(workload.template), ...share];
      return { cause: 'denied', path, detail };
    });
  });
}

/** Old pods that never started give nothing back. */
function atMostUsed(amounts: Amounts, quota: KubeObject): Amounts {
  const used = amountsIn(at(quota, 'status', 'used'));
  const least = (a: bigint, b = 0n): bigint => (a < b ? a : b);
  return new Map([...amounts].map(([name, amount]) => [name, least(amount, used.get(name))]));
}

/** Whether a Deployment may take no pod down until a new one is ready. Its default, 25%, rounds down. */
function surgesFirst(deployment: KubeObject): boolean {
  const { maxUnavailable, maxSurge } = objectAt(deployment, 'spec', 'strategy', 'rollingUpdate') ?? {};
  if (maxUnavailable === undefined || maxSurge === 0 || maxSurge === '0%') return false;
  const replicas = Number(at(deployment, 'spec', 'replicas') ?? 1);
  return typeof maxUnavailable === 'string' ? parseInt(maxUnavailable) * replicas < 100 : maxUnavailable === 0;
}

/** A StatefulSet makes no pod until it has made the pod's claims. */
function claimProblems(workload: Workload, request: AdmissionRequest): Problem[] {
  const { kind, object, live, facts } = request;
  const added = workload.count(object) - (live ? workload.count(live) : 0);
  const { namespace = '', name } = identityOf(object);
  const claims = listAt(added > 0 ? object : undefined, 'spec', 'volumeClaimTemplates').map((template) => {
    const metadata = {
      ...objectAt(template, 'metadata'),
      namespace,
      name: `${stringAt(template, 'metadata', 'name')}-${name}-0`,
    };
    const claim = { ...objectAt(template), apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata };
    return { kind: kindWithin(kind, 'PersistentVolumeClaim'), object: claim, live: undefined, facts };
  });
  const path = fieldPath('spec', 'volumeClaimTemplates');
  const bounds = claims.flatMap((claim, i) =>
    (limitRanges(claim).problems ?? []).map((problem) => ({ ...problem, path: [...path, `i:${i}`, ...problem.path] })),
  );
  const totals = [...new Set(claims.flatMap(quotasOver))].flatMap((quota) => {
    const usages = claims.filter((claim) => isInScope(quota, claim)).map(usageOf);
    return excessesOver(quota, times(sum(...usages), added));
  });
  const details = totals.map(({ shortage, needed }) => `${shortage}, and the claims of the new pods need ${needed}`);
  return [...bounds, ...details.map((detail): Problem => ({ cause: 'denied', path, detail }))];
}
