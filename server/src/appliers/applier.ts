import type { Json } from '../engine/json';
import type { KubeObject } from '../engine/object';
import type { Target, WriteResult } from '../engine/write';

export type Tool = 'kubectl' | 'helm' | 'argocd' | 'flux';

/** One way of applying, with all that it needs already looked up. */
export interface Applier {
  tool: Tool;
  serverSide: boolean;
  manager: string;
  force: boolean;
  /** How a message names it, as the subject of a sentence: "`kubectl apply --server-side`", "An Argo CD sync". */
  subject: string;
  /** The command line without its input, if a person runs one: `kubectl apply --server-side`. */
  words?: string[];
  /** The same with `--force-conflicts`, if the tool has that flag and it is off. */
  forced?: () => Applier;
  /** Pure. The manifest has its namespace filled in. */
  predict(manifest: KubeObject, target: Target): Prediction;
}

/** What every applier returns. Findings come from comparing it with the live object and the manifest. */
export interface Prediction {
  result: WriteResult;
  /** The manifest as the tool sends it: with the tool's own labels, without last-applied. */
  sent: KubeObject;
  /** The tool's record of what it applied before: last-applied, or the object in the Helm release. */
  base?: KubeObject;
  /** The managers whose fields the applier adopts during this apply, as in the move to server-side apply. */
  adopted?: string[];
  /** The first write that the tool sends, for a dry run. Absent if it sends none. */
  request?: Request;
  /** A clause that says why the tool leaves fields as they are though the manifest differs, if it does. */
  leavesAlone?: string;
}

export interface Request {
  type: 'apply' | 'strategic' | 'merge' | 'json' | 'create' | 'replace';
  body: Json;
  subresource?: string;
}
