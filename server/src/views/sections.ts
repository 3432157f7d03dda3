import { stringifyJson } from '../engine/json';
import { addTo } from '../engine/maps';
import { differencesOf } from './hunks';
import type { ObjectReport } from './report';

/** The clusters that have the same plan, and the objects of the first of them. */
export interface Section {
  contexts: string[];
  objects: ObjectReport[];
}

/**
 * A report by cluster. `contexts` are those that were checked, if they are more than the objects show. With one
 * cluster or none there is one section, which has all objects.
 */
export function sectionsOf(objects: readonly ObjectReport[], contexts: readonly string[] = []): Section[] {
  const byContext = new Map<string | undefined, ObjectReport[]>(contexts.map((context) => [context, []]));
  for (const object of objects) {
    addTo(byContext, object.context, object);
  }
  const named = [...byContext.keys()].filter((context) => context !== undefined);
  if (named.length < 2) return [{ contexts: named, objects: [...objects] }];
  const sections = new Map<string, Section>();
  for (const [context, own] of byContext) {
    const plan = context === undefined ? '' : planOf(own, context);
    const section = sections.get(plan) ?? { contexts: [], objects: own };
    if (context !== undefined) section.contexts.push(context);
    sections.set(plan, section);
  }
  return [...sections.values()];
}

/** Equal for two clusters in which the same happens. What stays as it is does not count. */
function planOf(objects: readonly ObjectReport[], context: string): string {
  const told = objects.filter(({ outcome, findings }) => outcome !== 'unchanged' || findings.length > 0);
  const lines = told.map((object) => {
    const { kind, namespace, name, summary, findings, effects, outcome, blockedBy, goesWith } = object;
    const {
      live = {},
      predicted = {},
      hidden,
    } = ['change', 'create', 'rejected'].includes(outcome) ? object.values() : {};
    const said = [...findings, ...effects].map(({ message }) => message.replaceAll(`context ${context}`, 'context'));
    const weights = findings.map(({ severity, introduced }) => [severity, introduced]);
    const change = [differencesOf(live, predicted), hidden];
    return stringifyJson([kind, namespace, name, summary, blockedBy, goesWith, said, weights, change]);
  });
  return `plan ${lines.sort().join()}`;
}
