import { withoutEntries } from '../../../engine/managed-fields';
import type { Target } from '../../../engine/write';
import { withLastApplied } from '../../../engine/writes/last-applied';
import { type Patch, patchObject } from '../../../engine/writes/patch';
import { patchScale } from '../../../engine/writes/scale';
import { replace } from '../../../engine/writes/update';
import type { Applier, Prediction } from '../../send/applier';

export interface PatchFlags extends Patch {
  subresource?: 'scale';
  manager?: string;
}

const USUAL_MANAGER = 'kubectl-patch';

/** `kubectl patch`. It has no manifest: what it sends is the live object with the patch laid over it. */
export function patchApplier(flags: PatchFlags): Applier {
  const manager = flags.manager || USUAL_MANAGER;
  const words = ['kubectl', 'patch'];
  if (flags.type !== 'strategic') words.push(`--type=${flags.type}`);
  if (flags.subresource) words.push(`--subresource=${flags.subresource}`);
  if (manager !== USUAL_MANAGER) words.push(`--field-manager=${manager}`);
  return {
    tool: 'kubectl',
    serverSide: false,
    manager,
    force: false,
    subject: `\`${words.join(' ')}\``,
    words,
    predict: (_manifest, target) => ({
      ...predict(flags, target, manager),
      request: { type: flags.type, body: flags.patch, subresource: flags.subresource },
    }),
  };
}

function predict(flags: PatchFlags, target: Target, manager: string): Prediction {
  const { live } = target;
  if (!live) {
    const detail = 'the object does not exist, and a patch cannot create it';
    return { result: { status: 'invalid', problems: [{ cause: 'bad-patch', path: [], detail }] }, sent: {} };
  }
  const { result, patched } = flags.subresource
    ? patchScale(flags, { ...target, live }, manager)
    : patchObject(flags, { ...target, live }, { manager });
  return { result, sent: withoutEntries(patched ?? live) };
}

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
