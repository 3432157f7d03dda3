import { gunzipSync } from 'node:zlib';
import { Unavailable } from '../../cluster/cluster';
import { type Fact, ifPresent, known } from '../../engine/fact';
import {
  at,
  isEmpty,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  parseJson,
  stringAt,
  stringifyJson,
} from '../../engine/json';
import { groupKindOf, type Identity, identityOf, type KubeObject, label } from '../../engine/object';
import { CONFIG_MAPS, type World, SECRETS } from '../../world/world';
import { readManifests } from '../../manifest/reader';
import { packedChart } from '../../render/helm/archive';
import type { PackedChart } from '../../render/helm/request';
import type { ChartRelease } from '../../units/unit';

/** What Helm's record says of a release. It may hold Secrets: it is never logged, shown or stored. */
export interface Release {
  /** False if there is no revision, or none that an upgrade would start from. */
  installed: boolean;
  /** The objects of the revision that an upgrade starts from. */
  objects: readonly KubeObject[];
  /** The user's values in that revision. */
  values?: JsonObject;
  /** The chart of that revision. Undefined if it has subcharts, which a record leaves out. */
  chart(): PackedChart | undefined;
  /** The same without its subcharts, and the objects that its own templates gave. */
  topChart?: () => { chart: PackedChart; objects: KubeObject[] } | undefined;
  sources?: () => ReleaseSources;
  chartName?: string;
  chartVersion?: string;
  /** The chart's own values in that revision. */
  defaults?: JsonObject;
  /** Whether that revision shows that a post-renderer has changed what the chart rendered. */
  isPostRendered?: boolean;
  baseIsServerSide: boolean;
  newestIsServerSide: boolean;
  /** As in `helm history`: deployed, failed, pending-upgrade. */
  newestStatus?: string;
  /** Why Helm refuses to upgrade, as a clause. */
  blocked?: string;
}

/** The texts of a recorded chart without its subcharts, and the hooks that it rendered. */
export interface ReleaseSources {
  templates: string[];
  files: string[];
  hooks: KubeObject[];
}

export type ReleaseName = Omit<ChartRelease, 'major'>;

interface ReleaseRevision {
  chart?: string;
  chartVersion?: string;
  namespace?: string;
  serverSide: boolean;
  isPostRendered: boolean;
  values?: JsonObject;
  defaults?: JsonObject;
  objects: () => KubeObject[];
  packed: () => PackedChart | undefined;
  topChart: NonNullable<Release['topChart']>;
  sources: () => ReleaseSources;
}

const FROM_SUBCHART = /^# Source: [^/\n]+\/charts\//m;
const LARGEST_RECORD = 256 * 1024 * 1024;
export const NO_RELEASE: Release = {
  installed: false,
  objects: [],
  chart: () => undefined,
  baseIsServerSide: false,
  newestIsServerSide: false,
};
const revisions = new WeakMap<KubeObject, ReleaseRevision>();

/** Never absent: with no record, the release is one that is not installed. */
export async function readRelease(world: World, name: string, namespace: string): Promise<Fact<Release>> {
  const query = { namespace, labels: { owner: 'helm', name } };
  const secrets = await world.list(SECRETS, query);
  if (secrets.is === 'unreadable') return secrets;
  // HELM_DRIVER can put the records in ConfigMaps instead.
  const records = ifPresent(secrets)?.length ? secrets : await world.list(CONFIG_MAPS, query);
  return known(releaseIn(newestFirst(ifPresent(records) ?? []), name));
}

function releaseIn(history: readonly KubeObject[], name: string): Release {
  const [newest] = history;
  const status = label(newest, 'status') ?? 'uninstalled';
  if (!newest || status === 'uninstalled') return NO_RELEASE;
  const deployed = history.find((secret) => label(secret, 'status') === 'deployed');
  const base = revisionOf(deployed ?? newest);
  const startable =
    !status.startsWith('pending') && (deployed !== undefined || ['failed', 'superseded'].includes(status));
  return {
    installed: true,
    objects: base.objects(),
    values: base.values,
    defaults: base.defaults,
    chart: base.packed,
    topChart: base.topChart,
    sources: base.sources,
    chartName: base.chart,
    chartVersion: base.chartVersion,
    isPostRendered: base.isPostRendered,
    baseIsServerSide: base.serverSide,
    newestIsServerSide: revisionOf(newest).serverSide,
    newestStatus: status,
    blocked: startable
      ? undefined
      : `The newest revision of the release ${name} is ${status}. Wait for it, or roll back`,
  };
}

/** Whether a chart's object is this one, at whichever version. An identity without a namespace is cluster-scoped. */
export function isSameObject(object: KubeObject, identity: Identity, releaseNamespace: string): boolean {
  if (stringAt(object, 'metadata', 'name') !== identity.name) return false;
  const { namespace = releaseNamespace, ...type } = identityOf(object);
  return groupKindOf(type) === groupKindOf(identity) && (!identity.namespace || namespace === identity.namespace);
}

/** Like `helm list`, this passes over a broken record: it is most likely of some other release. */
export function summaryOf(holder: KubeObject): Pick<ReleaseRevision, 'chart' | 'namespace' | 'values'> | undefined {
  try {
    return revisionOf(holder);
  } catch {
    return undefined;
  }
}

