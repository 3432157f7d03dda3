import { basename, join } from 'node:path';
import { chooseApplier, destinationOf } from '../choose';
import { ifPresent } from '../../engine/fact';
import { identityOf, label } from '../../engine/object';
import { notChecked, Undecided } from '../../findings/not-checked';
import { counted } from '../../findings/wording';
import { mergeOptions, type Options } from '../../options/options';
import { standIn, type Step, unchecked } from '../../plan/step';
import { chartOf } from '../../render/helm/chart';
import type { ChartRendering } from '../../render/helm/render';
import type { ChartRequest } from '../../render/helm/request';
import { helmMajor } from '../../render/helm/run';
import { openAssignments } from '../../render/helm/secrets';
import { isInside } from '../../tree/boundary';
import { deployingUser } from '../../units/procedure';
import { failure, type Scene } from '../../units/scene';
import type { Choice, GivenDefinition, Lookup } from '../../units/tool';
import { type UnitBuild, type Contents, EMPTY, type Flags, type Unit } from '../../units/unit';
import type { Workspace } from '../../units/workspace';
import { DEFINITIONS } from '../../world/world';
import { chooseDefinition, unreadRecord } from './choose';
import { sortDefinitions } from './definitions';
import { valuesOf, valuesWords } from './flags';
import { hooksThatRun } from './hooks';
import { helmOrder } from './order';
import { wasPostRendered } from './post-rendered';
import { prunedSteps } from './pruning';
import { forbiddenRecord } from './record-rights';
import { oversizedRecord } from './record-size';
import { readRelease, type Release, type ReleaseName } from './release';
import { capabilitiesOf, renderChart } from './render';
import { refusingRepeats } from './repeats';
import { releasesOf } from './search';

const UNREAD = 'neither the objects that the upgrade deletes nor the values that it reuses are known';
const POST_RENDERED =
  "The release was deployed through a post-renderer, which is not run, so what it adds or changes is not known. Check the post-renderer's output with `-f -`.";
const IN_SQL =
  'HELM_DRIVER=sql keeps the release in a database, which is not read. Unset it to check the chart as a first install.';

export function chartFile(dir: string): string {
  return join(dir, 'Chart.yaml');
}

/** One `helm upgrade --install` of a chart, or what `helm template` prints for another tool to apply. */
export function chartUnit(dir: string, flags: Flags, workspace: Workspace, storage?: string): Unit {
  const options = mergeOptions([flags.given, flags.fallback]);
  const { release, namespace, values } = options;
  const unit: Unit = {
    key: JSON.stringify(['chart', dir, release, namespace, values]),
    name: release ? `the release ${namespace ? `${namespace}/` : ''}${release}` : `the chart ${workspace.shorten(dir)}`,
    identity: standIn('Chart', basename(dir)),
    entry: chartFile(dir),
    folder: dir,
    flags,
    render: (scene) => upgradeOf(unit, { dir, storage }, options, scene),
  };
  return unit;
}

/** A chart, or one of its values files, whose release is not known. It is not checked, and offers these to choose from. */
export function unresolvedUnit(
  dir: string,
  flags: Flags,
  releases: readonly ReleaseName[] | undefined,
  valuesFile: string | undefined,
  workspace: Workspace,
): Unit {
  const searched = flags.given.namespace ?? flags.fallback.namespace;
  const found = releases
    ? `${searched ? `the namespace ${searched}` : 'this context'} has ${releases.length === 0 ? 'no releases' : counted(releases.length, 'release')} of it`
    : "Helm's records cannot be read";
  const name = basename(dir);
  const isStray =
    valuesFile !== undefined && !isInside(valuesFile, dir) && !(flags.given.chart ?? flags.fallback.chart);
  const what =
    valuesFile && releases?.length
      ? `It is not known which release of the chart ${name} takes ${basename(valuesFile)}: ${found}, and neither names nor stored values tell.`
      : `The release of the chart ${name} is not named, and ${found}.`;
  const why = new Undecided(
    'ambiguous',
    isStray
      ? `${basename(valuesFile)} looks like values for the chart ${workspace.shorten(dir)}. Check it with --chart and --values, or name its release in a rule of .applylens.yaml.`
      : `${what} Name it with --release and -n, or in a rule of .applylens.yaml.`,
  );
  const whole = chartUnit(dir, flags, workspace);
  const unit = {
    ...whole,
    key: `unresolved ${whole.key}`,
    name: `the chart ${workspace.shorten(dir)}`,
    entry: valuesFile ?? whole.entry,
  };
  const candidates = (releases ?? []).map(({ name, namespace }) => ({ release: name, namespace }));
  // An excerpt of a unit's source hides each value that is not seen to be harmless.
  const contents: Contents = {
    ...failure(unit, why),
    sources: valuesFile ? [valuesFile] : [],
    result: { is: 'failed', releases: candidates },
  };
  return { ...unit, render: () => Promise.resolve(contents) };
}

