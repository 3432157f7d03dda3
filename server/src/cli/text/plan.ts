import type { Digest, ObjectReport } from '../../analysis/index';
import { visible } from '../escape';
import { objectName } from '../names';
import type { Style } from '../terminal';
import { previewLines, valueDiff } from './diff';
import { paragraph } from './prose';

/** How much of each object a report shows: its effects if it has any, its outcome, its changed values, or also their owners. */
export type Depth = 'effects' | 'outcomes' | 'values' | 'owners';

/** The part of a report that comes after the findings: what happens to each object, unit by unit. */
export function unitLines({ units }: Digest, depth: Depth, style: Style): string[] {
  const isAlone = units.length === 1 && units[0]?.all.length === 1;
  return units.flatMap(({ name, objects, all }) => {
    // An object whose values stay can still change hands.
    const shown = (depth === 'owners' ? all : objects).filter(
      ({ outcome, effects, goesWith }) =>
        outcome !== 'unknown' && (depth !== 'effects' || effects.length > 0 || goesWith),
    );
    const blocks = new Map(shown.map((object) => [object, objectLines(object, depth, isAlone, style)]));
    const quiet = all.filter((object) => object.outcome === 'unchanged' && !blocks.get(object)?.length).length;
    const body = [...blocks.values()].flat();
    if (body.length === 0) return [];
    const title = style.colors.underline(visible(`In ${name}${quiet > 0 ? ` (and ${quiet} unchanged)` : ''}:`));
    return [...(isAlone ? [] : [title]), ...body, ...(body.at(-1) === '' ? [] : [''])];
  });
}

function objectLines(object: ObjectReport, depth: Depth, isAlone: boolean, style: Style): string[] {
  const { goesWith, outcome, summary } = object;
  const effects = object.effects.flatMap(({ type, message }) => paragraph(message, style, `  ${type}: `));
  if (depth === 'owners' && !goesWith) return previewLines(object, effects, isAlone, style);
  const words = goesWith ? `deleted with the ${goesWith.kind} ${goesWith.name}` : summary;
  const diff = depth === 'values' && outcome !== 'delete' ? valueDiff(object.preview()) : [];
  const paints: Record<string, (text: string) => string> = { '-': style.colors.red, '+': style.colors.green };
  const painted = diff.map((line) => `  ${(paints[line.charAt(0)] ?? String)(line)}`);
  return [
    `${style.colors.bold(visible(objectName(object)))}: ${visible(words)}`,
    ...effects,
    ...(diff.length > 0 ? ['', ...painted, ''] : []),
  ];
}
