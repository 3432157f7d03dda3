import { join } from 'node:path';
import { ifPresent } from '../../engine/fact';
import { at, isEmpty, listAt, stringAt } from '../../engine/json';
import { identityOf, type KubeObject } from '../../engine/object';
import { DEFINITIONS, type World } from '../../world/world';
import { Undecided } from '../../findings/not-checked';
import { InputError } from '../../manifest/input-error';
import type { Location, Manifest } from '../../manifest/manifest';
import { scalarsOf } from '../../render/fields';
import { renderCustomized } from '../../render/kustomize/customized';
import { itemsAsSettings } from '../../render/kustomize/settings';
import { tracedManifest } from '../../render/traced-manifest';
import type { Scene } from '../../units/scene';
import type { Definition } from '../../units/unit';
import { actionOf, type ControllerTraits } from './helm-release-applier';

/** Each of `postRenderers` in turn. Rejects with an InputError if one fails. */
export async function postRendered(
  manifests: readonly Manifest[],
  definition: Definition,
  root: string,
  scene: Scene,
): Promise<Manifest[]> {
  let resources = [...manifests];
  for (const [i, renderer] of listAt(definition.object, 'spec', 'postRenderers').entries()) {
    const pointer = ['spec', 'postRenderers', i, 'kustomize'];
    const old = ['patchesStrategicMerge', 'patchesJson6902'].find((key) => !isEmpty(at(renderer, 'kustomize', key)));
    if (old) throw new Undecided('beyond-model', `A post-renderer has ${old}, which Flux has retired. Use patches.`);
    const settings = ['patches', 'images'].flatMap((key) =>
      itemsAsSettings(definition, [...pointer, key], key, 'append'),
    );
    if (settings.length === 0 || resources.length === 0) continue;
    const home = definition.manifest?.locate(pointer)[0];
    const build = await renderCustomized(
      { dir: join(root, '(post-renderer)'), root, settings, resources, home },
      scene,
    );
    const [problem] = build.problems;
    if (problem) throw new InputError(problem.message, problem.location);
    // What looks like a placeholder is applied as it stands.
    resources = build.manifests.map((manifest) => ({ ...manifest, fragment: undefined }));
  }
  return resources;
}

/** What an install or an upgrade does about crds/. */
export function definitionsPolicy(release: KubeObject, installed: boolean): string {
  const settings = actionOf(release, installed);
  return stringAt(settings, 'crds') || (at(settings, 'skipCRDs') === true ? 'Skip' : 'Create');
}

/** The objects of crds/ that helm-controller sends. */
export async function sentDefinitions(
  release: KubeObject,
  read: () => Promise<Manifest[]>,
  action: { installed: boolean; serverSide: boolean; traits: ControllerTraits },
  world: World,
): Promise<Manifest[]> {
  const policy = definitionsPolicy(release, action.installed);
  if (policy === 'Skip') return [];
  const all = (await read()).filter(({ object }) => object.kind === DEFINITIONS.kind);
  // In 1.5 a server-side "create" is an apply, which does not stop at a CRD that is there.
  if (policy === 'CreateReplace' || (action.serverSide && !action.traits.postRendersHooks)) return all;
  const live = await Promise.all(all.map(({ object }) => world.get(DEFINITIONS, undefined, identityOf(object).name)));
  return all.filter((_, i) => !ifPresent(live[i]));
}

/** An object as Helm's record has it. It has no lines but the HelmRelease's. */
export function recordedManifest(object: KubeObject, home: Location): Manifest {
  return tracedManifest({
    object,
    isRecorded: true,
    home: [home],
    directives: [],
    places: () => [],
    plainText: () => undefined,
    edit: () => Promise.resolve(undefined),
    comment: () => undefined,
  });
}

/** Hides these texts, also in base64, for an object whose rendering did not know that they come from a Secret. */
export function hiding(manifest: Manifest, texts: readonly string[]): Manifest {
  if (texts.length === 0) return manifest;
  const values = texts.flatMap((text) => [text, Buffer.from(text).toString('base64')]);
  const fields = scalarsOf(manifest.object)
    .filter(({ value }) => values.includes(String(value)))
    .map(({ pointer }) => pointer);
  const { secrets = { fields: [], values: [] } } = manifest;
  return { ...manifest, secrets: { fields: [...secrets.fields, ...fields], values: [...secrets.values, ...values] } };
}
