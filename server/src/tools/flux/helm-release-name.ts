import { createHash } from 'node:crypto';
import { at, type Json, listAt, stringAt } from '../../engine/json';
import { identityOf, type KubeObject } from '../../engine/object';
import type { ReleaseName } from '../helm/release';

export const HELM_RELEASE = 'HelmRelease.helm.toolkit.fluxcd.io';
export const HELM_PREFIX = 'helm.toolkit.fluxcd.io';

/** Helm's limit. */
const LONGEST_NAME = 53;

/** A release that helm-controller has made. */
export interface Installed extends ReleaseName {
  storage: string;
  chartName?: string;
  chartVersion?: string;
}

/** The release that a HelmRelease asks for. Its namespaces are absent only if the HelmRelease has none. */
export function releaseNameOf(object: KubeObject): Partial<ReleaseName> & { name: string } {
  const { name: own, namespace } = identityOf(object);
  const given = (key: string): string | undefined => stringAt(object, 'spec', key) || undefined;
  const target = given('targetNamespace');
  return {
    name: shortened(given('releaseName') ?? (target ? `${target}-${own}` : own)),
    namespace: target ?? namespace,
    storage: given('storageNamespace') ?? namespace,
  };
}

function shortened(name: string): string {
  if (name.length <= LONGEST_NAME) return name;
  return `${name.slice(0, 40)}-${createHash('sha256').update(name).digest('hex').slice(0, 12)}`;
}

/** The release that a live HelmRelease has made. Its status knows better than its spec, which may be ahead. */
export function installedBy(live: KubeObject): Installed {
  const { name, namespace = '', storage = '' } = releaseNameOf(live);
  const revision = (entry: Json): number => Number(at(entry, 'version'));
  const [newest] = listAt(live, 'status', 'history').toSorted((a, b) => revision(b) - revision(a));
  return {
    name: stringAt(newest, 'name') ?? name,
    namespace: stringAt(newest, 'namespace') ?? namespace,
    storage: stringAt(live, 'status', 'storageNamespace') || storage,
    chartName: stringAt(newest, 'chartName'),
    chartVersion: stringAt(newest, 'chartVersion'),
  };
}

/** Why helm-controller uninstalls the release before it installs it again, as a clause. Undefined if it upgrades. */
export function reinstallCause(
  object: KubeObject,
  installed: Installed,
  chartName: string | undefined,
): string | undefined {
  const { name, namespace, storage } = releaseNameOf(object);
  const staysInPlace = at(object, 'spec', 'upgrade', 'chartNameChangeStrategy') === 'InPlaceUpdate';
  const [what, from, to] =
    [
      ['name', installed.name, name],
      ['namespace', installed.namespace, namespace],
      ['storage namespace', installed.storage, storage],
      ['chart', installed.chartName, staysInPlace ? undefined : chartName],
    ].find(([, before, after]) => before && after && before !== after) ?? [];
  return what && `the release's ${what} changes from ${from} to ${to}, which takes an uninstall and a new install`;
}
