import { at, equal, type Pointer } from '../../engine/json';
import { bothSecrets, type Directive, type Manifest } from '../../manifest/manifest';
import { withUnknownValues } from '../encrypted';
import { fieldsOf, isSecretValue, secretsAfterPatch, uncertainAfterPatch } from '../fields';
import { tracedManifest } from '../traced-manifest';
import type { SourceMap } from './source-map';
import { type Built, editKustomization } from './edit';
import { type DocumentField, valueOf } from './inputs';

/** The built objects, with the lines that set their fields. */
export function manifestsOf(built: readonly Built[], sourceMap: SourceMap): Manifest[] {
  const manifests = built.map((each) => manifestOf(each, sourceMap));
  return sourceMap.hasPluginOutput ? withUnknownValues(manifests) : manifests;
}

function manifestOf(built: Built, sourceMap: SourceMap): Manifest {
  const { object, provenance } = built;
  const { origin } = provenance.lineage;
  const given = origin && sourceMap.manifestOf(origin.document);
  const setterOf = (pointer: Pointer): DocumentField | undefined => provenance.placesOf(pointer)[0];
  return tracedManifest({
    object,
    fragment: built.fragment ?? given?.fragment,
    uncertain: given && uncertainAfterPatch(given, object),
    findLines: given?.findLines,
    secrets: bothSecrets(given && secretsAfterPatch(given, object), built.secrets),
    directives: directivesOf(built, sourceMap),
    home: [sourceMap.of(provenance.home)?.locations[0] ?? sourceMap.fallback(provenance.home.document)],
    places: (pointer) => provenance.placesOf(pointer).flatMap((field) => sourceMap.of(field)?.locations ?? []),
    placesInText: (pointer, inner) => {
      const field = isSecretValue(object, pointer) ? undefined : setterOf(pointer);
      const isWhole = field && equal(valueOf(field), at(object, ...pointer));
      return (isWhole && sourceMap.of({ ...field, pointer: [...field.pointer, ...inner] })?.locations) || [];
    },
    plainText: (pointer) => {
      const field = isSecretValue(object, pointer) ? undefined : setterOf(pointer);
      return field && equal(valueOf(field), at(object, ...pointer)) ? sourceMap.of(field)?.plainText() : undefined;
    },
    edit: (edits) => editKustomization(built, edits, sourceMap),
    comment: (pointer, flags) => {
      const field = pointer.length > 0 ? setterOf(pointer) : origin && { ...origin, pointer: [] };
      return field && sourceMap.of(field)?.comment(flags);
    },
  });
}

/** A kustomization's comments govern all that it builds, and an overlay's come before its base's. */
function directivesOf({ object, provenance }: Built, sourceMap: SourceMap): Directive[] {
  const { chain, patches, origin, fileDirectives } = provenance.lineage;
  const documents = new Set([...chain, ...patches, ...(origin ? [origin] : [])].map(({ document }) => document));
  const own = [...documents].flatMap((document) => sourceMap.directivesOf(document));
  const isGeneral = ({ scope, location }: Directive): boolean =>
    scope === 'document' || (scope === 'file' && location.file !== sourceMap.realPath(origin?.document.file ?? ''));
  const general = [...own.filter(isGeneral), ...fileDirectives.map((directive) => sourceMap.moved(directive))];
  if (own.every(({ scope }) => scope !== 'field')) return general;
  const onFields = fieldsOf(object).flatMap((pointer) =>
    provenance
      .placesOf(pointer)
      .flatMap((field) => sourceMap.of(field)?.directives() ?? [])
      .map((directive) => ({ ...directive, pointer })),
  );
  return [...onFields, ...general];
}
