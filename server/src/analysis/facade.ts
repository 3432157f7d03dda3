import type { TextEdit } from '../manifest/manifest';
import type { Options } from '../options/options';
import type { ObjectReport, Report } from './report';

/** What the program around the facade provides. */
export interface Host {
  env: NodeJS.ProcessEnv;
  cwd: string;
  log(message: string): void;
  /** Asked before a context's login program first runs. Absent means yes. */
  mayLogIn?: (context: string, command: string) => Promise<boolean>;
  /** False in an untrusted workspace: no cluster is contacted and nothing is rendered. */
  trusted: boolean;
}

export interface Run {
  /** The command line's flags. With no input among them: whatever `.applylens.yaml` covers. */
  options: Options;
  /** Read for `-f -`. */
  stdin?: () => Promise<Uint8Array>;
  onProgress?: (done: number, total: number) => void;
  signal?: AbortSignal;
}

export interface PatchRequest {
  /** `KIND/NAME`. */
  target: string;
  patch: string;
  type: 'strategic' | 'merge' | 'json';
  subresource?: 'scale';
}

/** The editor's settings for one file. `kubeconfig` and the program paths must come from user scope. */
export interface Settings {
  context?: string;
  namespace?: string;
  flags?: string;
  kubeconfig?: string;
  helmPath?: string;
  kustomizePath?: string;
  /** The workspace folder: relative paths in `flags` start here, and rendering reads nothing outside it. */
  root?: string;
  /** The overlay that the user chose for files that several kustomizations share. */
  overlay?: string;
}

/** What an open file shows. */
export interface FileReport extends Report {
  /** The `version` of the text that it is about. */
  version: number;
  /** Findings and problems have only this file's locations, and `not-checked` stands once for each cause. */
  objects: ObjectReport[];
  /** Every kustomization that could be meant, if there are several. */
  overlays: string[];
  /** Set when a chart's release cannot be inferred. */
  unresolvedChart?: { chart: string; candidates: { release: string; namespace: string }[] };
}

/** A file in an editor. Reports arrive through the callback given to `open`, never an older one after a newer. */
export interface OpenFile {
  update(text: string, version: number): void;
  configure(settings: Settings): void;
  /** On save and focus: reads again what cannot be watched. */
  refresh(): void;
  /** The report for the current text, once there is one. */
  current(): Promise<FileReport>;
  /** A report under other flags, such as `{ serverSide: true }`. It is not published. */
  whatIf(options: Options): Promise<FileReport>;
  /** Asks the server's dry run, and publishes the result. A refusal stays until the text changes. */
  confirm(): Promise<FileReport>;
  close(): void;
}

export interface OpenRequest {
  /** An absolute path, or a URI for a document that has never been saved. */
  file: string;
  text: string;
  version: number;
  settings: Settings;
  onReport: (report: FileReport) => void;
}

/** All that lsp/ and cli/ call. A wrong call rejects with an InputError. */
export interface Lens {
  check(run: Run): Promise<Report>;
  /** What an imperative `kubectl patch` would do. */
  patch(request: PatchRequest, run: Run): Promise<Report>;
  /** A live object named `KIND/NAME`, for its `ownership()`. */
  inspect(target: string, run: Run): Promise<Report>;
  /** The text of a snapshot of what these inputs need, and what the check found on the way. */
  snapshot(run: Run): Promise<{ text: string; report: Report }>;
  /** The lines of a file that a report points into, with Secret values masked. */
  sourceLines(file: string): Promise<string[]>;

  open(request: OpenRequest): OpenFile;
  /** Every manifest, chart and kustomization below a folder, as it would be checked if it were open. */
  checkFolder(folder: string, settings: Settings, run: Omit<Run, 'options'>): Promise<Report>;
  /** Tells the facade that a file changed on disk. */
  fileChanged(file: string): void;
  contexts(settings: Settings): Promise<{ names: string[]; current?: string }>;
  /** The edit to the nearest `.applylens.yaml` that adds a rule naming a chart's release. */
  releaseRule(chart: string, release: string, namespace: string, settings: Settings): Promise<TextEdit[]>;
  close(): void;
}
