import { at, equal } from '../../engine/json';
import { identityKey, identityOf, type KubeObject } from '../../engine/object';
import { Undecided } from '../../findings/not-checked';
import type { Location, Manifest, SourceProblem } from '../../manifest/manifest';
import type { Options } from '../../options/options';
import { differences, startsWith } from '../../render/fields';
import type { ChartRequest } from '../../render/helm/request';
import { targetOf } from '../../units/destination';
import type { Scene } from '../../units/scene';
import type { Repository } from '../../units/tool';
import type { Definition, RecordedChart } from '../../units/unit';
import { unreadRecord } from '../helm/choose';
import { eventOf, hooksThatRun } from '../helm/hooks';
import { capabilitiesOf, renderChart } from '../helm/render';
import { withMarks } from '../send/marks';
import { actionOf, detectsDrift, postRendersHooks } from './helm-release-applier';
import { asksForDeployed, buildChart, type BuiltChart, chartNameIn } from './helm-release-chart';
import type { Standing } from './helm-release-idle';
import { HELM_PREFIX } from './helm-release-name';
import { definitionsPolicy, hiding, postRendered, recordedManifest, sentDefinitions } from './helm-release-objects';
import { type ChartSource, chartSourceOf, type Find } from './helm-release-source';
import type { ReleaseState } from './helm-release-state';
import { releaseValues, type ReleaseValues } from './helm-release-values';
import { fluxMarks } from './send/reconcile';
import type { SourceRef } from './source';

const FROM_RECORD =
  "The HelmRelease asks for what is deployed, so its objects are read from Helm's record. --fetch would render the newest chart that fits.";
const OLD_FILES = 'The chart keeps its version, so Flux upgrades with the files that it had then, and not with yours.';

/** One pass of helm-controller over a HelmRelease. */
export interface ReleaseJob {
  definition: Definition;
  repository: Repository;
  scene: Scene;
  options: Options;
  find: Find;
  /** Where an object or a problem goes that has no line. */
  home: Location;
  /** These two grow as it goes on, and still hold if a later part fails. */
  sources: Set<string>;
  notes: string[];
}

/** What a HelmRelease has Helm send. */
export interface ReleaseObjects extends Standing {
  manifests: Manifest[];
  /** Set if the chart was rendered for an install or an upgrade. */
  recorded?: RecordedChart;
  hooks?: Manifest[];
  /** The hooks that an upgrade leaves out, and that run if its remediation installs the release again. */
  installHooks?: Manifest[];
  definitions?: Manifest[];
  incomplete?: string;
  /** Whether the chart's version holds the commit, so that every commit upgrades the release. */
  isStamped?: boolean;
  /** Set if nothing but a new chart from this source calls for an upgrade. */
  onlyFrom?: SourceRef;
  problems?: SourceProblem[];
}

export async function releaseObjects(job: ReleaseJob, state: ReleaseState): Promise<ReleaseObjects> {
  const { definition, repository, scene, options, find, notes } = job;
  const source = await chartSourceOf(definition.object, find);
  const built = await buildChart(source, state.deployed, repository, scene).catch((error: unknown) => {
    if (error instanceof Undecided) return error;
    throw error;
  });
  await state.settle(built instanceof Undecided ? chartNameIn(source, state.deployed.source) : built.name);
  if (state.reinstallKey) job.home = definition.manifest?.locate(['spec', state.reinstallKey])[0] ?? job.home;
  const values = await releaseValues(definition, { find, world: repository.world });
  notes.push(...source.notes, ...values.notes);
  if (!(built instanceof Undecided)) return rendered(job, state, source, built, values);
  // A record lacks a chart's subcharts, but it has all the objects, and the same inputs give the same again.
  const isMissing = built.finding.reason === 'not-fetched' && !scene.workspace.allows('fetch', options);
  if (!isMissing || !state.isAsDeployed(values.whole) || !(await asksForDeployed(source, state.deployed))) throw built;
  notes.push(FROM_RECORD);
  return fromRecord(job, state, values);
}

function fromRecord({ home }: ReleaseJob, { release }: ReleaseState, { hidden }: ReleaseValues): ReleaseObjects {
  const manifests = (release?.objects ?? []).map((object) => hiding(recordedManifest(object, home), hidden));
  return { manifests, isAsDeployed: true };
}

