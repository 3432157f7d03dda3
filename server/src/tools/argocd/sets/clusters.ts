import { ifPresent } from '../../../engine/fact';
import { at, isEmpty, type JsonObject, objectAt, withoutKeys } from '../../../engine/json';
import { selectorOf, selectsLabels } from '../../../engine/selector';
import type { World } from '../../../world/world';
import { textsIn } from '../../texts';
import { IN_CLUSTER } from '../send/rules';
import { type Dialect, flattened, normalized, type Parameters } from './templates';

const REGISTERS_CLUSTER = 'argocd.argoproj.io/secret-type=cluster';
/** It repeats the Secret's credentials. */
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** A cluster that Argo CD knows. It holds nothing of the credentials in its Secret. */
export interface RegisteredCluster {
  name: string;
  server: string;
  project: string;
  labels: JsonObject;
  annotations: JsonObject;
}

/** From the Secrets in Argo CD's namespace. Undefined if they cannot be read, as from a snapshot. */
export async function registeredClusters(world: World, namespace: string): Promise<RegisteredCluster[] | undefined> {
  if (world.cluster.recordedAt) return undefined;
  const secrets = ifPresent(await world.list('Secret', { namespace, selector: REGISTERS_CLUSTER }));
  return secrets?.map((secret) => {
    const texts = textsIn(secret);
    return {
      name: texts.get('name') ?? '',
      server: texts.get('server') ?? '',
      project: texts.get('project') ?? '',
      labels: objectAt(secret, 'metadata', 'labels') ?? {},
      annotations: withoutKeys(at(secret, 'metadata', 'annotations'), [LAST_APPLIED]),
    };
  });
}

/** The parameters of the clusters that a generator selects, without its `values`. */
export function clusterParameters(generator: JsonObject, all: RegisteredCluster[], { isGo }: Dialect): Parameters[] {
  const selector = selectorOf(generator.selector);
  const selected = all.filter(({ labels }) => selectsLabels(selector, labels));
  const found = [...new Map(selected.map((cluster) => [cluster.name, cluster])).values()].map(
    ({ labels, annotations, ...names }): Parameters => {
      const metadata = { ...(!isEmpty(annotations) && { annotations }), ...(!isEmpty(labels) && { labels }) };
      const nameNormalized = normalized(names.name);
      return { ...names, nameNormalized, ...(isGo ? { metadata } : flattened(metadata, 'metadata.')) };
    },
  );
  // Argo CD's own cluster needs no Secret, and without one it has no labels to select it by.
  const selects = ['matchLabels', 'matchExpressions'].some((key) => !isEmpty(at(generator.selector, key)));
  if (selects || selected.some(({ server }) => server === IN_CLUSTER)) return found;
  return [...found, { name: 'in-cluster', nameNormalized: 'in-cluster', server: IN_CLUSTER, project: '' }];
}
