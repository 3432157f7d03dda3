import { at } from '../engine/json';
import type { KubeObject } from '../engine/object';
import { formatPath, type Path } from '../engine/path';
import { type Hidden, hiddenBy, masked } from '../engine/secret';
import type { Manifest } from '../manifest/manifest';
import { printYaml } from '../manifest/print';
import { isTracked, type OwnerMap } from './owners';
import type { OwnedLine } from './report';

export interface PlacedLine extends OwnedLine {
  segments: Path;
}

/** What a manifest took from a Secret, and so is masked in the live object too. */
export function hiddenIn(manifest: Manifest | undefined, owners: OwnerMap): Hidden | undefined {
  return manifest && hiddenBy(manifest.secrets, (pointer) => owners.pathOf(manifest.object, pointer));
}

/** A part of an object as YAML, with a Secret's values masked and the owners of each line. */
export function ownedLines(shown: KubeObject, owners: OwnerMap, manifest?: Manifest): PlacedLine[] {
  const visible = masked(shown, hiddenIn(manifest, owners));
  return printYaml(visible).map(({ text, pointer }) => {
    const segments = owners.pathOf(visible, pointer);
    const opens = segments.length === pointer.length && owners.isContainer(segments, at(visible, ...pointer));
    const tracked = isTracked(segments) && !opens;
    return { text, path: formatPath(segments), segments, owners: tracked ? owners.ownersAt(segments) : undefined };
  });
}
