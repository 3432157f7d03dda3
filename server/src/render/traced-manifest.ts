import { type Pointer, stringAt } from '../engine/json';
import type { Location, Manifest, Position } from '../manifest/manifest';
import { existingPart, fieldsOf, startsWith } from './fields';

/** What a renderer knows about one object. */
export interface Trace extends Omit<Manifest, 'locate' | 'fieldsAt' | 'fieldsIn'> {
  /** Where an existing field is written, best first. Empty if that is not known. */
  places: (pointer: Pointer) => Location[];
  /** The same for a field of the YAML that a string holds. */
  placesInText?: (pointer: Pointer, inner: Pointer) => Location[];
  /** Where the object is shown when no line is known. */
  home: [Location, ...Location[]];
}

interface FieldStart {
  pointer: Pointer;
  start: Position;
}

export function tracedManifest({ places, placesInText, home, ...rest }: Trace): Manifest {
  let index: Map<string, FieldStart[]> | undefined;
  const startsIn = (file: string): FieldStart[] => (index ??= indexOf(fieldsOf(rest.object), places)).get(file) ?? [];
  const nearest = (pointer: Pointer): [Location, ...Location[]] => {
    const [first, ...others] = places(pointer.length > 0 ? pointer : ['kind']);
    if (first) return [first, ...others];
    return pointer.length > 0 ? nearest(pointer.slice(0, -1)) : home;
  };
  return {
    ...rest,
    locate: (pointer) => {
      const existing = existingPart(rest.object, pointer);
      const isInText = existing.length < pointer.length && stringAt(rest.object, ...existing) !== undefined;
      const [first, ...others] = (isInText && placesInText?.(existing, pointer.slice(existing.length))) || [];
      return first ? [first, ...others] : nearest(existing);
    },
    fieldsIn: (file) => startsIn(file).map(({ pointer, start }) => ({ pointer, line: start.line })),
    fieldsAt: (file, position) => fieldsUnder(position, startsIn(file)),
  };
}

function indexOf(fields: Pointer[], places: Trace['places']): Map<string, FieldStart[]> {
  const index = new Map<string, FieldStart[]>();
  for (const pointer of fields) {
    for (const { file, range } of places(pointer)) {
      const starts = index.get(file) ?? [];
      index.set(file, starts);
      starts.push({ pointer, start: range.start });
    }
  }
  return index;
}

function fieldsUnder({ line, character }: Position, starts: FieldStart[]): Pointer[] {
  const before = starts.filter(({ start }) => start.line === line && start.character <= character);
  const column = before.reduce((last, { start }) => Math.max(last, start.character), 0);
  const here = before.filter(({ start }) => start.character === column).map(({ pointer }) => pointer);
  // An action that prints a whole tree stands for the top of that tree.
  return here.filter((pointer) => !here.some((other) => other.length < pointer.length && startsWith(pointer, other)));
}
