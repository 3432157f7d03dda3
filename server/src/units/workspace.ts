import { isAbsolute, relative, sep } from 'node:path';
import type { LoginHost } from '../cluster/http/credentials';
import type { Cluster } from '../cluster/cluster';
import type { Kuberc } from '../cluster/kubeconfig/kuberc';
import type { Shell } from '../findings/fixes/shell';
import type { Location } from '../manifest/manifest';
import { parseFlags, pathsIn } from '../options/flags';
import { mergeOptions, type Options } from '../options/options';
import { Rules } from '../options/rules';
import type { RenderEnvironment } from '../render/environment';
import { Overlays } from '../render/kustomize/overlays';
import { Checkouts } from '../tree/checkout';
import { Confinement } from '../tree/confinement';
import { StoredTree } from '../tree/stored';
import type { Tree } from '../tree/tree';
import { Renders } from './renders';

/** What the program around the facade provides. */
export interface Host extends LoginHost {
  env: NodeJS.ProcessEnv;
  cwd: string;
  log(message: string): void;
  /** The shell that offered commands are quoted for. */
  shell?: Shell;
  /** The user's preferences for kubectl. The facade provides them. */
  kuberc?: () => Promise<Kuberc>;
  /** The cluster of each context that can be opened, the likeliest first. None is contacted. The facade provides them. */
  clusters?: (options: Options) => Promise<Cluster[]>;
  /** Shows that something is being downloaded, until the function that it returns is called. */
  showDownload?: (what: string) => () => void;
  /** Hears of the folder of each file that is read, so that it can be watched. */
  onFolderRead?: (folder: string) => void;
  /** Set for the open files, and for a run that shows only the lines of its findings. */
  missedLines?: RenderEnvironment['missedLines'];
  /** Set for a review. */
  byContent?: RenderEnvironment['byContent'];
  /** False in an untrusted workspace: no cluster is contacted and nothing is rendered. */
  trusted: boolean;
}

/** The editor's settings for one file. `kubeconfig`, `fetch`, `lookup` and the program paths must come from user scope. */
export interface Settings {
  context?: string;
  namespace?: string;
  flags?: string;
  /** The flags in the user's own settings. Only the paths that these name can lie outside the checkout. */
  ownFlags?: string;
  kubeconfig?: string;
  helmPath?: string;
  kustomizePath?: string;
  fetch?: boolean;
  lookup?: boolean;
  runHelmfile?: boolean;
  /** The workspace folder: relative paths in `flags` start here. Where there is no git, it counts as the checkout. */
  root?: string;
  /** For files that several units share: the folder of the one to show. */
  overlay?: string;
}

/** The files around an input under one set of settings: rules, kustomizations, and the programs that render. */
export class Workspace {
  /** It refuses to follow a link out of a checkout. */
  readonly tree: Tree;
  readonly confinement: Confinement;
  readonly rules: Rules;
  readonly overlays: Overlays;
  readonly environment: RenderEnvironment;
  readonly renders: Renders;
  /** Where commands are taken to be run. */
  readonly cwd: string;
  readonly trusted: boolean;
  private readonly stored = new Map<string, { files: StoredTree; workspace: Workspace }>();
  private parsed: Promise<Options> | undefined;

  constructor(
    /** `tree` is the one to read through. */
    readonly files: Tree,
    readonly settings: Settings,
    readonly host: Host,
    readonly checkouts = new Checkouts(host.env),
    /** Set if this is a checkout as git stores it: the workspace as it is on the disk. */
    readonly local?: Workspace,
  ) {
    const { helmPath, kustomizePath, root } = settings;
    this.cwd = root ?? host.cwd;
    this.confinement = new Confinement(files, this.cwd);
    this.tree = this.confinement.tree;
    this.environment = {
      tree: this.tree,
      env: host.env,
      helmPath,
      kustomizePath,
      folder: root,
      missedLines: host.missedLines,
      byContent: host.byContent,
      chartsRead: new WeakMap(),
    };
    this.renders = local?.renders.over(this.environment) ?? new Renders(this.environment);
    this.rules = local?.rules ?? new Rules(this.confinement);
    this.overlays = local?.overlays ?? new Overlays(this.environment);
    this.trusted = host.trusted;
  }

