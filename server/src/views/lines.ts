import { at } from '../engine/json';
import type { KubeObject } from '../engine/object';
import { formatPath, type Path } from '../engine/path';
import { masked } from '../engine/secret';
import { printYaml } from '../manifest/print';
import { isTracked, type OwnerMap } from './owners';
import type { OwnedLine } from './report';

export interface PlacedLine extends OwnedLine {
  segments: Path;
}

/** A part of an object as YAML, with a Secret's values masked and the owners of each line. */
export function ownedLines(shown: KubeObject, owners: OwnerMap): PlacedLine[] {
  const visible = masked(shown);
  return printYaml(visible).map(({ text, pointer }) => {
    const segments = owners.pathOf(visible, pointer);
    const opens = segments.length === pointer.length && owners.isContainer(segments, at(visible, ...pointer));
    const tracked = isTracked(segments) && !opens;
    return { text, path: formatPath(segments), segments, owners: tracked ? owners.ownersAt(segments) : undefined };
  });
}
