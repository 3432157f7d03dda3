import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Code } from '../findings/finding';

/** Each finding code in one sentence. docs/findings.md has the long form. */
export const MEANINGS: Record<Code, string> = {
  'ssa-conflict': 'The server will refuse the apply: another manager owns the field with another value.',
  'apply-rejected': 'The apply will fail for a reason other than a conflict.',
  'field-reset': 'A field that the manifest dropped falls to a default that differs from its live value.',
  'forced-takeover': 'A forced apply changes or deletes what another manager wrote.',
  'silent-overwrite': 'An apply that is not forced changes or deletes what another manager wrote.',
  'field-deleted': 'A field that the manifest dropped is deleted.',
  'drift-reverted': 'The apply puts back a field that someone changed and left with no owner.',
  'field-left-behind': 'A field that the manifest dropped stays in the cluster.',
  'change-ignored': 'The apply succeeds, and the object does not say what the manifest says.',
  'controller-contends': 'An autoscaler targets the object, and the manifest sets replicas.',
  'co-owned': 'The apply makes fields shared, so the next change to them will conflict.',
  'drift-hidden': 'The field differs from the cluster, and an Argo CD ignore rule hides that.',
  'object-deleted': 'The apply prunes a whole object.',
  'not-checked': 'There is no answer for this object.',
};

/** The page is shipped beside dist/, so the link works offline and matches the installed version. */
export function documentationUrl(code: Code): string {
  return `${pathToFileURL(join(__dirname, '..', 'docs', 'findings.md')).href}#${code}`;
}
