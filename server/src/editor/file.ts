import type { Options } from '../options/options';
import type { Settings } from '../units/workspace';
import type { ObjectReport, Report } from '../views/report';

/** What an open file shows. */
export interface FileReport extends Report {
  /** The `version` of the text that it is about. */
  version: number;
  /** Findings and problems have only this file's locations, and `not-checked` stands once for each cause. */
  objects: ObjectReport[];
  /** The folders of the units that hold the file, if there are several. */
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
