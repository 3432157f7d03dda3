import { withLastApplied } from '../engine/writes/last-applied';
import { replace } from '../engine/writes/update';
import type { Applier } from './applier';

const WORDS = ['kubectl', 'replace', '--save-config'];
const MANAGER = 'kubectl-replace';

/** `kubectl replace --save-config`: the way past a client-side patch that comes out wrong. */
export function kubectlReplace(): Applier {
  return {
    tool: 'kubectl',
    serverSide: false,
    manager: MANAGER,
    force: false,
    subject: `\`${WORDS.join(' ')}\``,
    words: WORDS,
    predict: (manifest, target) => ({
      sent: manifest,
      result: target.live
        ? replace(withLastApplied(target.kind, manifest), target, { manager: MANAGER, strict: true })
        : { status: 'invalid', problems: [{ cause: 'tool', path: [], detail: 'There is no object to replace' }] },
    }),
  };
}
