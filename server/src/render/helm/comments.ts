import { posix } from 'node:path';
import type { Pointer } from '../../engine/json';
import type { Directive, Location, SourceChange } from '../../manifest/manifest';
import { fieldsOf, samePointer } from '../fields';
import type { Mapped } from './edit';
import type { Layout } from './layout';
import { toTemplate } from './template-edit';
import type { Values } from './values';

/** Comments in a template reach Helm's output, and are read there. */
export function templateDirectives({ manifest, templates }: Mapped, home: Location): Directive[] {
  return manifest.directives
    .filter(({ scope }) => scope !== 'file')
    .map((directive) => ({ ...directive, location: templates.place(directive.location.range.start.line) ?? home }));
}

/** In a values file, a comment at the end of a line governs the fields that it feeds, and any other the whole chart. */
export function valuesDirectives(mapped: Mapped, values: Values): Directive[] {
  const each = values.documents.flatMap((document) => document.directives);
  // A subchart that is used under two aliases has its comments once.
  const all = [...new Map(each.map((directive) => [JSON.stringify(directive.location), directive])).values()];
  const general = all.filter(({ scope }) => scope !== 'field').map((found) => ({ ...found, scope: 'file' as const }));
  if (general.length === all.length) return general;
  const fed = fieldsOf(mapped.manifest.object).flatMap((pointer) =>
    mapped.values
      .placesOf(pointer)
      .flatMap((place) =>
        place.document.directives
          .filter((directive) => directive.pointer && samePointer(directive.pointer, place.pointer))
          .map((directive) => ({ ...directive, pointer })),
      ),
  );
  return [...fed, ...general];
}

export function commentInChart(
  mapped: Mapped,
  pointer: Pointer,
  flags: string,
  layout: Layout,
): SourceChange | undefined {
  const { manifest, section, templates, values } = mapped;
  const place = values.placesOf(pointer).find(({ document }) => document.locate([]).length > 0);
  if (place) return place.document.comment(place.pointer, flags);
  const [printed] = manifest.comment(pointer, flags)?.edits ?? [];
  if (!printed || !mapped.isEditable || isIncluded(section.source, layout)) return undefined;
  const edit = toTemplate(printed, section.text, templates);
  const line = templates.templateLine(printed.range.start.line);
  if (!edit || !line || line.named) return undefined;
  if (edit.newText.includes('\n')) return { edits: [edit] };
  // After an action that trims, prints many lines or ends a block, the comment could land on another line.
  const isSafe = !/-\}\}\s*$|\b(n?indent|toYaml|end)\b/.test(line.text) && !/\{\{(?!.*\}\})/.test(line.text);
  const keepsActions = !line.text.slice(edit.range.start.character, edit.range.end.character).includes('{{');
  return isSafe && keepsActions ? { edits: [edit] } : undefined;
}

/** A comment in a file of which another takes a checksum would restart Pods. */
function isIncluded(source: string, { templates }: Layout): boolean {
  return [...templates.values()].some(({ text }) => text.includes(`/${posix.basename(source)}"`));
}
