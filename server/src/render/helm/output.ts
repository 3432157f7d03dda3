import type { Manifest } from '../../manifest/manifest';
import type { Section } from './run';

/** An object of Helm's output. The manifest's positions lie in its section's text. */
export interface Printed {
  section: Section;
  manifest: Manifest;
}

/** Each section's twin in another render. A file that printed another number of sections there has none. */
export function twinsOf(sections: Section[], others: Section[]): Map<Section, Section> {
  const theirs = bySource(others);
  const twins = new Map<Section, Section>();
  for (const [source, own] of bySource(sections)) {
    const candidates = theirs.get(source) ?? [];
    if (candidates.length === own.length) own.forEach((section, i) => twins.set(section, candidates[i] ?? section));
  }
  return twins;
}

function bySource(sections: Section[]): Map<string, Section[]> {
  const groups = new Map<string, Section[]>(sections.map(({ source }) => [source, []]));
  for (const section of sections) groups.get(section.source)?.push(section);
  return groups;
}
