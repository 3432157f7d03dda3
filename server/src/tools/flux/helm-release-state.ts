import { ifPresent } from '../../engine/fact';
import { at, equal, isEmpty, type Json, listAt } from '../../engine/json';
import { identityOf, type KubeObject } from '../../engine/object';
import { type World, required } from '../../world/world';
import { Undecided } from '../../findings/not-checked';
import { merged } from '../../render/helm/assignments';
import type { ChartRelease } from '../../units/unit';
import { isSameObject, NO_RELEASE, readRelease, type Release } from '../helm/release';
import { type ControllerTraits, methodOf, traitsOf } from './helm-release-applier';
import type { Deployed } from './helm-release-chart';
import { HELM_RELEASE, installedBy, reinstallCause, releaseNameOf } from './helm-release-name';
import { chartSourceOf, findIn } from './helm-release-source';
import type { Reinstall } from './helm-release-uninstall';

/** How a HelmRelease stands to what the cluster has of it, and so what helm-controller does next. */
export class ReleaseState {
  reinstall?: Reinstall;
  /** The release that the install or upgrade starts from. Absent if its record cannot be read. */
  release?: Release;

  private constructor(
    readonly object: KubeObject,
    private readonly live: KubeObject | undefined,
    readonly chart: ChartRelease,
    readonly traits: ControllerTraits,
    readonly deployed: Deployed,
    private readonly world: World,
  ) {
    this.release = deployed.release;
  }

  static async of(object: KubeObject, hub: World, world = hub): Promise<ReleaseState> {
    const identity = identityOf(object);
    const { name, namespace, storage } = releaseNameOf(object);
    if (!namespace || !storage || !identity.namespace) {
      throw new Undecided('bad-input', 'The HelmRelease has no namespace. Give it one, or pass -n.');
    }
    const [found, traits] = await Promise.all([
      hub.get(HELM_RELEASE, identity.namespace, identity.name),
      traitsOf(object, hub),
    ]);
    const there = required(found, 'It is not known which release the HelmRelease has made.');
    // What it made in another cluster is not here to be upgraded.
    const live = equal(at(there, 'spec', 'kubeConfig'), at(object, 'spec', 'kubeConfig')) ? there : undefined;
    const before = live ? installedBy(live) : { name, storage };
    const [record, source] = await Promise.all([
      readRelease(world, before.name, before.storage),
      live && chartSourceOf(live, findIn(hub)).catch(() => undefined),
    ]);
    const chart = { name, namespace, storage, major: traits.major };
    const state = new ReleaseState(object, live, chart, traits, { release: ifPresent(record), source }, world);
    await state.settle(undefined);
    return state;
  }

  /** Decides between an upgrade and an uninstall that an install follows. It is asked again once the chart is known. */
  async settle(chartName: string | undefined): Promise<void> {
    if (!this.live) return;
    const { release } = this.deployed;
    const made = installedBy(this.live);
    const installed = { ...made, chartName: made.chartName ?? release?.chartName };
    const cause = reinstallCause(this.object, installed, chartName);
    if (!cause) return;
    const { name, namespace, storage = namespace } = this.chart;
    const isSameRecord = name === installed.name && storage === installed.storage;
    this.reinstall = release?.installed === false ? undefined : { installed, release, cause, live: this.live };
    this.release = (isSameRecord ? undefined : ifPresent(await readRelease(this.world, name, storage))) ?? NO_RELEASE;
  }

  /** Without the record, a HelmRelease that the cluster has is taken to have installed its release. */
  get isUpgrade(): boolean {
    return this.release?.installed ?? this.live !== undefined;
  }

  /** A rollback goes to a revision that this HelmRelease has made. One that adopts a release has none yet. */
  get canRollBack(): boolean {
    return this.live !== undefined;
  }

  get isServerSide(): boolean {
    const { object, isUpgrade, traits, release } = this;
    return methodOf(object, isUpgrade, traits) ?? (!isUpgrade || release?.newestIsServerSide !== false);
  }

  get preservesValues(): boolean {
    return this.isUpgrade && at(this.object, 'spec', 'upgrade', 'preserveValues') === true;
  }

  /** Whether, with these values, all but the chart is as it was for the release that is deployed. */
  isAsDeployed(values: Json): boolean {
    const { live, object, release } = this;
    const observed = Number(at(live, 'status', 'observedGeneration'));
    const isBehind = observed > 0 && observed !== Number(at(live, 'metadata', 'generation'));
    if (!live || isBehind || this.reinstall || !release?.installed || release.blocked) return false;
    // After an attempt that has failed, even a way back to the deployed values takes an upgrade.
    if (release.newestStatus !== 'deployed') return false;
    const isKept = (key: string): boolean => {
      const [before, after] = [at(live, 'spec', key), at(object, 'spec', key)];
      return equal(before, after) || (isEmpty(before) && isEmpty(after));
    };
    const stored = release.values ?? {};
    const whole = this.preservesValues ? merged(stored, values) : values;
    return equal(whole, stored) && ['postRenderers', 'commonMetadata'].every(isKept);
  }

  /** Whether Flux has used up its retries, and gets nothing new to try. A change to `valuesFrom` would not show. */
  hasGivenUp(chartVersion: string | undefined): boolean {
    const { live, object } = this;
    const isStalled = listAt(live, 'status', 'conditions').some(
      (each) => at(each, 'type') === 'Stalled' && at(each, 'reason') === 'RetriesExceeded',
    );
    const isSame = equal(at(live, 'spec'), object.spec) && at(live, 'status', 'lastAttemptedRevision') === chartVersion;
    return isStalled && isSame && isEmpty(at(object, 'spec', 'valuesFrom'));
  }

  /** An edit to the chart's source has Flux pack the chart again, whatever its version. */
  get keepsChartSpec(): boolean {
    return ['chart', 'chartRef'].every((key) => equal(at(this.live, 'spec', key), at(this.object, 'spec', key)));
  }

  /** The key of the spec whose edit leads to the uninstall, if one does. */
  get reinstallKey(): string | undefined {
    const isEdited = (key: string): boolean => !equal(at(this.live, 'spec', key), at(this.object, 'spec', key));
    return this.reinstall && ['releaseName', 'targetNamespace', 'storageNamespace', 'chartRef', 'chart'].find(isEdited);
  }

  /** One of the chart's objects as the record has it. */
  recorded(object: KubeObject): KubeObject | undefined {
    const identity = identityOf(object);
    return this.release?.objects.find((each) => isSameObject(each, identity, this.chart.namespace));
  }
}
