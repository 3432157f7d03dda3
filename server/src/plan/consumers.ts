import { at, type Json, listAt, stringAt } from '../engine/json';
import { annotation, identityOf, type KubeObject } from '../engine/object';
import { nameOf } from '../engine/path';
import type { Assessment } from '../findings/assessment';
import { changesValue } from '../findings/changes';
import { listed } from '../findings/wording';
import type { Effect } from './effects';

/** A ConfigMap or a Secret whose data changes. */
export interface Altered {
  kind: 'ConfigMap' | 'Secret';
  name: string;
  /** The keys that change, come or go. Undefined if the data does so as a whole. */
  keys: ReadonlySet<string> | undefined;
}

export function holdsSettings({ apiVersion, kind }: { apiVersion: string; kind: string }): boolean {
  return apiVersion === 'v1' && (kind === 'ConfigMap' || kind === 'Secret');
}

export function alteredBy({ kind, live, changes }: Assessment): Altered | undefined {
  if (!live || !holdsSettings(kind.resource)) return undefined;
  const inData = changes.filter(
    (change) => changesValue(change) && /^(data|binaryData)$/.test(nameOf(change.path[0]) ?? ''),
  );
  if (inData.length === 0) return undefined;
  const keys = inData.flatMap(({ path }) => nameOf(path[1]) ?? []);
  return {
    kind: kind.resource.kind as Altered['kind'],
    name: identityOf(live).name,
    keys: keys.length === inData.length ? new Set(keys) : undefined,
  };
}

/** `workloads` are those of its namespace whose pods go on running. */
export function staleConsumers(altered: Altered, workloads: readonly KubeObject[]): Effect[] {
  const stale = workloads.filter((workload) => readsAtStart(workload, altered) && !isReloaded(workload, altered));
  if (stale.length === 0) return [];
  const names = listed(stale.map(identityOf).map(({ kind, name }) => `${kind} ${name}`));
  const [verb, its] =
    stale.length > 1 ? ['read it only at start and are', 'their'] : ['reads it only at start and is', 'its'];
  const message = `${names} ${verb} not restarted, so ${its} pods keep the old values. Run \`kubectl rollout restart\` afterwards.`;
  return [{ type: 'stale-consumers', message, brief: `does not restart ${names}` }];
}

/** The kubelet refreshes a mounted volume, but not the environment, and not a file that is mounted by `subPath`. */
function readsAtStart(workload: KubeObject, altered: Altered): boolean {
  if (at(workload, 'spec', 'replicas') === 0) return false;
  const pod = at(workload, 'spec', 'template', 'spec');
  const field = altered.kind === 'Secret' ? 'secret' : 'configMap';
  const isIt = (reference: Json | undefined): boolean =>
    (stringAt(reference, 'name') ?? stringAt(reference, 'secretName')) === altered.name;
  const isChanged = (key: string | undefined): boolean => key === undefined || (altered.keys?.has(key) ?? true);
  const mountsChange = (mount: Json, isInit: boolean): boolean => {
    const volume = listAt(pod, 'volumes').find((each) => stringAt(each, 'name') === stringAt(mount, 'name'));
    const file = stringAt(mount, 'subPath');
    if (!file && !isInit && !stringAt(mount, 'subPathExpr')) return false;
    return [volume, ...listAt(volume, 'projected', 'sources')]
      .map((source) => at(source, field))
      .filter(isIt)
      .some((source) => {
        const items = listAt(source, 'items');
        if (items.length === 0) return isChanged(file);
        return items.some((item) => (!file || stringAt(item, 'path') === file) && isChanged(stringAt(item, 'key')));
      });
  };
  const reads = (container: Json, isInit: boolean): boolean =>
    listAt(container, 'envFrom').some((source) => isIt(at(source, `${field}Ref`))) ||
    listAt(container, 'env')
      .map((variable) => at(variable, 'valueFrom', `${field}KeyRef`))
      .some((reference) => isIt(reference) && isChanged(stringAt(reference, 'key'))) ||
    listAt(container, 'volumeMounts').some((mount) => mountsChange(mount, isInit));
  return (
    listAt(pod, 'containers').some((container) => reads(container, false)) ||
    listAt(pod, 'initContainers').some((container) => reads(container, at(container, 'restartPolicy') !== 'Always'))
  );
}

/** Reloader, a common add-on, restarts a workload that asks for it. */
function isReloaded(workload: KubeObject, { kind, name }: Altered): boolean {
  const prefix = `${kind.toLowerCase()}.reloader.stakater.com`;
  const isAuto = ['reloader.stakater.com/auto', `${prefix}/auto`].some((key) => annotation(workload, key) === 'true');
  return isAuto || (annotation(workload, `${prefix}/reload`) ?? '').split(',').some((each) => each.trim() === name);
}
