// What the trees of a review and an audit have in common.
import type { Severity } from '../analysis';
import type { ReportRow } from './protocol';

export type Icon = NonNullable<ReportRow['icon']>;

export const ICONS: Record<Severity, Icon> = {
  error: { name: 'error', colour: 'list.errorForeground' },
  warning: { name: 'warning', colour: 'list.warningForeground' },
  information: { name: 'info' },
  hint: { name: 'info' },
};
export const UNKNOWN: Icon = { name: 'question' };

/** VS Code refuses a tree in which two rows have one key. The same sentence twice says no more than once. */
export function distinct(rows: ReportRow[]): ReportRow[] {
  return [...new Map(rows.map((row) => [row.key, row])).values()];
}
