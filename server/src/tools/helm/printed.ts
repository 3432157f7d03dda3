// What `helm template` or `helmfile template` has printed is a part of a release, and the upgrade also deletes.
import { ifPresent } from '../../engine/fact';
import { annotation, groupKindOf, identityOf } from '../../engine/object';
import { notChecked } from '../../findings/not-checked';
import { FileManifest } from '../../manifest/file-manifest';
import type { Manifest } from '../../manifest/manifest';
import { mergeOptions, type Options } from '../../options/options';
import { standIn, type Step, unchecked } from '../../plan/step';
import type { Scene } from '../../units/scene';
import { EMPTY, hasFailed, readyUnit, type Rendered } from '../../units/unit';
import { required, type World } from '../../world/world';
import { helmfileIn } from './helmfile/finder';
import { prunedSteps } from './pruning';
import { readRelease, type ReleaseName } from './release';
import { RELEASE_NAME, RELEASE_NAMESPACE } from './send/upgrade';

const UNINSTALLED =
  'This may be the output of helmfile, which does not show the releases that it uninstalls. So deletions were not checked. Use --helmfile.';

/** One more unit for what the upgrade deletes, if the files on the command line are Helm's output. */
export function deletionsOfPrinted(units: readonly Rendered[], scene: Scene): Rendered[] {
  const files = units.filter(({ unit }) => unit.flags.given.files && !unit.folder && !unit.deployedBy);
  const manifests = files.flatMap(({ contents }) => contents.manifests);
  const flags = files[0]?.unit.flags;
  const isPrinted =
    manifests.some((manifest) => manifest instanceof FileManifest && manifest.isFromHelm) ||
    flags?.given.release !== undefined;
  if (!flags || !isPrinted || files.some(({ contents }) => hasFailed(contents) || contents.problems.length > 0)) {
    return [];
  }
  const options = mergeOptions([flags.given, flags.fallback]);
  if (!['auto', 'helm'].includes(options.applier ?? 'auto') || options.gitops || options.prune) return [];
  const info = {
    key: 'printed releases',
    name: 'what Helm deletes',
    identity: standIn('Pruning', 'helm'),
    entry: '',
    flags,
  };
  return [readyUnit(info, { ...EMPTY, procedure: { otherSteps: () => stepsFor(manifests, options, scene) } })];
}

async function stepsFor(manifests: Manifest[], options: Options, scene: Scene): Promise<Step[]> {
  const world = await scene.connect(options);
  const releases = await releasesOf(manifests, options, world);
  const steps = releases.map(async ({ name, namespace }) => {
    const release = required(
      await readRelease(world, name, namespace),
      `Deletions in the release ${name} were not checked.`,
    );
    // `--show-only` prints a part of a chart, and nothing in the output says so.
    const incomplete = options.release
      ? undefined
      : `The release ${name} has this object and the input does not, so its upgrade may delete it. If the input is the whole release, say so with --release.`;
    const upgrade = { chart: { name, namespace, major: 4 as const }, options, world, tools: scene.tools };
    return release
      ? prunedSteps({ ...upgrade, release, rendering: { manifests, incomplete }, givenDefinitions: [] })
      : [];
  });
  const mayBeHelmfile = releases.length > 1 || (await helmfileIn(scene.workspace.cwd, scene)) !== undefined;
  const gap = unchecked({ identity: standIn('Pruning', 'helmfile') }, notChecked('beyond-model', UNINSTALLED));
  return [
    ...(await Promise.all(steps)).flat(),
    ...(mayBeHelmfile && releases.length > 0 && !options.release ? [gap] : []),
  ];
}

/** The release that the flags name, or else those that the live objects belong to. */
async function releasesOf(manifests: Manifest[], options: Options, world: World): Promise<ReleaseName[]> {
  if (options.release && options.namespace) return [{ name: options.release, namespace: options.namespace }];
  const usual = options.namespace ?? world.cluster.namespace;
  const lives = await Promise.all(
    manifests.map(async ({ object }) => {
      const { namespace = usual, name, ...type } = identityOf(object);
      return ifPresent(await world.get(groupKindOf(type), namespace, name));
    }),
  );
  const marked = lives.flatMap((live) => {
    const [name, namespace] = [annotation(live, RELEASE_NAME), annotation(live, RELEASE_NAMESPACE)];
    return name && namespace && name === (options.release ?? name) ? [{ name, namespace }] : [];
  });
  if (marked.length === 0 && options.release) return [{ name: options.release, namespace: usual }];
  return [...new Map(marked.map((release) => [`${release.namespace}/${release.name}`, release])).values()];
}
