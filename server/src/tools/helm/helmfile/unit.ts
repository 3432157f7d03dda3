import { join } from 'node:path';
import type { Identity } from '../../../engine/object';
import { mergeOptions, type Options } from '../../../options/options';
import { standIn } from '../../../plan/step';
import type { HelmfileRelease } from '../../../render/helmfile/releases';
import { isInside } from '../../../tree/boundary';
import type { Scene } from '../../../units/scene';
import { type UnitBuild, EMPTY, type Flags, type Unit } from '../../../units/unit';
import { required } from '../../../world/world';
import { valuesOf } from '../flags';
import { uninstallSteps } from '../pruning';
import { readRelease } from '../release';
import { type ChartInput, upgradeOf } from '../unit';
import { chartsOf, notFollowed } from './charts';
import { isRewritten, rewritten } from './rewriting';
import { hasUnresolved, STAND_INS, withStoredValues } from './stored-values';

const HOOKS = "helmfile's own hooks are not run, so what they do is not checked.";

export interface ReleaseUnit extends Unit {
  /** Whether the release is written in a file, or takes its chart or its values from it. */
  reads: (file: string) => boolean;
}

/** `path` is the helmfile that was asked for. */
export function releaseUnits(releases: readonly HelmfileRelease[], path: string, flags: Flags): ReleaseUnit[] {
  // These are helmfile's flags, and not Helm's.
  const { selector, selectors, namespace, context, ...given } = flags.given;
  // `--context` can stand for the one cluster of a helmfile, but not for several.
  const hasOneCluster = new Set(releases.map((release) => release.context)).size === 1;
  return releases.map((release) => {
    const own = { release: release.name, namespace: release.namespace ?? namespace, context: release.context };
    const unitFlags: Flags = {
      given: mergeOptions([given, { context: hasOneCluster || !release.context ? context : undefined }]),
      fallback: { ...mergeOptions([own, release.flags, flags.fallback]), selector: undefined, applier: 'helm' },
    };
    const unit: ReleaseUnit = {
      key: JSON.stringify(['helmfile release', path, own]),
      name: `the release ${own.namespace ? `${own.namespace}/` : ''}${release.name}`,
      identity: identityOf(release),
      entry: release.home.file,
      home: release.home,
      folder: release.chart.folder,
      flags: unitFlags,
      waitsFor: release.installed ? release.needs.map(identityOf) : [],
      reads: (file) =>
        [path, release.home.file, ...release.files].includes(file) ||
        [release, ...release.dependencies].some(({ chart }) => isInside(file, chart.folder)),
      render: (scene) => (release.installed ? upgrade : uninstall)(unit, release, scene),
    };
    return unit;
  });
}

function identityOf({ name, namespace }: HelmfileRelease): Identity {
  return { ...standIn('Release', name), namespace };
}

function optionsOf({ flags }: Unit): Options {
  return mergeOptions([flags.given, flags.fallback]);
}

async function upgrade(unit: Unit, release: HelmfileRelease, scene: Scene): Promise<UnitBuild> {
  const { home, values, unfollowed } = release;
  if (unfollowed) throw notFollowed(`helmfile changes what this chart renders through ${unfollowed}.`);
  const options = optionsOf(unit);
  const notes = [...(release.hasHooks ? [HOOKS] : []), ...(values.some(hasUnresolved) ? [STAND_INS] : [])];
  const files = [home.file, ...release.files];
  const sources = [...files];
  const requestFor: ChartInput['requestFor'] = async (deployed) => {
    const found = await chartsOf(release, deployed, options, scene);
    notes.push(...found.notes);
    sources.push(...found.sources);
    // Unless it is told to reuse them, helmfile has Helm drop the release's old values.
    const reused = valuesOf({ reuseValues: options.reuseValues, resetValues: !options.reuseValues }, deployed);
    const layers = values.map((layer) => withStoredValues(layer, deployed?.values));
    return {
      ...reused,
      ...found.request,
      values: [...reused.values, ...layers],
      home,
      // To rewrite the objects, helmfile gets them from `helm template`.
      ...(isRewritten(release) && { isUpgrade: false }),
    };
  };
  const input: ChartInput = {
    dir: release.chart.folder,
    requestFor,
    finish: (rendering) => rewritten(rendering, release, options, scene),
    runsPostRenderer: release.postRenderer !== undefined,
  };
  const build = await upgradeOf(unit, input, options, scene);
  return {
    ...build,
    sources: [...new Set([...build.sources, ...sources])],
    inputs: [...files, join(release.chart.folder, 'values.yaml')],
    notes: [...build.notes, ...notes],
  };
}

async function uninstall(unit: Unit, { name, installedAt }: HelmfileRelease, scene: Scene): Promise<UnitBuild> {
  const options = optionsOf(unit);
  const world = await scene.connect(options);
  const namespace = options.namespace ?? world.cluster.namespace;
  const deployed = required(
    await readRelease(world, name, namespace),
    `It is not known whether ${unit.name} is installed.`,
  );
  const why = `its release ${name} has \`installed: false\`, and is uninstalled`;
  const steps = deployed ? await uninstallSteps(deployed, namespace, world, 'helmfile', why) : [];
  return { ...EMPTY, sources: [installedAt.file], namespace, steps };
}
