import { dirname } from 'node:path';
import { stringify } from 'yaml';
import { at, equal, stringifyJson } from '../../engine/json';
import { identityKey, identityOf, type KubeObject } from '../../engine/object';
import { InputError } from '../../manifest/input-error';
import type { Location, Manifest } from '../../manifest/manifest';
import { readManifests } from '../../manifest/reader';
import { shortHash } from '../cache';
import type { RenderEnvironment, Rendering } from '../environment';
import { scalarsOf, secretsAfterPatch, uncertainAfterPatch } from '../fields';
import { runHelm } from '../helm/run';
import { failedRendering } from '../problem';
import type { Renderer } from '../renderer';
import { inCopy } from '../sources';
import { tracedManifest } from '../traced-manifest';
import { HelmfileFiles } from './files';
import { smallChartIn, variablesFor } from './render';

export interface PostRenderRequest {
  /** The post-renderer runs in the folder of this file. */
  helmfile: string;
  /** For Helm 3 a program, and for Helm 4 a plugin. */
  program: string;
  args: readonly string[];
  objects: readonly KubeObject[];
}

export interface PostRendered extends Rendering {
  /** The texts that neither its input nor a file has. They may be credentials. */
  foreign: string[];
}

/** It runs a program of the checkout, so it needs the same leave as helmfile. */
export const POST_RENDERER: Renderer<PostRenderRequest, PostRendered> = {
  keyOf: (request) => `post-renderer ${shortHash(stringifyJson(request))}`,
  folderOf: ({ helmfile }) => dirname(helmfile),
  render: postRender,
};

/** What the program prints may hold Secrets, so none of it is quoted. */
const FAILS = 'The post-renderer of this release fails, or prints no objects. Run `helmfile template` to see why.';

/** Helm itself runs it, on a chart that only prints its values. So the objects reach no disk. */
async function postRender(request: PostRenderRequest, environment: RenderEnvironment): Promise<PostRendered> {
  const { helmfile, program, args, objects } = request;
  let sources = [helmfile];
  try {
    const files = await HelmfileFiles.around(helmfile, environment);
    sources = files.sources.files;
    const texts = objects.map((object) =>
      stringify(object, { lineWidth: 0, version: '1.1', aliasDuplicateObjects: false }),
    );
    const { ok, stdout } = await runHelm(async (folder) => {
      await files.copyTo(folder);
      const chart = await smallChartIn(folder, '{{ range .Values.texts }}---\n{{ . }}{{ end }}');
      const flags = [`--post-renderer=${program}`, ...args.map((arg) => `--post-renderer-args=${arg}`)];
      return {
        words: ['template', '--values=-', ...flags, 'none', chart],
        stdin: stringifyJson({ texts }),
        cwd: inCopy(folder, dirname(helmfile)),
        env: variablesFor(environment.env),
      };
    }, environment);
    const { manifests, problems } = readManifests(stdout, helmfile);
    if (!ok || problems.length > 0) throw new InputError(FAILS);
    const given = new Set(objects.flatMap(textsIn));
    const printed = manifests.flatMap(({ object }) => textsIn({ ...object, metadata: withoutNames(object) }));
    const foreign = [...new Set(printed)].filter((text) => !given.has(text) && files.hasNewWord(text));
    return { manifests, problems: [], sources, foreign };
  } catch (error) {
    return { ...failedRendering(error, helmfile, sources, environment), foreign: [] };
  }
}

/** A long number can be a secret too, such as a PIN. */
function textsIn(object: KubeObject): string[] {
  return scalarsOf(object).flatMap(({ value }) =>
    typeof value === 'string' || /^\d{4}/.test(String(value)) ? String(value) : [],
  );
}

function withoutNames({ metadata }: KubeObject): KubeObject {
  return { labels: at(metadata, 'labels') ?? null, annotations: at(metadata, 'annotations') ?? null };
}

/** A field that the post-renderer has left alone keeps its lines. No edit is offered, since none could be tried. */
export function withLinesOf(
  inputs: readonly Manifest[],
  { manifests, foreign }: PostRendered,
  home: Location,
): Manifest[] {
  const keyOf = ({ object }: Manifest): string => identityKey(identityOf(object));
  const byKey = new Map(inputs.map((input) => [keyOf(input), input]));
  const outputKeys = new Set(manifests.map(keyOf));
  const renamed = inputs.filter((input) => !outputKeys.has(keyOf(input)));
  const hidden = [...foreign, ...inputs.flatMap(({ secrets }) => secrets?.values ?? [])];
  return manifests.map((output) => {
    const { object } = output;
    const sameKind = renamed.filter((input) => input.object.kind === object.kind);
    const exact = byKey.get(keyOf(output));
    const input = exact ?? (sameKind.length === 1 ? sameKind[0] : undefined);
    const possible = exact ? [exact] : sameKind;
    const holders = scalarsOf(object).filter(({ value }) => hidden.includes(String(value)));
    const fields = [
      ...holders.map(({ pointer }) => pointer),
      ...possible.flatMap((each) => secretsAfterPatch(each, object)?.fields ?? []),
    ];
    return tracedManifest({
      object,
      home: input?.locate([]) ?? [home],
      directives: input?.directives ?? [],
      findLines: input?.findLines,
      uncertain: possible.some(({ uncertain }) => uncertain)
        ? possible.flatMap((each) => uncertainAfterPatch(each, object) ?? [])
        : undefined,
      secrets: hidden.length + fields.length > 0 ? { fields, values: hidden } : undefined,
      places: (pointer) => {
        const [before, after] = [at(input?.object, ...pointer), at(object, ...pointer)];
        const isKept = typeof after === 'object' ? before !== undefined : equal(before, after);
        return input && isKept ? input.locate(pointer) : [home];
      },
      plainText: () => undefined,
      edit: () => Promise.resolve(undefined),
      comment: () => undefined,
    });
  });
}
