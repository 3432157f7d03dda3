import { withValue } from '../engine/json';
import { type KubeObject, LAST_APPLIED, withAnnotation } from '../engine/object';
import type { Target } from '../engine/write';
import { KUBECTL } from '../engine/writes/apply';
import { lastAppliedOf } from '../engine/writes/last-applied';
import type { Applier, Prediction } from './applier';
import { applyClientSide } from './kubectl-client-side';
import { applyServerSide } from './kubectl-server-side';

export interface KubectlFlags {
  serverSide: boolean;
  manager?: string;
  /** `--force-conflicts`, which only a server-side apply has. */
  force?: boolean;
}

/** `kubectl apply`, client-side or server-side. */
export function kubectl(flags: KubectlFlags): Applier {
  const { serverSide } = flags;
  const usual = serverSide ? KUBECTL : 'kubectl-client-side-apply';
  const manager = flags.manager || usual;
  const force = serverSide && flags.force === true;
  const words = ['kubectl', 'apply'];
  if (serverSide) words.push('--server-side');
  if (manager !== usual) words.push(`--field-manager=${manager}`);
  if (force) words.push('--force-conflicts');
  return {
    tool: 'kubectl',
    serverSide,
    manager,
    force,
    subject: `\`${words.join(' ')}\``,
    words,
    forced: serverSide && !force ? () => kubectl({ ...flags, force: true }) : undefined,
    predict: (manifest, target) => predict(manifest, target, { serverSide, manager, force }),
  };
}

function predict(
  given: KubeObject,
  target: Target,
  { serverSide, manager, force }: Required<KubectlFlags>,
): Prediction {
  // kubectl drops a namespace that cannot apply, before it writes last-applied.
  const manifest = target.kind.resource.namespaced ? given : withValue(given, ['metadata', 'namespace'], undefined);
  const outcome = serverSide
    ? applyServerSide(manifest, target, { manager, force })
    : applyClientSide(manifest, target, { manager, strict: true });
  return { ...outcome, sent: withAnnotation(manifest, LAST_APPLIED, undefined), base: lastAppliedOf(target.live) };
}
