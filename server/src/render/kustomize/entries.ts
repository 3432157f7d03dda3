import { at, equal, type Json, type Pointer, stringAt } from '../../engine/json';
import { identityOf, type KubeObject } from '../../engine/object';
import { samePointer } from '../fields';
import { placesOf } from './kustomization';

/** The entry of a kustomization itself that gives a field its value: `replicas`, `images`, `namespace` and the like. */
export function entryFor(kustomization: Json, object: KubeObject, pointer: Pointer): Pointer | undefined {
  const value = at(object, ...pointer);
  const key = pointer.at(-1);
  const { name } = identityOf(object);
  const find = (pattern: string, fits: (entry: Json | undefined) => boolean): Pointer | undefined =>
    placesOf(kustomization, pattern).findLast((place) => fits(at(kustomization, ...place)));

  if (samePointer(pointer, ['spec', 'replicas'])) {
    const counts = placesOf(kustomization, 'replicas.*.count').filter((place) =>
      equal(at(kustomization, ...place), value),
    );
    return bestNamed(counts, name, (place) => stringAt(kustomization, ...place.slice(0, -1), 'name'));
  }
  if (typeof value !== 'string') return undefined;
  if (samePointer(pointer, ['metadata', 'name'])) {
    const prefix = find('namePrefix', (text) => typeof text === 'string' && value.startsWith(text));
    return prefix ?? find('nameSuffix', (text) => typeof text === 'string' && value.includes(text));
  }
  const maps = mapPatterns(pointer).flatMap((pattern) => placesOf(kustomization, pattern));
  const pair = maps
    .filter((map) => map[0] !== 'labels' || reaches(at(kustomization, ...map.slice(0, 2)), pointer))
    .findLast((map) => stringAt(kustomization, ...map, String(key)) === value);
  if (pair) return [...pair, String(key)];
  if (key === 'image') return imageEntry(kustomization, value);
  return key === 'namespace' ? find('namespace', (text) => text === value) : undefined;
}

/** The generator that makes a ConfigMap or Secret. */
export function generatorsFor(kustomization: Json, { kind }: KubeObject): { pointer: Pointer; name?: string }[] {
  const pattern = kind === 'ConfigMap' ? 'configMapGenerator.*' : kind === 'Secret' ? 'secretGenerator.*' : undefined;
  const places = pattern ? placesOf(kustomization, pattern) : [];
  return places.map((pointer) => ({ pointer, name: stringAt(kustomization, ...pointer, 'name') }));
}

/** The literal or file of a generator that gives a key. */
export function generatedKey(generator: Json | undefined, key: string): Pointer | undefined {
  const root = generator ?? null;
  const gives = (entry = ''): boolean => (entry.includes('=') ? entry.split('=')[0] : entry.split('/').at(-1)) === key;
  const named = [...placesOf(root, 'literals.*'), ...placesOf(root, 'files.*')];
  return named.find((place) => gives(stringAt(root, ...place)));
}

/** Prefixes, suffixes and hashes are added to a name, so the longest name that it holds is the best guess. */
export function bestNamed<T>(
  candidates: T[],
  name: string,
  nameOf: (candidate: T) => string | undefined,
): T | undefined {
  const length = (candidate: T): number => nameOf(candidate)?.length ?? 0;
  const fitting = candidates.filter((candidate) => length(candidate) > 0 && name.includes(nameOf(candidate) ?? ''));
  return fitting.sort((a, b) => length(b) - length(a))[0];
}

function mapPatterns(pointer: Pointer): string[] {
  const parent = String(pointer.at(-2));
  if (parent === 'annotations') return ['commonAnnotations'];
  return ['labels', 'matchLabels', 'selector'].includes(parent) ? ['labels.*.pairs', 'commonLabels'] : [];
}

function reaches(labels: Json | undefined, pointer: Pointer): boolean {
  if (pointer[0] === 'metadata' || at(labels, 'includeSelectors') === true || at(labels, 'fields')) return true;
  return at(labels, 'includeTemplates') === true && pointer.at(-2) === 'labels';
}

function imageEntry(kustomization: Json, image: string): Pointer | undefined {
  const { repository, tag, digest } = partsOf(image);
  const parts = Object.entries({ digest, newTag: tag, newName: repository });
  for (const place of placesOf(kustomization, 'images.*').reverse()) {
    const text = (key: string): string | undefined => stringAt(kustomization, ...place, key);
    const given = parts.filter(([key]) => text(key) !== undefined);
    if (!given[0] || (text('newName') ?? text('name')) !== repository) continue;
    if (given.every(([key, part]) => text(key) === part)) return [...place, given[0][0]];
  }
  return undefined;
}

export function partsOf(image: string): { repository: string; tag?: string; digest?: string } {
  const [, repository = '', tag, digest] = /^(.*?)(?::([^:/@]+))?(?:@(.*))?$/s.exec(image) ?? [];
  return { repository, tag, digest };
}
