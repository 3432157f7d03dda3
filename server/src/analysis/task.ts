import { clusterAtVersion } from '../cluster/at-version';
import type { Cluster } from '../cluster/cluster';
import type { Recorder } from '../cluster/recorder';
import type { Options } from '../options/options';
import type { Secrecy } from '../secrets/secrecy';
import { storedAnswers } from '../secrets/snapshot';
import { TOOLS } from '../tools/tools';
import { Scene } from '../units/scene';
import type { Plan } from '../units/unit';
import type { Workspace } from '../units/workspace';
import { withoutSecrets } from '../views/hidden';
import type { Report } from '../views/report';
import { type Fallback, World } from '../world/world';

/** One call of the facade: its scene, and what is secret in it. All that it gives leaves through here. */
export class Task {
  readonly scene: Scene;
  private readonly opened = new Map<Cluster, World>();
  private fallback: Fallback | undefined;

  constructor(
    workspace: Workspace,
    private readonly secrecy: Secrecy,
    private cluster: (options: Options) => Promise<Cluster>,
    signal?: AbortSignal,
    private readonly recorder?: Recorder,
  ) {
    this.scene = new Scene(workspace, TOOLS, (options) => this.connect(options), signal);
  }

  /** Another look at the same files, for another cluster. `open` takes the place of the task's own way to open one. */
  newScene(open?: (options: Options) => Promise<Cluster>): Scene {
    const { workspace, tools, signal } = this.scene;
    return new Scene(workspace, tools, (options) => this.connect(options, open), signal);
  }

  /** Call these two before any cluster is opened. */
  readFrom(cluster: (options: Options) => Promise<Cluster>): void {
    this.cluster = cluster;
  }

  fillSnapshotsFrom(fallback: Fallback): void {
    this.fallback = fallback;
  }

  /** Does the work. An error's message is an output too. */
  async perform<T>(work: (task: Task) => Promise<T>): Promise<T> {
    try {
      return await work(this);
    } catch (error) {
      const message = error instanceof Error ? this.secrecy.hide(error.message) : undefined;
      if (error instanceof Error && message !== undefined && message !== error.message) error.message = message;
      throw error;
    }
  }

  /** The report as it may be shown. `plans` are all that were made for it. */
  finish<T extends Report>(report: T, plans: readonly Plan[]): Promise<T> {
    return withoutSecrets(report, plans, this.secrecy, this.scene.connect);
  }

  /** The text of what the recorder has seen. Call it after `finish`. */
  async snapshot(): Promise<string> {
    await this.recorder?.rewrite((answers, cluster) =>
      storedAnswers(answers, this.secrecy, new World(cluster, cluster.reader)),
    );
    return this.recorder?.text() ?? '';
  }

  /** One run reads each thing once, and nothing from an earlier run. */
  private async connect(options: Options, open = this.cluster): Promise<World> {
    const found = await open(options);
    // A snapshot records the cluster's own answers.
    const cluster = clusterAtVersion(this.recorder?.wrap(found) ?? found, options.kubernetesVersion);
    const known = this.opened.get(cluster);
    if (known) return known;
    found.forget();
    const world = new World(
      cluster,
      this.secrecy.watching(cluster.reader),
      cluster.recordedAt ? this.fallback : undefined,
    );
    this.opened.set(cluster, world);
    return world;
  }
}
