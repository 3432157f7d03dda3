import { basename } from 'node:path';
import type { Cluster } from '../cluster/cluster';
import { Clusters } from '../cluster/clusters';
import { Recorder } from '../cluster/recorder';
import { shellText } from '../findings/fixes/commands';
import { notChecked } from '../findings/not-checked';
import type { TextEdit } from '../manifest/manifest';
import type { Options } from '../options/options';
import { filesUnder } from '../tree/tree';
import type { Batch, Connect } from './batch';
import { Checker } from './checker';
import { OpenFiles } from './editor/open-files';
import { Excerpts } from './excerpts';
import type { Host, Lens, OpenFile, OpenRequest, PatchRequest, Run, Settings } from './facade';
import { Gatherer, STDIN } from './inputs/gather';
import { Workspace } from './inputs/workspace';
import { checkNamed } from './named-object';
import type { Report } from './report';
import { Undecided } from './tools/lookup';
import { ObjectView } from './views/object';

export function createLens(host: Host): Lens {
  return new Facade(host);
}

class Facade implements Lens {
  private readonly clusters: Clusters;
  private readonly editor: OpenFiles;
  private following = false;
  private stdin = '';
  /** Of the latest check. */
  private excerpts: Excerpts | undefined;

  constructor(private readonly host: Host) {
    this.clusters = new Clusters(host);
    this.editor = new OpenFiles(host, (options) => this.cluster(options));
  }

  check(run: Run): Promise<Report> {
    return this.run(this.editor.workspace({}), run, (gatherer) => gatherer.inputs());
  }

  patch(request: PatchRequest, run: Run): Promise<Report> {
    return this.named(request.target, request, run);
  }

  inspect(target: string, run: Run): Promise<Report> {
    return this.named(target, undefined, run);
  }

  async snapshot(run: Run): Promise<{ text: string; report: Report }> {
    const recorder = new Recorder();
    const report = await this.run(
      this.editor.workspace({}),
      run,
      (gatherer) => gatherer.inputs(),
      (cluster) => recorder.wrap(cluster),
    );
    return { text: await recorder.text(), report };
  }

  sourceLines(file: string): Promise<string[]> {
    return (this.excerpts ?? new Excerpts([], new Set(), this.editor.tree)).linesOf(
      file,
      file === STDIN ? this.stdin : undefined,
    );
  }

  open(request: OpenRequest): OpenFile {
    if (!this.following) this.clusters.follow(() => this.editor.clusterChanged());
    this.following = true;
    return this.editor.open(request);
  }

  async checkFolder(folder: string, settings: Settings, run: Omit<Run, 'options'>): Promise<Report> {
    const all = await filesUnder(this.editor.tree, folder, ({ name }) => name !== '.git' && name !== 'node_modules');
    const files = all.filter((file) => /\.(ya?ml|json)$/.test(file) || basename(file) === 'Kustomization');
    return this.run(new Workspace(this.editor.tree, settings, this.host), { ...run, options: {} }, (gatherer) =>
      gatherer.files(files),
    );
  }

  fileChanged(file: string): void {
    this.editor.fileChanged(file);
  }

  contexts({ kubeconfig }: Settings): Promise<{ names: string[]; current?: string }> {
    return this.clusters.contexts(kubeconfig || undefined);
  }

  async releaseRule(chart: string, release: string, namespace: string, settings: Settings): Promise<TextEdit[]> {
    const { rules } = this.editor.workspace(settings);
    return rules.addRule(chart, shellText([`--release=${release}`, `--namespace=${namespace}`]), settings.root);
  }

  close(): void {
    this.editor.close();
    this.clusters.close();
  }

  private cluster({ kubeconfig, context, snapshot }: Options): Promise<Cluster> {
    if (this.host.trusted || snapshot) return this.clusters.open({ kubeconfig, context, snapshot });
    return Promise.reject(
      new Undecided(
        notChecked('untrusted', 'No cluster is contacted in an untrusted workspace. Trust it to check this file.'),
      ),
    );
  }

  /** One run reads each thing once, and nothing from an earlier run. */
  private connector(wrap: (cluster: Cluster) => Cluster = (cluster) => cluster): Connect {
    const opened = new Map<Cluster, Cluster>();
    return async (options) => {
      const found = await this.cluster(options);
      if (!opened.has(found)) found.forget();
      const cluster = opened.get(found) ?? wrap(found);
      opened.set(found, cluster);
      return { cluster, reader: cluster.reader };
    };
  }

  private async run(
    workspace: Workspace,
    run: Run,
    gather: (gatherer: Gatherer) => Promise<Batch[]>,
    wrap?: (cluster: Cluster) => Cluster,
  ): Promise<Report> {
    const connect = this.connector(wrap);
    const gatherer = new Gatherer(workspace, connect, run);
    const batches = await gather(gatherer);
    this.stdin = gatherer.stdin ?? this.stdin;
    const { checked, problems } = await new Checker(connect, workspace.tree, workspace.cwd).check(
      batches,
      run.onProgress,
    );
    run.signal?.throwIfAborted();
    const rendered = batches.flatMap(({ sources = [], problems, renderedFrom }) =>
      renderedFrom ? [...sources, ...problems.map(({ location }) => location.file)] : [],
    );
    if (!this.following) this.excerpts = new Excerpts(checked, new Set(rendered), workspace.tree);
    return { objects: checked.map((each) => new ObjectView(each, workspace.cwd)), problems };
  }

  private async named(target: string, patch: PatchRequest | undefined, { options }: Run): Promise<Report> {
    const verdict = await checkNamed(target, patch, options, this.connector());
    const batch: Batch = { manifests: [], problems: [], given: options, fallback: {}, input: [], entry: '' };
    const view = new ObjectView({ verdict, batch, options }, this.host.cwd);
    view.findings = view.findings.map((finding) => ({ ...finding, locations: [] }));
    return { objects: [view], problems: [] };
  }
}
