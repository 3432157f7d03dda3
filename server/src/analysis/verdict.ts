import { Unavailable } from '../cluster/cluster';
import type { Kind } from '../engine/kind';
import type { Identity, KubeObject } from '../engine/object';
import type { Assessment } from '../findings/assessment';
import type { Finding, Outcome } from '../findings/finding';
import { notChecked } from '../findings/not-checked';
import { InputError } from '../manifest/input-error';
import type { Manifest } from '../manifest/manifest';
import { Undecided } from './tools/lookup';

/** What is known about one object, before it is tied to lines of text. It is filled in as far as the check got. */
export interface Verdict {
  identity: Identity;
  outcome: Outcome;
  findings: Finding[];
  notes: string[];
  context?: string;
  recordedAt?: string;
  kind?: Kind;
  /** Null if the object is known not to exist. */
  live?: KubeObject | null;
  /** For an object that does not exist: why its namespace cannot take it. */
  namespaceIs?: 'absent' | 'terminating';
  autoscalers?: readonly string[];
  assessment?: Assessment;
  inferred?: boolean;
  governor?: Manifest;
}

export function unchecked(known: Pick<Verdict, 'identity'> & Partial<Verdict>, finding: Finding): Verdict {
  return { notes: [], ...known, outcome: 'unknown', findings: [finding] };
}

/** Why a check ended early. An error of our own is a result too: it must not look like "all clear". */
export function findingFor(error: unknown): Finding {
  if (error instanceof Undecided) return error.finding;
  if (error instanceof Unavailable) return notChecked(error.reason, error.message);
  if (error instanceof InputError) return notChecked('bad-input', error.message);
  const where =
    error instanceof Error
      ? `${error.name} ${
          error.stack
            ?.split('\n')
            .find((line) => /^\s+at /.test(line))
            ?.trim() ?? ''
        }`
      : 'an error';
  return notChecked(
    'internal-error',
    `Apply Lens failed on this object (${where.trim()}). Please report it, with the manifest.`,
  );
}
