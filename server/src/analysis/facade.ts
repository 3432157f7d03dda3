import type { OpenFile, OpenRequest } from '../editor/file';
import type { TextEdit } from '../manifest/manifest';
import type { Run } from '../planning/gather';
import type { PatchRequest } from '../tools/kubectl/named';
import type { Settings } from '../units/workspace';
import type { Report } from '../views/report';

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
