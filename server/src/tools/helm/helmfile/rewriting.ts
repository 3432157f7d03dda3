import { dirname, join } from 'node:path';
import { withValue } from '../../../engine/json';
import { annotation, identityOf } from '../../../engine/object';
import { Undecided } from '../../../findings/not-checked';
import type { Manifest } from '../../../manifest/manifest';
import type { Options } from '../../../options/options';
import { withUnknownValues } from '../../../render/encrypted';
import type { Rendering } from '../../../render/environment';
import type { ChartRendering } from '../../../render/helm/render';
import { POST_RENDERER, withLinesOf } from '../../../render/helmfile/post-renderer';
import type { HelmfileRelease } from '../../../render/helmfile/releases';
import { renderCustomized } from '../../../render/kustomize/customized';
import { kustomizationsIn } from '../../../render/kustomize/load';
import type { Setting } from '../../../render/kustomize/settings';
import { boundaryOf } from '../../../tree/boundary';
import { filesUnder } from '../../../tree/tree';
import type { Scene } from '../../../units/scene';
import { buildWhole } from '../../kustomize';
import { HOOK } from '../hooks';
import { holdsManifests, notFollowed } from './charts';

/** Whether helmfile hands Helm a chart of finished objects in place of the release's own. */
export function isRewritten({ patches, forceNamespace }: HelmfileRelease): boolean {
  return patches.length > 0 || forceNamespace !== undefined;
}

/** What helmfile and the release's post-renderer make of a chart's objects. */
export async function rewritten(
  rendering: ChartRendering,
  release: HelmfileRelease,
  options: Options,
  scene: Scene,
): Promise<ChartRendering> {
  const { forceNamespace, patches, postRenderer } = release;
  let result = { ...rendering, manifests: [...rendering.manifests, ...rendering.hooks] };
  const pass = async (step: (manifests: Manifest[]) => Promise<Rendering>): Promise<void> => {
    if (result.problems.length > 0) return;
    const { manifests, problems, sources, incomplete = result.incomplete } = await step(result.manifests);
    result = { ...result, manifests, problems, incomplete, sources: [...result.sources, ...sources] };
  };
  const isFolder = await holdsManifests(release.chart, scene);
  if (isFolder) await pass((others) => withFolder(others, release, options, scene));
  if (forceNamespace) result.manifests = result.manifests.map((each) => inNamespace(each, forceNamespace));
  if (patches.length > 0) await pass((manifests) => customized(manifests, patches, release, scene));
  if (postRenderer) await pass((manifests) => postRendered(manifests, postRenderer, release, scene));
  if (isFolder) result.manifests = withUnknownValues(result.manifests);
  const isHook = ({ object }: Manifest): boolean => annotation(object, HOOK) !== undefined;
  return {
    ...result,
    manifests: result.manifests.filter((each) => !isHook(each)),
    hooks: result.manifests.filter(isHook),
  };
}

/** Adds the objects of a folder that stands in the place of a chart. */
async function withFolder(
  others: Manifest[],
  release: HelmfileRelease,
  options: Options,
  scene: Scene,
): Promise<Rendering> {
  const { chart, home } = release;
  const { tree } = scene.workspace;
  const isKustomization = (await kustomizationsIn(tree, chart.folder)).length > 0;
  const files = isKustomization ? [] : await filesUnder(tree, chart.folder, () => true);
  if (files.some((file) => file.endsWith('.gotmpl'))) {
    throw notFollowed('The folder of this release holds templates that helmfile fills in.');
  }
  const root = (await boundaryOf(dirname(home.file), scene.environment)) ?? dirname(home.file);
  const request = { dir: chart.folder, root, settings: [], unrestricted: true, generates: true, home };
  const build = await buildWhole(request, {}, options, scene);
  const [gap] = build.gaps;
  if (gap) throw new Undecided(gap.reason ?? 'beyond-model', gap.message.replace(/^Not checked\. /, ''));
  const settings = isKustomization && build.problems.length === 0 ? release.kustomize : [];
  const { manifests, problems } =
    settings.length > 0 ? await customized(build.manifests, settings, release, scene) : build;
  return { manifests: [...manifests, ...others], problems, sources: build.sources };
}

function inNamespace(manifest: Manifest, namespace: string): Manifest {
  if (identityOf(manifest.object).namespace) return manifest;
  return { ...manifest, object: withValue(manifest.object, ['metadata', 'namespace'], namespace) };
}

async function customized(
  resources: Manifest[],
  settings: Setting[],
  { home }: HelmfileRelease,
  scene: Scene,
): Promise<Rendering> {
  if (resources.length === 0) return { manifests: [], problems: [], sources: [] };
  const root = dirname(home.file);
  const build = await renderCustomized({ dir: join(root, '(patches)'), root, settings, resources, home }, scene);
  // What looks like a placeholder is applied as it stands.
  const manifests = build.manifests.map((manifest) => ({ ...manifest, fragment: undefined }));
  return { manifests, problems: build.problems, sources: [] };
}

async function postRendered(
  inputs: Manifest[],
  postRenderer: NonNullable<HelmfileRelease['postRenderer']>,
  { home }: HelmfileRelease,
  scene: Scene,
): Promise<Rendering> {
  const objects = inputs.map(({ object }) => object);
  const output = await scene.render(POST_RENDERER, { ...postRenderer, helmfile: home.file, objects });
  const problems = output.problems.map(({ message }) => ({ message, location: home }));
  return { manifests: withLinesOf(inputs, output, home), problems, sources: output.sources };
}
