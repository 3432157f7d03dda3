import type { Path } from '../engine/path';
import { type Descriptor, type Finding, findingOf, type Reason } from './finding';

/**
 * The outcome is `unknown`, and the command line exits with status 2. What is known of the object is still reported. An
 * editor shows one for each file and cause.
 *
 * > Not checked. A snapshot holds no Secret's values. Check Secrets against the live cluster.
 *
 * | `reason` | Way out |
 * | --- | --- |
 * | `no-kubeconfig`, `bad-kubeconfig`, `login-needed`, `login-failed`, `unauthorized` | See [clusters](clusters.md). |
 * | `unreachable`, `server-error` | Try again later. The editor does so by itself. |
 * | `forbidden` | Grant `get` on the kind; for Helm, `list` on Secrets. |
 * | `unknown-kind` | Install the CRD first. |
 * | `not-fetched` | Add `--fetch`, or turn on `applylens.fetch`. If the download failed, the message says why. |
 * | `not-allowed` | Add `--run-helmfile`, or turn on `applylens.runHelmfile`. |
 * | `not-recorded`, `bad-snapshot` | Record the snapshot again. |
 * | `offline` | Check against a cluster, or a snapshot of one. |
 * | `ambiguous` | Say who applies the file, or which release it is; or remove the second copy of an object. |
 * | `no-units` | Choose another `--context`, or name the input, such as the first Kustomization with `--gitops`. |
 * | `bad-base` | See [if the base cannot be read](review.md#if-the-base-cannot-be-read). |
 * | `beyond-model` | Ask the server with `--dry-run=server`. |
 * | `fragment` | Check the rendered or decrypted output. |
 * | `untrusted` | Trust the workspace. |
 * | `bad-flags`, `bad-input`, `bad-name`, `too-large` | The message names the mistake or the [limit](limits.md). |
 * | `internal-error` | Report it, with the manifest. |
 */
export const NOT_CHECKED: Descriptor<'not-checked'> = {
  code: 'not-checked',
  severity: 'information',
  meaning: 'There is no answer for this object.',
  passing: true,
};

/** `why` is one or more whole sentences: the cause, and the next step. */
export function notChecked(reason: Reason, why: string, path: Path = []): Finding {
  return findingOf(NOT_CHECKED, { path, message: `Not checked. ${why}`, managers: [], reason });
}

/** Ends the check of an object or a unit early. The finding says why. */
export class Undecided extends Error {
  readonly finding: Finding;

  constructor(reason: Reason, why: string) {
    super(why);
    this.finding = notChecked(reason, why);
  }
}
