import type { Cluster, Reader } from '../cluster/cluster';
import type { KubeObject } from '../engine/object';
import type { Manifest, SourceProblem } from '../manifest/manifest';
import type { Options } from '../options/options';
import type { ChartRelease } from './tools/helm-release';
import type { Verdict } from './verdict';

/** The objects of one file, chart or kustomization, and the flags that hold for all of them. */
export interface Batch {
  manifests: readonly Manifest[];
  problems: readonly SourceProblem[];
  /** What beats an object's own comments: the command line. */
  given: Options;
  /** What they beat: rules, then settings. */
  fallback: Options;
  /** The words that name this input to the applier's command. */
  input: string[];
  /** The file that stands for it where a finding has no line: the manifest, Chart.yaml or the kustomization. */
  entry: string;
  /** The folder of the chart or kustomization. */
  renderedFrom?: string;
  /** Every file that rendering read. */
  sources?: readonly string[];
  chart?: ChartRelease;
  /** Objects that are not checked, but count as present: a new release's `crds/`. */
  installsFirst?: readonly KubeObject[];
  /** Said of each of its objects. */
  note?: string;
  /** Answers that belong to no manifest: pruned objects, or why the input as a whole was not checked. */
  extras?: Verdict[];
}

export interface Connection {
  cluster: Cluster;
  reader: Reader;
}

/** Opens the cluster that the flags name. Rejects with `Unavailable`. */
export type Connect = (options: Options) => Promise<Connection>;
