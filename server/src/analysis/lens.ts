import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { AuditRun } from '../audit/audit';
import type { Selection } from '../audit/listing';
import type { Cluster } from '../cluster/cluster';
import { Clusters } from '../cluster/clusters';
import { Recorder } from '../cluster/recorder';
import type { OpenFile, OpenRequest } from '../editor/file';
import { definesUnits, OpenFiles } from '../editor/open-files';
import { Subscriptions } from '../editor/subscriptions';
import type { Code } from '../findings/codes';
import { Undecided } from '../findings/not-checked';
import { InputError } from '../manifest/input-error';
import type { TextEdit } from '../manifest/manifest';
import type { Options } from '../options/options';
import { Gatherer, type Run } from '../planning/gather';
import { Secrecy } from '../secrets/secrecy';
import { findFeeds } from '../tools/feeds';
import { releaseRule, releasesToChoose } from '../tools/helm/select-release';
import { namedUnit, type PatchRequest } from '../tools/kubectl/named';
import { MissedLines } from '../render/missed-lines';
import { checkoutAround } from '../tree/boundary';
import { diskTree } from '../tree/disk';
import { Git } from '../tree/git';
import { GitIgnore } from '../tree/git-ignore';
import { branchesOf } from '../tree/refs';
import type { Tree } from '../tree/tree';
import { type Host, type Settings, Workspace } from '../units/workspace';
import type { AuditReport } from '../views/audit';
import type { CheckReport, Report } from '../views/report';
import { checked, reportOn } from './checked';
import type { FolderRun, Following, Lens } from './facade';
import { Task } from './task';

/** The page is shipped beside dist/, so the link works offline and matches the installed version. */
export function documentationUrl(code: Code): string {
  return `${pathToFileURL(join(__dirname, '..', 'docs', 'findings.md')).href}#${code}`;
}

const ONE_CONTEXT = 'Only a check of files can take several contexts. Give one --context.';

/** The way to open clusters. */
export type ClusterAccess = Pick<Clusters, 'open' | 'contexts' | 'kuberc' | 'follow' | 'close'>;

/** A lens reads files only through `tree`, and clusters only through `clusters`. It closes `clusters` with itself. */
export function createLens(host: Host, tree: Tree = diskTree(), clusters: ClusterAccess = new Clusters(host)): Lens {
  return new Facade(host, tree, clusters);
}

class Facade implements Lens {
  private readonly host: Host;
  private readonly editor: OpenFiles;
  private following = false;
  /** Besides the open files, these hear that the kubeconfig has changed. */
  private readonly followers = new Set<() => void>();
  /** What an open file is checked against offline. */
  private empty: Promise<Cluster> | undefined;

  constructor(
    host: Host,
    tree: Tree,
    private readonly clusters: ClusterAccess,
  ) {
    this.host = { ...host, kuberc: this.clusters.kuberc, clusters: (options) => this.allClusters(options) };
    this.editor = new OpenFiles(this.host, tree, (options) => this.cluster(options));
  }

  check(run: Run): Promise<CheckReport> {
    return this.begin(run, run.settings, { missedLines: missedLinesOf(run) }).perform((task) =>
      this.checked(run, task),
    );
  }

  patch(request: PatchRequest, run: Run): Promise<CheckReport> {
    return this.named(request.target, request, run);
  }

  inspect(target: string, run: Run): Promise<CheckReport> {
    return this.named(target, undefined, run);
  }

  snapshot(run: Run): Promise<{ text: string; report: Report }> {
    const parts = { recorder: new Recorder(), missedLines: missedLinesOf(run) };
    return this.begin(run, run.settings, parts).perform(async (task) => {
      const report = await this.checked(run, task);
      return { text: await task.snapshot(), report };
    });
  }

  async audit(selection: Selection, run: AuditRun): Promise<{ report: AuditReport; snapshot?: string }> {
    if (run.options.offline) throw new InputError('An audit reads a cluster. Leave out --offline.');
    const [{ audit }, { auditReport }] = await Promise.all([import('../audit/audit'), import('../views/audit')]);
    const recorder = run.records ? new Recorder() : undefined;
    return this.begin(run, run.editor?.settings, { recorder }).perform(async (task) => {
      const { scene } = task;
      const report = await task.finish(auditReport(await audit(selection, scene, run), scene.workspace.cwd), []);
      return { report, snapshot: run.records ? await task.snapshot() : undefined };
    });
  }

  open(request: OpenRequest): OpenFile {
    this.followKubeconfig();
    return this.editor.open(request);
  }

  follow(onChange: () => void): Following {
    this.followKubeconfig();
    const subscriptions = new Subscriptions(this.cluster, onChange);
    this.followers.add(onChange);
    return {
      cluster: subscriptions.cluster,
      // A check during an outage reads nothing through these, and they must still tell when it ends.
      sweep: () => (subscriptions.hasOutage ? undefined : subscriptions.sweep()),
      close: () => {
        this.followers.delete(onChange);
        subscriptions.close();
      },
    };
  }

