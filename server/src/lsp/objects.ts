import type { ObjectReport } from '../analysis';
import { rangeIn } from './diagnostics';
import type { View } from './open-document';
import type { ObjectId, ObjectParams } from './protocol';
import { oneLine } from './text';

export interface Identified {
  id: ObjectId;
  object: ObjectReport;
}

/** `Deployment shop/web`. */
export function titleOf({ kind, namespace, name }: ObjectReport): string {
  return oneLine(`${kind} ${namespace ? `${namespace}/` : ''}${name}`);
}

export function identified(objects: ObjectReport[]): Identified[] {
  const seen = new Map<string, number>();
  return objects.map((object) => {
    const id = `${object.kind}/${object.namespace ?? ''}/${object.name}`;
    const count = (seen.get(id) ?? 0) + 1;
    seen.set(id, count);
    return { id: count === 1 ? id : `${id}#${count}`, object };
  });
}

/** The object with this id, else the one at this position, else the first. */
export function findObject(view: View, { id, position }: Omit<ObjectParams, 'uri'>): Identified | undefined {
  const all = identified(view.report.objects);
  if (id !== undefined) return all.find((candidate) => candidate.id === id);
  if (!position) return all[0];
  return all.find(({ object }) => object.fieldAt(view.file, position)) ?? nearest(all, view, position.line);
}

/** A `kind` line may be below the cursor, so an object in the cursor's YAML document beats one above it. */
function nearest(all: Identified[], { file, text }: View, line: number): Identified | undefined {
  const lineOf = ({ object }: Identified): number => rangeIn(object.locations, file).start.line;
  const above = all.findLast((candidate) => lineOf(candidate) <= line);
  const below = all.find((candidate) => lineOf(candidate) > line);
  if (!above || !below) return above ?? below;
  const between = text.getText({ start: { line: lineOf(above), character: 0 }, end: { line: line + 1, character: 0 } });
  return /^---/m.test(between) ? below : above;
}
