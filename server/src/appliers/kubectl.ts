import { LAST_APPLIED, withAnnotation } from '../engine/object';
import { KUBECTL } from '../engine/writes/apply';
import { lastAppliedOf } from '../engine/writes/last-applied';
import type { Applier } from './applier';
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
    predict: (manifest, target) => ({
      sent: withAnnotation(manifest, LAST_APPLIED, undefined),
      base: lastAppliedOf(target.live),
      ...(serverSide
        ? applyServerSide(manifest, target, { manager, force })
        : applyClientSide(manifest, target, { manager, strict: true })),
    }),
  };
}