function newestFirst(holders: readonly KubeObject[]): KubeObject[] {
  return holders.toSorted((a, b) => Number(label(b, 'version')) - Number(label(a, 'version')));
}

function revisionOf(holder: KubeObject): ReleaseRevision {
  let revision = revisions.get(holder);
  if (!revision) revisions.set(holder, (revision = decodeRecord(holder)));
  return revision;
}

function decodeRecord(holder: KubeObject): ReleaseRevision {
  const record = unpack(holder);
  const text = stringAt(record, 'manifest') ?? '';
  let objects: KubeObject[] | undefined;
  let packed: PackedChart | undefined;
  let sources: ReleaseSources | undefined;
  return {
    chart: stringAt(record, 'chart', 'metadata', 'name'),
    chartVersion: stringAt(record, 'chart', 'metadata', 'version'),
    namespace: stringAt(record, 'namespace'),
    serverSide: stringAt(record, 'apply_method') === 'ssa',
    isPostRendered: showsPostRenderer(text),
    values: objectAt(record, 'config'),
    defaults: objectAt(record, 'chart', 'values'),
    objects: () => (objects ??= objectsIn(text, holder)),
    packed: () => (packed ??= wholeChartIn(record)),
    topChart: () => {
      const chart = topChartIn(record);
      const own = text.split(/^(?=---$)/m).filter((part) => !FROM_SUBCHART.test(part));
      return chart && { chart, objects: objectsIn(own.join(''), holder) };
    },
    sources: () => (sources ??= sourcesIn(record)),
  };
}

function sourcesIn(record: Json): ReleaseSources {
  const textsOf = (key: string): string[] =>
    listAt(record, 'chart', key).map((file) => Buffer.from(stringAt(file, 'data') ?? '', 'base64').toString());
  const hooks = listAt(record, 'hooks').flatMap(
    (hook) => readManifests(stringAt(hook, 'manifest') ?? '', 'hook').manifests,
  );
  return {
    templates: textsOf('templates'),
    files: [...textsOf('files'), stringifyJson(objectAt(record, 'chart', 'metadata') ?? {})],
    hooks: hooks.map(({ object }) => object),
  };
}

/** Helm names the template above each object. A post-renderer drops that line, or adds objects that have no template. */
function showsPostRenderer(manifest: string): boolean {
  const objects = manifest.split(/^---$/m).filter((text) => /^ *[^#\s]/m.test(text));
  return objects.some((text) => !/^# Source: (?!generated-by-postrender)/m.test(text));
}

function wholeChartIn(record: Json): PackedChart | undefined {
  const chart = objectAt(record, 'chart');
  // Helm also drops a disabled dependency from the metadata, but not from the lock.
  const names = [
    stringAt(record, 'manifest'),
    ...listAt(record, 'hooks').map((hook) => `# Source: ${stringAt(hook, 'path')}`),
  ];
  const hasSubcharts = !isEmpty(at(chart, 'metadata', 'dependencies')) || !isEmpty(at(chart, 'lock'));
  return hasSubcharts || FROM_SUBCHART.test(names.join('\n')) ? undefined : topChartIn(record);
}

function topChartIn(record: Json): PackedChart | undefined {
  const chart = objectAt(record, 'chart');
  if (!chart?.templates) return undefined;
  const decoded = (text = ''): Buffer => Buffer.from(text, 'base64');
  const files = new Map(
    [...listAt(chart, 'templates'), ...listAt(chart, 'files')].map((file) => [
      stringAt(file, 'name') ?? '',
      decoded(stringAt(file, 'data')),
    ]),
  );
  files.set('Chart.yaml', Buffer.from(stringifyJson(chart.metadata ?? {})));
  files.set('values.yaml', Buffer.from(stringifyJson(chart.values ?? {})));
  if (chart.schema) files.set('values.schema.json', decoded(stringAt(chart, 'schema')));
  return packedChart(files);
}

function unpack(holder: KubeObject): Json {
  try {
    const stored = stringAt(holder, 'data', 'release') ?? '';
    const bytes = Buffer.from(holder.kind === 'Secret' ? Buffer.from(stored, 'base64').toString() : stored, 'base64');
    const isZipped = bytes[0] === 0x1f;
    return parseJson((isZipped ? gunzipSync(bytes, { maxOutputLength: LARGEST_RECORD }) : bytes).toString());
  } catch {
    throw undecodable(holder);
  }
}

function objectsIn(text: string, holder: KubeObject): KubeObject[] {
  const { manifests, problems } = readManifests(text, 'release');
  if (problems.length > 0) throw undecodable(holder);
  return manifests.map(({ object }) => object);
}

/** A parser's own message would quote the record. */
function undecodable(holder: KubeObject): Unavailable {
  const { name } = identityOf(holder);
  return new Unavailable(
    'server-error',
    `The Helm record ${name} cannot be decoded. Check it with \`helm get manifest\`.`,
  );
}

/** The release that these records make, and its namespace. What is decoded is not kept with them. */
export function releaseFrom(holders: readonly KubeObject[], name: string): Release & { namespace?: string } {
  const history = newestFirst(holders).map((holder) => ({ ...holder }));
  return { ...releaseIn(history, name), namespace: history[0] && revisionOf(history[0]).namespace };
}
