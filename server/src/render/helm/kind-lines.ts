import { grouped } from '../../engine/maps';
import { annotation, identityOf, type KubeObject } from '../../engine/object';
import { remembering } from '../../engine/remembering';
import { lineAt } from '../problem';
import type { Layout } from './layout';
import { readSection, type Section } from './run';
import { piecesOf } from './template';

/** A line of a template that spells out a kind. */
interface KindLine {
  kind: string;
  line: number;
  /** It is in a loop or in a named template. */
  canRepeat: boolean;
}

const KIND = /^kind: *["']?(\w+)["']?\s*$/gm;

const linesIn = remembering((template): KindLine[] => {
  const pieces = piecesOf(template).filter(({ kind }) => kind === 'text');
  let next = 0;
  return [...template.matchAll(KIND)].map(({ 1: kind = '', index }) => {
    while ((pieces[next]?.end ?? Infinity) <= index) next++;
    const canRepeat = pieces[next]?.blocks.some(({ code }) => !/^(if|with)\b/.test(code)) ?? true;
    return { kind, line: lineAt(template, index), canRepeat };
  });
});

export function isHook(object: KubeObject): boolean {
  return annotation(object, 'helm.sh/hook') !== undefined;
}

/** For each object of a chart's output, the line of its template that has its kind, where one render shows that. */
export function kindLinesOf(sections: readonly Section[], { templates }: Layout): Map<KubeObject, number> {
  const found = new Map<KubeObject, number>();
  for (const [source, own] of grouped(sections, (section) => section.source)) {
    const linesByKind = grouped(linesIn(templates.get(source)?.text ?? ''), ({ kind }) => kind);
    const printed = own.flatMap((section) => readSection(section).manifests.map(({ object }) => object));
    for (const [kind, objects] of grouped(printed, (object) => identityOf(object).kind)) {
      const lines = linesByKind.get(kind) ?? [];
      // Helm keeps the order of one kind within a file, but prints the hooks last.
      const isOneEach =
        lines.length === objects.length && !lines.some(({ canRepeat }) => canRepeat) && !objects.some(isHook);
      for (const [i, object] of objects.entries()) {
        const line = lines.length === 1 ? lines[0] : isOneEach ? lines[i] : undefined;
        if (line) found.set(object, line.line);
      }
    }
  }
  return found;
}
