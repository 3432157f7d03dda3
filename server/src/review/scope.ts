import { groupKindOf, type Identity, identityOf } from '../engine/object';
import type { Planned, Rendered } from '../units/unit';
import { topics } from '../world/changes';

/**
 * Of a repository's items, those that an input is about: the objects that it holds on either side, and what their
 * changes bring along. An edited definition brings its unit, and so does an edit to anything else that the unit reads.
 */
export function scopeOf(
  asked: readonly Rendered[],
  units: readonly Rendered[],
  changed: readonly Planned[],
): ReviewScope {
  const whole = new Set(asked.filter(({ only }) => !only).map(({ unit }) => unit.key));
  const named = new Set(
    asked.flatMap(({ unit, only = [] }) => [...only].map(({ object }) => `${unit.key} ${topicOf(identityOf(object))}`)),
  );
  const edited = new Set<string>();
  const holds = ({ step, plan: { unit } }: Planned): boolean =>
    whole.has(unit.key) ||
    named.has(`${unit.key} ${topicOf(step.identity)}`) ||
    (step.type === 'none' && asked.some((each) => each.unit.key === unit.key)) ||
    (step.type === 'delete' && step.goesWith !== undefined && edited.has(topicOf(step.goesWith)));
  for (let size = -1; size < edited.size + whole.size;) {
    size = edited.size + whole.size;
    for (const { step } of changed.filter(holds)) {
      edited.add(topicOf(step.identity)).add(topics.list(groupKindOf(step.identity)));
    }
    for (const { unit, contents, inRepository } of units) {
      if ([topicOf(unit.identity), ...(inRepository?.topics ?? [])].some((topic) => edited.has(topic))) {
        whole.add(unit.key);
      }
      for (const { object } of whole.has(unit.key) ? contents.defines : []) edited.add(topicOf(identityOf(object)));
    }
  }
  return { holds, units: new Set([...whole, ...asked.map(({ unit }) => unit.key)]) };
}

export interface ReviewScope {
  holds: (item: Planned) => boolean;
  /** By key. */
  units: Set<string>;
}

function topicOf(identity: Identity): string {
  return topics.named(groupKindOf(identity), identity.name);
}
