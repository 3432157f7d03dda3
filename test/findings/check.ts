import type { KubeObject } from '../../server/src/engine/object';
import { formatPath } from '../../server/src/engine/path';
import { Assessment } from '../../server/src/findings/assessment';
import { findingsOf } from '../../server/src/findings/findings';
import { Trial } from '../../server/src/findings/fixes/trial';
import { kubectl } from '../../server/src/tools/kubectl/send/apply';
import { patchApplier } from '../../server/src/tools/kubectl/send/imperative';
import type { Applier } from '../../server/src/tools/send/applier';
import { recordedKind } from '../engine/writes/recording';

export type Write = [Applier, object];

export const csa = (body: object): Write => [kubectl({ serverSide: false }), body];
export const ssa = (manager: string, body: object): Write => [kubectl({ serverSide: true, manager }), body];
export const force = (manager: string, body: object): Write => [
  kubectl({ serverSide: true, manager, force: true }),
  body,
];
export const patch = (manager: string, body: any): Write => [
  patchApplier({ type: 'strategic', manager, patch: body }),
  {},
];
export const scale = (replicas: number): Write => [
  patchApplier({
    type: 'merge',
    subresource: 'scale',
    manager: 'kube-controller-manager',
    patch: { spec: { replicas } },
  }),
  {},
];

/** Plays writes on the engine, and gives the last. */
export function assess(type: string, writes: Write[], autoscalers: string[] = []): Assessment {
  const kind = recordedKind(type === 'Deployment' ? 'apps/v1' : 'v1', type);
  const { apiVersion } = kind.resource;
  let live: KubeObject | undefined;
  let assessment!: Assessment;
  for (const [applier, body] of writes as [Applier, any][]) {
    if (assessment) live = assessment.result!;
    const manifest = {
      apiVersion,
      kind: type,
      ...body,
      metadata: { name: 'web', namespace: 'shop', ...body.metadata },
    };
    const target = { kind, live, now: '2025-01-01T00:00:00Z' };
    assessment = new Assessment({ manifest, target, applier, autoscalers, invocation: { input: ['-f', 'web.yaml'] } });
  }
  return assessment;
}

/** What is found about the last write. */
export function check(type: string, writes: Write[], autoscalers: string[] = []) {
  const assessment = assess(type, writes, autoscalers);
  const findings = findingsOf(assessment);
  const trial = new Trial(assessment, findingsOf);
  const fixes = findings.flatMap((finding) => finding.fixes?.(trial) ?? []);
  return {
    outcome: assessment.outcome,
    /** `severity code path`, one for each finding. */
    found: findings.map(({ severity, code, path }) => `${severity} ${code} ${formatPath(path)}`),
    messages: findings.map(({ message }) => message),
    /** A star marks a preferred fix. */
    titles: fixes.map(({ title, preferred }) => (preferred ? `* ${title}` : title)),
    /** Without the object that a fix is tried on, which no report has. */
    fixes: fixes.map(({ live, ...fix }) => fix),
  };
}