/** Where one upgrade takes its chart and its values from. */
export interface ChartInput {
  dir: string;
  storage?: string;
  /** Set if another program calls Helm, so that the flags do not say all. It may give a chart that is not in `dir`. */
  requestFor?: (release: Release | undefined) => Promise<Partial<ChartRequest>>;
  /** What that program does to the chart's output. */
  finish?: (rendering: ChartRendering) => Promise<ChartRendering>;
  /** Set if `finish` runs the release's post-renderer. */
  runsPostRenderer?: boolean;
}

export async function upgradeOf(
  unit: Unit,
  { dir, storage, requestFor, finish, runsPostRenderer }: ChartInput,
  options: Options,
  scene: Scene,
): Promise<UnitBuild> {
  const { workspace, tools } = scene;
  // A mistyped folder must be told as that, before anything is asked about its release.
  await workspace.tree.read(unit.entry);
  const givenDefinitions = await scene.givenDefinitions(options.gitops);
  const tool = options.applier ?? givenDefinitions[0]?.tool;
  // Argo CD and kubectl apply what `helm template` prints: they keep no release.
  const keepsRelease = tool !== 'argocd' && tool !== 'kubectl';
  const { environment } = scene;
  if (keepsRelease && tool !== 'flux' && environment.env.HELM_DRIVER === 'sql') {
    throw new Undecided('beyond-model', IN_SQL);
  }
  const [major, world] = await Promise.all([
    scene.once('helm version', () => helmMajor(environment)),
    scene.connect(options),
  ]);
  const usual = options.namespace ?? destinationOf(givenDefinitions);
  const said = namedRelease(options, givenDefinitions, usual ?? world.cluster.namespace, storage);
  const releases = said ? [said] : await releasesOf(world, await chartName(dir, workspace), usual);
  const [named, another] = releases ?? [];
  if (!named || another) return unresolvedUnit(dir, unit.flags, releases, undefined, workspace).render(scene);
  const { name, namespace } = named;
  const chart = { name, namespace, storage: named.storage, major };

  const [record, capabilities] = await Promise.all([
    keepsRelease ? readRelease(world, name, named.storage ?? namespace) : undefined,
    capabilitiesOf(world, keepsRelease ? 'upgrade' : 'template'),
  ]);
  const release = ifPresent(record);
  const installed = release?.installed ?? keepsRelease;
  const request = {
    ...capabilities,
    ...valuesOf(options, release),
    chart: dir,
    release: name,
    namespace,
    isUpgrade: installed,
    isOffline: !keepsRelease,
    createsDefinitions: keepsRelease && !installed && !options.skipCrds,
    skipsSchema: options.skipSchemaValidation,
    ...(await requestFor?.(release)),
  };
  const rendered = await renderChart(request, options, scene);
  const rendering = (await finish?.(rendered)) ?? rendered;
  const { problems, sources, notes } = rendering;
  const common = {
    ...EMPTY,
    problems,
    sources,
    notes,
    chart,
    namespace,
    inputs: [join(dir, 'values.yaml'), ...(options.values ?? [])],
  };
  const all = options.noHooks ? [] : rendering.hooks;
  const definitions = options.skipCrds || problems.length > 0 ? [] : await rendering.definitions();
  if (!keepsRelease) {
    const implied = definitions.map(({ object }) => object);
    const manifests = [...rendering.manifests, ...all];
    return { ...common, manifests, implied, input: ['-f', '-', `--namespace=${namespace}`] };
  }

  const hooks = hooksThatRun(all, installed);
  const serverSide = major === 4 && options.serverSide !== false;
  // Flux has rules of its own for crds/, and without the record it is not known whether this is an install.
  const isKnown = release !== undefined && tool !== 'flux';
  const { sent, steps } = await sortDefinitions(isKnown ? definitions : [], { installed, serverSide }, world);
  const definitionNames = new Set(sent.map(({ object }) => identityOf(object).name));
  const shorten = (path: string): string => workspace.shorten(path);
  const words = problems.length > 0 ? [] : valuesWords(options, shorten, openAssignments(rendering));
  const upgrade = { chart, rendering, hooks, options, givenDefinitions, world, tools, shell: workspace.host.shell };
  const subject = '`helm upgrade`';
  const choose = (lookup: Lookup): Promise<Choice> =>
    lookup.manifest.kind === DEFINITIONS.kind && definitionNames.has(identityOf(lookup.manifest).name)
      ? Promise.resolve(chooseDefinition(lookup, chart, serverSide))
      : chooseApplier({ ...lookup, givenDefinitions }, tools);
  const otherSteps = async (): Promise<Step[]> => {
    if (problems.length > 0) return [];
    const recorded = { dir, sources, manifests: [...rendering.manifests, ...rendering.hooks] };
    const refusals = [
      ...(await forbiddenRecord(chart, deployingUser({}, options), world, unit.identity, subject)),
      ...(await oversizedRecord(recorded, world.addressOf(unit.identity), subject, workspace.tree)),
    ];
    if (!release) return [...refusals, unchecked({ identity: unit.identity }, unreadRecord(UNREAD).finding)];
    // Flux has a post-renderer of its own, which only adds labels.
    const isFlux = tool === 'flux' || release.objects.some((object) => label(object, 'helm.toolkit.fluxcd.io/name'));
    if (isFlux || runsPostRenderer || !(await wasPostRendered(release, request, rendering, options, scene))) {
      return [...refusals, ...steps, ...(await prunedSteps({ ...upgrade, release }))];
    }
    const gap = unchecked({ identity: unit.identity }, notChecked('beyond-model', POST_RENDERED));
    const partial = { ...rendering, incomplete: POST_RENDERED };
    return [...refusals, ...steps, gap, ...(await prunedSteps({ ...upgrade, rendering: partial, release }))];
  };
  return {
    ...common,
    recorded: {},
    manifests: [...sent, ...rendering.manifests, ...hooks],
    input: requestFor ? [] : [name, shorten(dir), `--namespace=${namespace}`, ...words],
    implied: isKnown || release?.installed ? [] : definitions.map(({ object }) => object),
    procedure: {
      choose: refusingRepeats(choose, rendering.manifests, namespace),
      order: helmOrder({ subject, installed, isDefinition: (manifest) => sent.includes(manifest) }),
      otherSteps,
    },
  };
}

function namedRelease(
  options: Options,
  givenDefinitions: readonly GivenDefinition[],
  namespace: string,
  storage: string | undefined,
): ReleaseName | undefined {
  const [given, another] = givenDefinitions.flatMap(({ release }) => release ?? []);
  const only = another ? undefined : given;
  const name = options.release ?? only?.name;
  return name ? { name, namespace, storage: only?.storage ?? storage } : undefined;
}

export async function chartName(dir: string, { environment }: Workspace): Promise<string> {
  return (await chartOf(chartFile(dir), environment))?.name ?? basename(dir);
}
