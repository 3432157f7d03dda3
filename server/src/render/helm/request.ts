import { isAbsolute, join, resolve } from 'node:path';
import { type JsonObject, type Pointer, stringifyJson } from '../../engine/json';
import type { Location, Manifest } from '../../manifest/manifest';
import type { Tree } from '../../tree/tree';

/** All that decides what `helm template` prints. */
export interface ChartRequest {
  /** A folder of the tree, or a chart from elsewhere. */
  chart: string | PackedChart;
  release: string;
  namespace: string;
  /** The weakest first. Several `set` layers at the end take effect in Helm's own order of their flags. */
  values: readonly ValuesLayer[];
  /** Files that are merged, in order, to take the place of the chart's values.yaml. A relative path is in the chart. */
  defaults?: readonly string[];
  /** Takes the place of values.yaml too: `--reuse-values` keeps that of the release. */
  storedDefaults?: JsonObject;
  /** Takes the place of the version in Chart.yaml. */
  version?: string;
  /** Dependencies that charts/ lacks. */
  subcharts?: readonly PackedChart[];
  /** Entries that are added to the `dependencies` of Chart.yaml. Their charts are among `subcharts`. */
  dependencies?: readonly JsonObject[];
  /** Where an object or an error is shown if it has no line in the tree. */
  home?: Location;
  isUpgrade: boolean;
  kubeVersion?: string;
  apiVersions?: readonly string[];
  /** Set if Helm itself asks the cluster. The chart then sees `apiVersions` alone, and the version as the server spells it. */
  discovered?: { gitVersion: string; minor: string };
  /** The CRDs in crds/ are created before Helm asks the cluster, so the chart sees their APIs too. */
  createsDefinitions?: boolean;
  /** The chart's tests are printed too. */
  withTests?: boolean;
  /** Do not hold the values against values.schema.json. */
  skipsSchema?: boolean;
  /** The real render has no cluster either, as under Argo CD, so it is certain that `lookup` finds nothing. */
  isOffline?: boolean;
  /** What the cluster says to `lookup`, by `questionKey`. If this is absent, what `lookup` finds is uncertain. */
  found?: Record<string, JsonObject | null>;
}

/** A chart that is not in the tree. It has no lines to show or to edit. */
export interface PackedChart {
  name: string;
  version: string;
  /** By path below the chart, with `/`. */
  files: ReadonlyMap<string, Buffer>;
  /** Equal for equal files. */
  digest: string;
  /** Set if it was read from a folder. Its `file://` dependencies are read from the same tree, inside `root`. */
  origin?: { dir: string; root?: string; tree: Tree };
}

export type ValuesLayer = FileLayer | InlineLayer | SetLayer;

export interface FileLayer {
  type: 'file';
  /** A relative path is in the chart. */
  file: string;
  /** It counts as empty if it is missing. */
  optional?: boolean;
}

export interface InlineLayer extends GivenValues {
  type: 'inline';
  /** They are those of the release's last revision. */
  isStored?: true;
  values: JsonObject;
}

export interface SetLayer extends GivenValues {
  type: 'set' | 'set-string' | 'set-json' | 'set-file' | 'set-literal';
  /** As after the flag: `image.tag=2,debug=true`. The paths of `set-file` are absolute, or in the chart. */
  text: string;
}

interface GivenValues {
  /** Where it is written: a map, YAML in a string, or the value of one assignment. */
  origin?: { manifest: Manifest; pointer: Pointer };
  /** It comes from a Secret: it reaches no disk and no command line, and is masked wherever it ends up. */
  secret?: boolean;
}

export function isSetLayer(layer: ValuesLayer): layer is SetLayer {
  return layer.type !== 'file' && layer.type !== 'inline';
}

/** For each layer of values, the object that it is written in, if any. */
export function valuesHoldersOf({ values }: ChartRequest): (Manifest | undefined)[] {
  return values.map((layer) => (layer.type === 'file' ? undefined : layer.origin?.manifest));
}

/** A packed chart gets a folder that exists only in the copy that Helm reads. */
export function folderOf({ chart }: ChartRequest): string {
  return typeof chart === 'string' ? chart : resolve('/', '.packed', 'chart');
}

export function pathIn(request: ChartRequest, file: string): string {
  return isAbsolute(file) ? file : join(folderOf(request), file);
}

/** Where values are written makes no difference to Helm. */
export function keyOf({ chart, subcharts, values, home, ...rest }: ChartRequest): string {
  const layers = values.map((layer) => ({ ...layer, origin: undefined }));
  const charts = [chart, ...(subcharts ?? [])].map((each) => (typeof each === 'string' ? each : each.digest));
  return `helm ${stringifyJson([charts, layers, rest])}`;
}