  hold(file: string, text: string | undefined): void {
    this.editor.hold(file, text);
  }

  read(file: string): Promise<string> {
    return this.editor.tree.read(file);
  }

  checkFolder(folder: string, settings: Settings, { following, ...run }: FolderRun, again = false): Promise<Report> {
    const task = again
      ? new Task(this.editor.workspace(settings), new Secrecy(findFeeds), this.cluster, run.signal)
      : this.begin(run, settings, { missedLines: new MissedLines(run.signal, definesUnits) });
    if (following) task.readFrom(following.cluster);
    const check = async (): Promise<Report> => {
      const gatherer = new Gatherer(task.newScene(), { ...run, options: {} });
      return reportOn(await gatherer.folder(folder), task, gatherer.planning);
    };
    return task.perform(() => task.scene.workspace.withLines(check));
  }

  async branches(folder: string): Promise<string[]> {
    const { tree, env } = this.begin({ folder }).scene.environment;
    return branchesOf(new Git((await checkoutAround(tree, folder)) ?? folder, env));
  }

  covers(folder: string, file: string): Promise<boolean> {
    return new GitIgnore(this.editor.tree, folder).covers(file);
  }

  fileChanged(path: string): void {
    this.editor.changedOnDisk(path);
  }

  knownAs(path: string): 'file' | 'folder' | undefined {
    return this.editor.read.knownAs(path);
  }

  contexts({ kubeconfig }: Settings): Promise<{ names: string[]; current?: string }> {
    return this.clusters.contexts(kubeconfig || undefined);
  }

  releases(chart: string, settings: Settings, file: string): Promise<{ release: string; namespace: string }[]> {
    return this.begin({}, settings).perform(({ scene }) => releasesToChoose(chart, file, scene));
  }

  async releaseRule(
    chart: string,
    release: string,
    namespace: string,
    settings: Settings,
    file?: string,
  ): Promise<TextEdit[]> {
    return releaseRule({ chart, file, release, namespace }, this.editor.workspace(settings));
  }

  close(): void {
    this.editor.close();
    this.clusters.close();
  }

  private readonly cluster = (options: Options): Promise<Cluster> => {
    const { kubeconfig, context, snapshot } = options;
    if (options.contexts ?? options.allContexts) return Promise.reject(new InputError(ONE_CONTEXT));
    if (options.offline) {
      return (this.empty ??= import('../offline/empty').then(({ offlineCluster, NO_CONTEXT }) =>
        offlineCluster(NO_CONTEXT, [], false),
      ));
    }
    if (this.host.trusted || snapshot) return this.clusters.open({ kubeconfig, context, snapshot });
    const why = 'No cluster is contacted in an untrusted workspace. Trust it to check this file.';
    return Promise.reject(new Undecided('untrusted', why));
  };

  private followKubeconfig(): void {
    if (this.following) return;
    this.following = true;
    this.clusters.follow(() => {
      this.editor.clusterChanged();
      for (const onChange of this.followers) onChange();
    });
  }

  private async allClusters({ kubeconfig, snapshot }: Options, first: readonly string[] = []): Promise<Cluster[]> {
    const { names } = await this.clusters.contexts(kubeconfig, snapshot);
    const opened = await Promise.allSettled(
      [...new Set([...first, ...names])].map((context) => this.cluster({ kubeconfig, snapshot, context })),
    );
    return opened.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []));
  }

  private begin(
    run: Partial<Pick<Run, 'signal' | 'folder' | 'options' | 'base'>>,
    settings: Settings = {},
    { recorder, missedLines }: { recorder?: Recorder; missedLines?: MissedLines } = {},
  ): Task {
    const secrecy = new Secrecy(findFeeds);
    const { host } = this;
    const workspace = new Workspace(this.editor.tree, settings, {
      ...host,
      cwd: run.folder ?? host.cwd,
      missedLines,
      byContent: run.base === undefined ? undefined : new Map(),
      clusters: (options) => this.allClusters(options, run.options?.contexts),
      log: (message) => host.log(secrecy.hide(message)),
      showDownload: (what) => host.showDownload?.(secrecy.hide(what)) ?? ((): void => undefined),
    });
    return new Task(workspace, secrecy, this.cluster, run.signal, recorder);
  }

  private checked(run: Run, task: Task): Promise<CheckReport> {
    return checked(
      run,
      task,
      async ({ kubeconfig, snapshot }) => (await this.clusters.contexts(kubeconfig, snapshot)).names,
    );
  }

  private named(target: string, patch: PatchRequest | undefined, run: Run): Promise<CheckReport> {
    return this.begin(run).perform(async (task) => {
      const unit = await namedUnit(target, patch, run.options, task.scene);
      return reportOn({ units: [unit], notes: [] }, task);
    });
  }
}

/** A file as input is told from the others of its unit by its lines. */
function missedLinesOf({ withEveryLine, options, signal }: Run): MissedLines | undefined {
  return withEveryLine || options.files ? undefined : new MissedLines(signal);
}
