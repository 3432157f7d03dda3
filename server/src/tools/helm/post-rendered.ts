import { identityOf, type KubeObject } from '../../engine/object';
import { Undecided } from '../../findings/not-checked';
import type { Manifest } from '../../manifest/manifest';
import type { Options } from '../../options/options';
import { packedChart } from '../../render/helm/archive';
import type { ChartRendering } from '../../render/helm/render';
import type { ChartRequest, PackedChart } from '../../render/helm/request';
import type { Scene } from '../../units/scene';
import type { Release } from './release';
import { packedFolder, renderChart } from './render';

/**
 * Whether a post-renderer has changed the deployed revision. One that only renames objects, or moves them to another
 * namespace, leaves no mark in the record. So where the upgrade seems to rename an object, the record's own chart is
 * rendered with its own values. If that does not give the recorded names either, something else has set them.
 */
export async function wasPostRendered(
  release: Release,
  request: ChartRequest,
  rendering: ChartRendering,
  options: Options,
  scene: Scene,
): Promise<boolean> {
  if (release.isPostRendered) return true;
  const { namespace } = request;
  const recorded = renames(release.objects, rendering.manifests, namespace) ? release.topChart?.() : undefined;
  if (!recorded) return false;
  const again: ChartRequest = {
    ...request,
    chart: await withSubchartsOf(request.chart, recorded.chart, scene),
    values: [{ type: 'inline', values: release.values ?? {}, secret: true }],
    storedDefaults: undefined,
  };
  try {
    const { manifests, problems } = await renderChart(again, options, scene);
    const own = manifests.filter((manifest) => !hasUncertainName(manifest));
    return problems.length === 0 && renames(recorded.objects, own, namespace);
  } catch (error) {
    if (error instanceof Undecided) return false;
    throw error;
  }
}

/** Whether, of one kind, each side has an object that the other lacks. */
function renames(recorded: readonly KubeObject[], rendered: readonly Manifest[], usualNamespace: string): boolean {
  const keyOf = (object: KubeObject): string => {
    const { kind, namespace = usualNamespace, name } = identityOf(object);
    return `${kind}/${namespace}/${name}`;
  };
  const before = new Set(recorded.map(keyOf));
  const after = new Set(rendered.map(({ object }) => keyOf(object)));
  const newKinds = new Set(
    rendered.filter(({ object }) => !before.has(keyOf(object))).map(({ object }) => object.kind),
  );
  return recorded.some((object) => !after.has(keyOf(object)) && newKinds.has(object.kind));
}

/** Such as a name with the revision or a random text in it. */
function hasUncertainName({ uncertain = [] }: Manifest): boolean {
  return uncertain.some(({ pointer }) => pointer.length === 0);
}

/** A record holds no subcharts, so today's stand in. The recorded templates may use what those define. */
async function withSubchartsOf(
  today: ChartRequest['chart'],
  recorded: PackedChart,
  scene: Scene,
): Promise<PackedChart> {
  const { files, origin } = typeof today === 'string' ? (await packedFolder(today, scene.environment)).chart : today;
  const subcharts = [...files].filter(([path]) => path.startsWith('charts/'));
  return { ...packedChart(new Map([...recorded.files, ...subcharts])), origin };
}
