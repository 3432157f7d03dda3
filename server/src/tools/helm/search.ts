import { type Cluster, Unavailable } from '../../cluster/cluster';
import { ifPresent } from '../../engine/fact';
import type { Resource } from '../../engine/kind';
import { annotation, identityOf, type KubeObject, label } from '../../engine/object';
import { CONFIG_MAPS, type World, resourceOf, SECRETS } from '../../world/world';
import { type InstalledRelease, wordsOf } from './pairing';
import { type ReleaseName, summaryOf } from './release';
import { RELEASE_NAME } from './send/upgrade';

export type FoundRelease = ReleaseName & InstalledRelease;

const DEPLOYED = { owner: 'helm', status: 'deployed' };
/** Only a whole record names its chart, and one can be a megabyte. Past this many, only the likely ones are read. */
const MOST_READ = 20;
const LABELLED = [
  resourceOf('apps/v1', 'Deployment', 'deployments', true),
  resourceOf('apps/v1', 'StatefulSet', 'statefulsets', true),
  resourceOf('v1', 'Service', 'services', true),
  CONFIG_MAPS,
];

// These reads are not watched, and typing must cause no request.
const selectors = new WeakMap<Cluster, Map<string, Promise<string | undefined>>>();

/** The releases of a chart, in every namespace that may be read. Undefined if no record may be. */
export async function releasesOf(
  world: World,
  chart: string,
  namespace: string | undefined,
): Promise<FoundRelease[] | undefined> {
  const list = async (where?: string): Promise<readonly KubeObject[] | undefined> => {
    const selector = await likelySelector(world, chart, where);
    return ifPresent(await world.list(SECRETS, { namespace: where, labels: DEPLOYED, selector }));
  };
  const records =
    (await list(namespace)) ?? (namespace === undefined ? await list(world.cluster.namespace) : undefined);
  if (!records) return undefined;
  const found = new Map<string, FoundRelease>();
  for (const record of records) {
    const [name, storage] = [label(record, 'name') ?? '', identityOf(record).namespace ?? ''];
    const { chart: own, namespace = storage, values } = summaryOf(record) ?? {};
    if (own === chart) found.set(`${storage}/${name}`, { name, namespace, storage, values });
  }
  return [...found.values()];
}

function likelySelector(world: World, chart: string, namespace: string | undefined): Promise<string | undefined> {
  const known = selectors.get(world.cluster) ?? new Map<string, Promise<string | undefined>>();
  const key = `${namespace} ${chart}`;
  const selector =
    known.get(key) ??
    likelyNames(world, chart, namespace).then(
      (names) => names && `name in (${names.join(',')})`,
      (error: unknown) => {
        known.delete(key);
        throw error;
      },
    );
  selectors.set(world.cluster, known.set(key, selector));
  return selector;
}

/** Releases that are named like the chart, or whose objects bear its label. Undefined if all can be read. */
async function likelyNames(world: World, chart: string, namespace: string | undefined): Promise<string[] | undefined> {
  const records = await headersOf(world, SECRETS, namespace, DEPLOYED);
  if (records.length <= MOST_READ) return undefined;
  const managed = { 'app.kubernetes.io/managed-by': 'Helm' };
  const objects = (await Promise.all(LABELLED.map((type) => headersOf(world, type, namespace, managed)))).flat();
  const chartOf = (object: KubeObject): string | undefined =>
    (label(object, 'helm.sh/chart') ?? label(object, 'chart'))?.replace(/-v?\d+\.\d+\.\d+.*$/, '');
  const labelled = new Set(
    objects.filter((each) => chartOf(each) === chart).map((each) => annotation(each, RELEASE_NAME)),
  );
  const isAlike = (text = ''): boolean => wordsOf(chart).every((word) => wordsOf(text).includes(word));
  const likely = records.filter(
    (record) =>
      labelled.has(label(record, 'name')) || isAlike(`${label(record, 'name')} ${identityOf(record).namespace}`),
  );
  return [
    ...new Set([
      chart.replace(/[^a-z\d]+/gi, '-').slice(0, 53),
      ...likely.flatMap((each) => label(each, 'name') ?? []),
    ]),
  ];
}

/** Only the metadata of each object. None if they cannot be listed. */
async function headersOf(
  { reader }: World,
  resource: Resource,
  namespace: string | undefined,
  labels: Record<string, string>,
): Promise<KubeObject[]> {
  const all: KubeObject[] = [];
  const query = { namespace, labels, onlyMetadata: true };
  try {
    for await (const page of reader.pages(resource, query)) all.push(...page);
  } catch (error) {
    if (!(error instanceof Unavailable && ['forbidden', 'not-recorded'].includes(error.reason))) throw error;
  }
  return all;
}
