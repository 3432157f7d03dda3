import { withoutEntries } from '../engine/managed-fields';
import type { Target } from '../engine/write';
import { type Patch, patchObject } from '../engine/writes/patch';
import { patchScale } from '../engine/writes/scale';
import type { Applier, Prediction } from './applier';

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
