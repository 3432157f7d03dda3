import { at, isObject, type Json, type JsonObject, listAt, stringAt, stringifyJson } from '../../engine/json';
import { merged } from '../helm/assignments';
import { pluginReferencesOf } from '../kustomize/kustomization';
import { isBuiltIn } from '../kustomize/plugins';
import type { Setting } from '../kustomize/settings';
import type { HelmfileFiles } from './files';
import { templateDocuments, type Written } from './lines';
import { pathOf, type PrintedRelease } from './values';

/** In the order in which helmfile hands them to Kustomize. */
export const PATCH_LISTS = ['jsonPatches', 'strategicMergePatches', 'transformers'];

/** A release's patches and transformers, as edits of a kustomization. `unfollowed` names what keeps them from being known. */
export function patchesOf(
  { spec, dir, written }: PrintedRelease,
  files: HelmfileFiles,
): { patches: Setting[]; unfollowed?: string } {
  const found: { list: string; patch: Json; place?: Written }[] = [];
  for (const list of PATCH_LISTS) {
    for (const [i, entry] of listAt(spec, list).entries()) {
      const place = written && { ...written, pointer: [...written.pointer, list, i] };
      if (isObject(entry)) found.push({ list, patch: entry, place });
      if (typeof entry !== 'string') continue;
      const file = pathOf(entry, spec, dir);
      const text = files.sources.text(file);
      // helmfile fills in only the files with this ending. In any other, braces are text.
      const isTemplate = file.endsWith('.gotmpl') && text.includes('{{');
      const documents = isTemplate ? [] : templateDocuments(text, file, false);
      if (documents.length === 0) return { patches: [], unfollowed: `the file ${entry}` };
      found.push(...documents.map((manifest) => ({ list, patch: manifest.object, place: { manifest, pointer: [] } })));
    }
  }
  const transformers = found.filter(({ list }) => list === 'transformers').map(({ patch }) => patch);
  if (transformers.some((each) => !isBuiltIn(each) || pluginReferencesOf(each).some(({ inline }) => !inline))) {
    return { patches: [], unfollowed: 'a transformer that is a plugin or reads a file' };
  }
  const patches = found.map(({ list, patch, place }): Setting => ({
    ...entryFor(list, patch),
    how: 'append',
    manifest: place?.manifest,
    pointer: place?.pointer ?? [],
  }));
  return { patches };
}

function entryFor(list: string, patch: Json): Pick<Setting, 'key' | 'value'> {
  if (list === 'transformers') return { key: [list], value: `${stringifyJson(patch)}\n` };
  if (list === 'strategicMergePatches') return { key: ['patches'], value: { patch: stringifyJson(patch) } };
  const operations = stringifyJson(at(patch, 'patch') ?? []);
  return { key: ['patches'], value: { target: at(patch, 'target') ?? {}, patch: operations } };
}

/** If a release's chart is a kustomization, these few keys of its values go into a kustomization around it. */
export function kustomizeSettings(embedded: JsonObject, namespace: string | undefined): Setting[] {
  const values = listAt(embedded, 'values').reduce<Json>((all, each) => merged(all, each), {});
  const texts = {
    namespace: namespace || stringAt(values, 'namespace'),
    namePrefix: stringAt(values, 'namePrefix'),
    nameSuffix: stringAt(values, 'nameSuffix'),
  };
  return [
    ...Object.entries(texts).flatMap(([key, value]): Setting[] =>
      value ? [{ key: [key], value, how: 'set', pointer: [] }] : [],
    ),
    ...listAt(values, 'images').map((value): Setting => ({ key: ['images'], value, how: 'append', pointer: [] })),
  ];
}
