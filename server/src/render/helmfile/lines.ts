import { at, equal, isObject, type Json, listAt, type Pointer, stringAt } from '../../engine/json';
import { FileManifest } from '../../manifest/file-manifest';
import type { Manifest } from '../../manifest/manifest';
import { readYaml } from '../../manifest/yaml-document';
import { piecesOf } from '../helm/template';

/** A part of a file that helmfile reads. */
export interface Written {
  manifest: Manifest;
  pointer: Pointer;
}

/**
 * The documents of a file that may be a Go template, for their lines. Each action is blanked out, so nothing moves.
 * A line that holds an action cannot be edited, and neither can a value that several branches give.
 */
export function templateDocuments(text: string, file: string, isTemplate = text.includes('{{')): Manifest[] {
  const lines = text.split('\n');
  const { documents } = readYaml(isTemplate ? withoutActions(text) : text, file);
  return documents.flatMap((document): Manifest[] => {
    const { value } = document;
    if (!isObject(value)) return [];
    const plain = new FileManifest(document, { object: value, prefix: [] }, []);
    if (!isTemplate) return [plain];
    const edit: Manifest['edit'] = async (edits) => {
      const change = await plain.edit(edits);
      const touched = change?.edits.flatMap(({ range }) => lines.slice(range.start.line, range.end.line + 1)) ?? [];
      return /\{\{-?\s*else\b/.test(text) || touched.some((line) => line.includes('{{')) ? undefined : change;
    };
    return [Object.assign(Object.create(plain) as Manifest, { edit })];
  });
}

function withoutActions(template: string): string {
  const parts = piecesOf(template).map(({ kind, start, end }) => {
    const text = template.slice(start, end);
    if (kind === 'text') return text;
    const before = template.slice(template.lastIndexOf('\n', start) + 1, start);
    const isValue = kind === 'print' && before.trim() !== '' && !/\b(toYaml|nindent)\b|\n/.test(text);
    return text.replace(/[^\r\n]/g, isValue ? 'x' : ' ');
  });
  return parts.join('');
}

/** Where a release is written, or else the list of releases. */
export function releaseIn(documents: readonly Manifest[], name: string, namespace?: string): Written | undefined {
  const all = documents.flatMap((manifest) =>
    listAt(manifest.object, 'releases').map((release, i) => ({ release, manifest, pointer: ['releases', i] })),
  );
  const named = all.filter(({ release }) => stringAt(release, 'name') === name);
  const found = named.find(({ release }) => stringAt(release, 'namespace') === namespace) ?? named[0];
  const list = documents.find(({ object }) => object.releases !== undefined);
  return found ?? (list && { manifest: list, pointer: ['releases'] });
}

/** The item of a release's list that has the same keys as the one that helmfile has made of it. */
export function itemLike(release: Written | undefined, list: string, item: Json): Written | undefined {
  if (!release || !isObject(item)) return undefined;
  const items = listAt(release.manifest.object, ...release.pointer, list);
  const keysOf = (value: Json): Json => (isObject(value) ? Object.keys(value).sort() : null);
  const same = items.findIndex((each) => equal(each, item));
  const index =
    same >= 0
      ? same
      : items.findIndex((each) =>
          list === 'values' ? equal(keysOf(each), keysOf(item)) : at(each, 'name') === item.name,
        );
  return index < 0 ? undefined : { manifest: release.manifest, pointer: [...release.pointer, list, index] };
}
