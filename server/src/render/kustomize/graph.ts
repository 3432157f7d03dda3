import type { Location } from '../../manifest/manifest';
import type { YamlDocument } from '../../manifest/yaml-document';
import type { Reference } from './kustomization';

export interface Kustomization {
  dir: string;
  document: YamlDocument;
  /** What it reads, in the order of applying. */
  parts: Part[];
}

export interface Part {
  reference: Reference;
  /** The kustomization or plugin configuration that names it. */
  owner: YamlDocument;
  file?: string;
  kustomization?: Kustomization;
}

export function placeOf({ owner, reference }: Part): Location {
  return owner.locate(reference.pointer)[0];
}

/** A kustomization and all that it includes, each once and before its own parts. */
export function everyKustomization(top: Kustomization): Kustomization[] {
  const all = new Set([top]);
  for (const { parts } of all) for (const { kustomization } of parts) if (kustomization) all.add(kustomization);
  return [...all];
}
