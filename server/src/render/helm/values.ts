import { at, type Json, type Pointer } from '../../engine/json';
import { readYaml, type YamlDocument } from '../../manifest/yaml-document';
import { startsWith } from '../fields';
import type { Layout } from './layout';
import { type ChartJob, reusedValues } from './run';

export interface ValuesFile {
  file: string;
  documents: YamlDocument[];
  /** Where its keys lie in the top chart's values. */
  scope: Pointer;
}

/** A line of a values file. */
export interface ValuesPlace {
  document: YamlDocument;
  pointer: Pointer;
  value: Json;
}

/** All the values of a render, and which file has the last word on each. */
export class Values {
  /** The strongest first. */
  readonly files: ValuesFile[];
  private readonly reused: Json | undefined;
  private readonly setKeys: Pointer[];

  constructor({ request, sources }: ChartJob, layout: Layout) {
    const given = request.values.toReversed().map((file) => ({ file, scope: [] }));
    const all = [...given, ...layout.defaults];
    // A subchart that is used under two aliases has one file, and one reading of it.
    const readings = new Map(all.map(({ file }) => [file, readYaml(sources.text(file), file).documents]));
    this.files = all.map(({ file, scope }) => ({ file, scope, documents: readings.get(file) ?? [] }));
    this.reused = reusedValues(request);
    this.setKeys = assignmentsOf(request.set).map(({ key }) => key);
  }

  /** The line that gives a path its value. Undefined if `--set` or the release's stored values give it. */
  winner(path: Pointer): ValuesPlace | undefined {
    // A list is replaced whole.
    const firstIndex = path.findIndex((step) => typeof step === 'number');
    const merged = firstIndex < 0 ? path : path.slice(0, firstIndex);
    if (this.setKeys.some((key) => startsWith(merged, key) || startsWith(key, merged))) return undefined;
    if (at(this.reused, ...merged) !== undefined) return undefined;
    for (const { documents, scope } of this.files.filter(({ scope }) => startsWith(merged, scope))) {
      const document = documents.findLast(({ value }) => at(value, ...merged.slice(scope.length)) !== undefined);
      if (!document) continue;
      const pointer = path.slice(scope.length);
      const value = at(document.value, ...pointer);
      return value === undefined ? undefined : { document, pointer, value };
    }
    return undefined;
  }
}

/** What `--set` flags say, with each key cut at its first list index. */
export function assignmentsOf(flags: string[]): { key: Pointer; value: string }[] {
  const unescape = (text: string): string => text.replace(/\\(.)/g, '$1');
  return flags
    .flatMap((flag) => flag.split(/(?<!\\),/))
    .map((assignment) => {
      const equals = assignment.indexOf('=');
      const key = assignment.slice(0, Math.max(0, equals)).replace(/\[.*/, '');
      const value = assignment.slice(equals + 1).replace(/^\{|\}$/g, '');
      return { key: key.split(/(?<!\\)\./).map(unescape), value: unescape(value) };
    });
}