  /** The flags that hold for these files when no comment says otherwise. The first file's rules win. */
  async fallback(...files: string[]): Promise<Options> {
    const rules = await Promise.all(files.filter(isAbsolute).map((file) => this.rules.optionsFor(file)));
    return mergeOptions([...rules, await (this.parsed ??= this.fromSettings())]);
  }

  /** Whether the command line, or else the user's own setting, allows downloads, a chart's reads of the cluster, or helmfile. */
  allows(flag: 'fetch' | 'lookup' | 'runHelmfile', options: Options): boolean {
    return (options[flag] ?? this.settings[flag]) === true;
  }

  /** Shows the progress of a download. `what` is a phrase: "the chart podinfo 6.5.0". */
  async download<T>(what: string, work: () => Promise<T>): Promise<T> {
    this.host.log(`Downloading ${what}`);
    const end = this.host.showDownload?.(what);
    try {
      return await work();
    } finally {
      end?.();
    }
  }

  /** Does work that shows lines, and does it again if it has asked for some that were left for later. */
  withLines<T>(work: () => Promise<T>): Promise<T> {
    return this.host.missedLines?.repeating(work) ?? work();
  }

  /** A path as a command would name it. */
  shorten(path: string): string {
    if (!isAbsolute(path)) return '-';
    const way = relative(this.cwd, path) || '.';
    if (way.split(sep)[0] === '..' || isAbsolute(way)) return path;
    return way.startsWith('-') ? `.${sep}${way}` : way;
  }

  /** A place as a sentence names it: `apps/web.yaml:12`. */
  nameOf({ file, range }: Location): string {
    return `${this.shorten(file)}:${range.start.line + 1}`;
  }

  /** The same workspace with other files in it. No render is shared. */
  over(tree: Tree, checkouts = this.checkouts): Workspace {
    return new Workspace(tree, this.settings, this.host, checkouts);
  }

  /** The same workspace, in which nothing is downloaded whatever the flags say. */
  withoutDownloads(): Workspace {
    const allows: Workspace['allows'] = (flag, options) => flag !== 'fetch' && this.allows(flag, options);
    return Object.assign(Object.create(this) as Workspace, { allows });
  }

  /** The workspace as a controller gets it, which is what git stores. If git knows nothing of `root`, it is this one. */
  async asStored(root: string): Promise<Workspace> {
    const checkout = this.trusted && !this.local ? await this.checkouts.at(root) : undefined;
    if (!checkout) return this;
    let stored = this.stored.get(root);
    if (!stored) {
      const files = new StoredTree(this.files, this.checkouts.commitAt(root));
      stored = { files, workspace: new Workspace(files, this.settings, this.host, this.checkouts, this) };
      this.stored.set(root, stored);
    }
    for (const file of stored.files.follow(checkout)) stored.workspace.renders.changed(file, true);
    return stored.workspace;
  }

  /** Call it when a rules file, a chart's Chart.yaml or a kustomization changes, appears or goes. */
  forget(): void {
    this.confinement.forget();
    this.rules.forget();
    this.overlays.forget();
  }

  private async fromSettings(): Promise<Options> {
    const { context, namespace, kubeconfig, flags, ownFlags } = this.settings;
    const named = Object.fromEntries(Object.entries({ context, namespace, kubeconfig }).filter(([, value]) => value));
    const parse = (text?: string): Options => (text ? parseFlags(text, this.cwd, 'settings') : {});
    const given = parse(flags);
    const paths = pathsIn(given);
    const own = paths.length > 0 ? pathsIn(parse(ownFlags)) : [];
    await this.confinement.requireInside(
      paths.filter((path) => !own.includes(path)),
      this.cwd,
    );
    return mergeOptions([named, given]);
  }
}