async function rendered(
  job: ReleaseJob,
  state: ReleaseState,
  source: ChartSource,
  built: BuiltChart,
  values: ReleaseValues,
): Promise<ReleaseObjects> {
  const { definition, repository, scene, notes } = job;
  const { object, isUpgrade, traits } = state;
  for (const file of built.sources) job.sources.add(file);
  const request = {
    ...requestOf(state, built, values),
    ...(await capabilitiesOf(targetOf(repository))),
    home: job.home,
  };
  let rendering = await renderChart(request, job.options, scene);
  for (const file of rendering.sources) job.sources.add(file);
  notes.push(...built.notes, ...rendering.notes);
  if (rendering.problems.length > 0) return { manifests: [], problems: rendering.problems };

  const post = (all: Manifest[]): Promise<Manifest[]> => postRendered(all, definition, repository.root, scene);
  let manifests = await post(rendering.manifests);
  const isSameChart = built.isDeployed && equal(source.valuesFiles, state.deployed.source?.valuesFiles);
  // The version of a chart from an ExternalArtifact holds a digest of its files.
  const staysSame = isSameChart && !(built.isOwn && at(object, 'spec', 'chartRef', 'kind') === 'ExternalArtifact');
  if (staysSame && state.isAsDeployed(values.whole)) {
    if (rendering.incomplete) return fromRecord(job, state, values);
    const edits = built.isOwn ? editsIn(manifests, (each) => state.recorded(each), state) : new Set<string>();
    return withoutUpgrade(manifests, edits, state, values);
  }
  let unseen: Set<string> | undefined;
  let unsent: Set<string> | undefined;
  const packed = staysSame && built.isOwn && state.keepsChartSpec ? state.release?.chart() : undefined;
  if (packed && [...packed.files.keys()].some((name) => name.startsWith('templates/'))) {
    const old = await renderChart({ ...request, chart: packed, defaults: undefined }, job.options, scene);
    if (old.problems.length > 0) return { manifests: [], problems: old.problems };
    const [yours, theirs] = [byKey(manifests), await post(old.manifests)];
    unseen = editsIn(theirs, (each) => yours.get(identityKey(identityOf(each))), state);
    const known = byKey(theirs);
    const added = manifests.filter((each) => !known.has(identityKey(identityOf(each.object))));
    unsent = new Set(byKey(added).keys());
    if (unseen.size + unsent.size > 0) {
      [rendering, manifests] = [old, [...theirs, ...added]];
      notes.push(OLD_FILES);
    }
  }
  const { place } = source;
  const hooks =
    at(actionOf(object, isUpgrade), 'disableHooks') === true ? [] : hooksThatRun(rendering.hooks, isUpgrade);
  const action = { installed: isUpgrade, serverSide: state.isServerSide, traits };
  return {
    manifests,
    recorded: { name: built.name, version: built.version ?? built.ownVersion, values: values.whole },
    hooks: postRendersHooks(object, traits) ? await post(hooks) : hooks,
    installHooks: hooksThatRun(rendering.hooks, false).filter((each) => isUpgrade && !eventOf(each.object, true)),
    definitions: await sentDefinitions(object, rendering.definitions, action, targetOf(repository)),
    incomplete: rendering.incomplete,
    unseen,
    unsent,
    hasGivenUp: state.hasGivenUp(built.version ?? built.ownVersion),
    isStamped: built.isOwn && source.stamp === 'commit',
    onlyFrom: state.keepsChartSpec && state.isAsDeployed(values.whole) && 'source' in place ? place.source : undefined,
  };
}

/** `edits` has the keys of the objects that differ from the record. Drift detection goes on applying the recorded ones. */
function withoutUpgrade(
  manifests: readonly Manifest[],
  edits: ReadonlySet<string>,
  state: ReleaseState,
  values: ReleaseValues,
): ReleaseObjects {
  const [unseen, unsent] = [new Set<string>(), new Set<string>()];
  const kept = manifests.map((manifest) => {
    const key = identityKey(identityOf(manifest.object));
    if (!edits.has(key)) return withoutRandomValues(manifest, state, values);
    const recorded = detectsDrift(state.object) ? state.recorded(manifest.object) : undefined;
    (recorded ? unseen : unsent).add(key);
    return recorded ? hiding(recordedManifest(recorded, manifest.locate([])[0]), values.hidden) : manifest;
  });
  return { manifests: kept, isAsDeployed: true, unseen, unsent };
}

function requestOf(state: ReleaseState, built: BuiltChart, { layers, hidden }: ReleaseValues): ChartRequest {
  const { object, chart, release, isUpgrade } = state;
  const request = {
    chart: built.chart,
    version: built.version,
    release: chart.name,
    namespace: chart.namespace,
    isUpgrade,
    createsDefinitions: definitionsPolicy(object, isUpgrade) !== 'Skip',
    skipsSchema: at(actionOf(object, isUpgrade), 'disableSchemaValidation') === true,
  };
  if (!state.preservesValues) return { ...request, defaults: built.defaults, values: layers };
  if (!release) throw unreadRecord('the values that the HelmRelease preserves are not known');
  const preserved = { type: 'inline' as const, values: release.values ?? {}, secret: hidden.length > 0 };
  return { ...request, storedDefaults: release.defaults, values: [preserved, ...layers] };
}

/** The keys of the objects that differ from their twins, in more than values that change with each render. */
function editsIn(
  manifests: readonly Manifest[],
  twinOf: (object: KubeObject) => KubeObject | undefined,
  state: ReleaseState,
): Set<string> {
  const marked = (object: KubeObject): KubeObject => withMarks(object, fluxMarks(HELM_PREFIX, state.object, undefined));
  const isSame = ({ object, uncertain = [] }: Manifest): boolean =>
    differences(marked(object), marked(twinOf(object) ?? {})).every((field) =>
      uncertain.some(({ pointer }) => pointer.length > 0 && startsWith(field, pointer)),
    );
  return new Set(byKey(manifests.filter((manifest) => !isSame(manifest))).keys());
}

function byKey(manifests: readonly Manifest[]): Map<string, KubeObject> {
  return new Map(manifests.map(({ object }) => [identityKey(identityOf(object)), object]));
}

/** With no upgrade nothing is rendered again, so a random or looked-up value stays as it is. */
function withoutRandomValues(manifest: Manifest, state: ReleaseState, { hidden }: ReleaseValues): Manifest {
  const object = manifest.uncertain && state.recorded(manifest.object);
  if (!object) return manifest;
  // What `lookup` found may be a Secret's.
  const looked = manifest.uncertain?.flatMap(({ pointer }) => (pointer.length > 0 ? [pointer] : [])) ?? [];
  const secrets = { fields: [...(manifest.secrets?.fields ?? []), ...looked], values: manifest.secrets?.values ?? [] };
  return hiding({ ...manifest, object, secrets, uncertain: undefined }, hidden);
}
