import { withLastApplied } from '../engine/writes/last-applied';
import { replace } from '../engine/writes/update';
import type { Applier } from './applier';

/** `kubectl replace --save-config`: the way past a client-side patch that comes out wrong. */
export function kubectlReplace(manager: string): Applier {
  // Under the applier's own name, its later applies still find their fields their own.
  const words = ['kubectl', 'replace', '--save-config', `--field-manager=${manager}`];
  return {
    tool: 'kubectl',
    serverSide: false,
    manager,
    force: false,
    subject: `\`${words.join(' ')}\``,
    words,
    predict: (manifest, target) => ({
      sent: manifest,
      result: target.live
        ? replace(withLastApplied(target.kind, manifest), target, { manager, strict: true })
        : { status: 'invalid', problems: [{ cause: 'tool', path: [], detail: 'There is no object to replace' }] },
    }),
  };
}
