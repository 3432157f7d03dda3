import { type Entry, type Manager, managerKey, managerOf } from '../engine/managed-fields';
import type { Applier } from '../tools/send/applier';

/** How an owner stands to the applier: it is the applier, it once was, or it is someone else. */
export type Relation = 'self' | 'earlier' | 'other';

const PLACEHOLDERS = ['kubectl-create', 'kubectl-last-applied', 'before-first-apply'];

export function relationOf({ manager, operation, subresource }: Manager, applier: Applier): Relation {
  if (subresource) return 'other';
  if (manager === applier.manager) return (operation === 'Apply') === applier.serverSide ? 'self' : 'earlier';
  const wasClientSide = manager === 'kubectl-client-side-apply' && applier.tool === 'kubectl' && applier.serverSide;
  return wasClientSide || PLACEHOLDERS.includes(manager) ? 'earlier' : 'other';
}

/** Each manager once, though it may have an entry for each apiVersion. */
export function managersOf(entries: readonly Entry[]): Manager[] {
  if (entries.length === 1) return entries.map(managerOf);
  return [...new Map(entries.map((entry) => [managerKey(entry), managerOf(entry)])).values()];
}
