import { join } from 'node:path';
import { at, equal, type Pointer } from '../../engine/json';
import type { Directive, Location, Manifest } from '../../manifest/manifest';
import { readManifests } from '../../manifest/reader';
import type { RenderEnvironment, Rendering } from '../environment';
import { fieldsOf, isSecretValue, samePointer } from '../fields';
import { failedRendering } from '../problem';
import type { Output } from '../proof';
import type { Renderer } from '../renderer';
import { Sources } from '../sources';
import { tracedManifest } from '../traced-manifest';
import { build, type BuildJob } from './build';
import { type Built, editKustomization } from './edit';
import { buildFailure } from './failure';
import { Inputs, type Place, valueOf } from './inputs';
import { loadKustomization } from './load';
import { Provenance } from './provenance';
import { TaggedBuild } from './tagged-build';

export const KUSTOMIZE: Renderer<string> = {
  keyOf: (dir) => `kustomize ${dir}`,
  folderOf: (dir) => dir,
  render: renderKustomization,
};

/** The objects of `kustomize build`, with positions in the bases, patches and kustomizations that set them. */
export async function renderKustomization(dir: string, environment: RenderEnvironment): Promise<Rendering> {
  const sources = new Sources(environment);
  const job = { dir, sources, environment };
  try {
    const top = await loadKustomization(dir, sources, environment);
    const inputs = new Inputs(top, sources);
    const { ok, stdout, stderr } = await build(job);
    if (!ok) throw buildFailure(stderr, top, inputs, sources);
    const { manifests, problems } = readManifests(stdout, top.document.file);
    const output = outputOf(job, manifests);
    const evidence = { top, inputs, tagged: await TaggedBuild.of(job, inputs, output.objects) };
    return {
      manifests: manifests.map(({ object, fragment }) =>
        manifestOf({ object, provenance: new Provenance(object, evidence), output, job }, fragment),
      ),
      problems: problems.map(({ message }) => ({ message, location: top.document.locate([])[0] })),
      sources: sources.files,
    };
  } catch (error) {
    const file = sources.files[0] ?? join(dir, 'kustomization.yaml');
    return failedRendering(error, file, [...new Set([file, ...sources.files])], environment);
  }
}

function outputOf(job: BuildJob, manifests: Manifest[]): Output {
  return {
    objects: manifests.map(({ object }) => object),
    sources: job.sources,
    renderWith: async (changes) => {
      const { ok, stdout } = await build(job, changes);
      return ok ? readManifests(stdout, '').manifests.map(({ object }) => object) : undefined;
    },
  };
}

function manifestOf(built: Built, fragment: string | undefined): Manifest {
  const { object, provenance } = built;
  const { origin } = provenance.lineage;
  const locate = ({ document, pointer }: Place): Location => document.locate(pointer)[0];
  const setterOf = (pointer: Pointer): Place | undefined => provenance.placesOf(pointer)[0];
  return tracedManifest({
    object,
    fragment,
    directives: directivesOf(built),
    home: [locate(provenance.home)],
    places: (pointer) => provenance.placesOf(pointer).map(locate),
    plainText: (pointer) => {
      const place = isSecretValue(object, pointer) ? undefined : setterOf(pointer);
      return place && equal(valueOf(place), at(object, ...pointer))
        ? place.document.plainText(place.pointer)
        : undefined;
    },
    edit: (edits) => editKustomization(built, edits),
    comment: (pointer, flags) => {
      const place = pointer.length > 0 ? setterOf(pointer) : origin && { ...origin, pointer: [] };
      return place?.document.comment(place.pointer, flags);
    },
  });
}

/** A kustomization's comments govern all that it builds, and an overlay's come before its base's. */
function directivesOf({ object, provenance }: Built): Directive[] {
  const { chain, patches, origin, fileDirectives } = provenance.lineage;
  const documents = new Set([...chain, ...patches, ...(origin ? [origin] : [])].map(({ document }) => document));
  const own = [...documents].flatMap((document) => document.directives);
  const isGeneral = ({ scope, location }: Directive): boolean =>
    scope === 'document' || (scope === 'file' && location.file !== origin?.document.file);
  const general = [...own.filter(isGeneral), ...fileDirectives];
  if (own.every(({ scope }) => scope !== 'field')) return general;
  const onFields = fieldsOf(object).flatMap((pointer) =>
    provenance
      .placesOf(pointer)
      .flatMap((place) =>
        place.document.directives
          .filter((directive) => directive.pointer && samePointer(directive.pointer, place.pointer))
          .map((directive) => ({ ...directive, pointer })),
      ),
  );
  return [...onFields, ...general];
}
