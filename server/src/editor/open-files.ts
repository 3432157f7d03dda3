import { basename, isAbsolute } from 'node:path';
import type { Cluster } from '../cluster/cluster';
import { identityOf } from '../engine/object';
import type { Options } from '../options/options';
import { gitOpsOf } from '../planning/starts';
import { MissedLines, type Render } from '../render/missed-lines';
import { TOOLS } from '../tools/tools';
import type { Tree } from '../tree/tree';
import { withUnsaved } from '../tree/unsaved';
import { type Host, Workspace } from '../units/workspace';
import type { FileSettings, OpenFile, OpenRequest } from './file';
import { type Surroundings, WatchedFile } from './open-file';
import { ReadFiles } from './read-files';

/** A change to one of these can change how any file is applied. */
const STRUCTURAL = /^(\.applylens\.yaml|Chart\.yaml|kustomization(\.ya?ml)?)$/i;

/** The editor needs the lines of such a render, to know which files its definitions are written in. */
export function definesUnits({ objects }: Render): boolean {
  return objects.some((object) => gitOpsOf(identityOf(object), { tools: TOOLS }) !== undefined);
}

/** The files that are open, their unsaved text, and who must hear of a change to which. */
export class OpenFiles implements Surroundings {
  readonly tree: Tree;
  readonly read: ReadFiles;
  /** The editor's text of each file that it has. */
  readonly unsaved = new Map<string, string>();
  private readonly host: Host;
  private readonly watched = new Set<WatchedFile>();
  private readonly workspaces = new Map<string, Workspace>();

  constructor(
    host: Host,
    private readonly saved: Tree,
    readonly cluster: (options: Options) => Promise<Cluster>,
  ) {
    this.host = { ...host, missedLines: new MissedLines(undefined, (render) => this.needsLines(render)) };
    this.read = new ReadFiles(withUnsaved(saved, this.unsaved), host.onFolderRead);
    this.tree = this.read.tree;
  }

  open(request: OpenRequest): OpenFile {
    this.hold(request.file, request.text);
    const file = new WatchedFile(request, this);
    this.watched.add(file);
    return file;
  }

  /** Files that differ only in which units they show share their renders. */
  workspace({ overlay, hiddenUnits, ...settings }: FileSettings): Workspace {
    const key = JSON.stringify(settings);
    const workspace = this.workspaces.get(key) ?? new Workspace(this.tree, settings, this.host);
    this.workspaces.set(key, workspace);
    return workspace;
  }

  /** The text that the editor has for a file, whether or not that file is checked. Undefined once it has none. */
  hold(file: string, text: string | undefined): void {
    const before = this.unsaved.get(file);
    if (!isAbsolute(file) || before === text) return;
    if (text === undefined) this.unsaved.delete(file);
    else this.unsaved.set(file, text);
    // No event may have told of a file that is new on the disk, or that never reached it.
    this.fileChanged(file, before === undefined || text === undefined);
  }

  closed(file: WatchedFile): void {
    this.watched.delete(file);
  }

  /** A folder that comes or goes has one event, which stands for all that is in it. */
  changedOnDisk(path: string): void {
    const below = this.read.below(path);
    for (const file of below) this.fileChanged(file);
    this.fileChanged(path, true, below.length > 0);
    if (below.length > 0) return;
    const afterLook = (kind: string | undefined): void => {
      if (kind === 'folder') this.fileChanged(path, true, true);
    };
    this.saved.kind(path).then(afterLook, () => undefined);
  }

  /** Most other charts are rendered only to learn what they read. */
  private needsLines(render: Render): boolean {
    return render.files.some((file) => this.unsaved.has(file)) || definesUnits(render);
  }

  /** A file that appears on disk may be a chart's new template, which no render has read yet. */
  private fileChanged(file: string, onDisk = true, isFolder = false): void {
    const structural = isFolder || STRUCTURAL.test(basename(file));
    for (const workspace of this.workspaces.values()) {
      workspace.renders.changed(file, onDisk);
      if (onDisk) workspace.checkouts.changed(file);
      if (structural) workspace.forget();
    }
    for (const open of this.watched) {
      if (open.file === file) continue;
      if (structural) open.sourcesChanged();
      else open.otherFileChanged({ file, mayBeNew: onDisk });
    }
  }

  clusterChanged(): void {
    for (const file of this.watched) file.clusterChanged();
  }

  log(message: string): void {
    this.host.log(message);
  }

  close(): void {
    for (const file of this.watched) file.close();
  }
}
