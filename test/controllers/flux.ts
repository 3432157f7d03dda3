import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePorts } from '../support/control-plane';
import { FLUX as INSTALLED, gitRepository, kustomization, yaml } from '../support/objects';
import type { Stage } from './stage';
import type { Tool } from './tool';

const ASKED = 'reconcile.fluxcd.io/requestedAt';
const SOURCE = '/apis/source.toolkit.fluxcd.io/v1/namespaces/flux-system/gitrepositories/platform';
const IGNORED = [
  { paths: ['/spec/replicas'], target: { kind: 'Deployment' } },
  { paths: ['/data/a'], target: { kind: 'ConfigMap' } },
];
const REMEDIATIONS = [undefined, { retries: 1 }, { retries: 1, strategy: 'uninstall' }];
const policy = (key: string, value: string) => ({ [`kustomize.toolkit.fluxcd.io/${key}`]: value });

/** A unit is a Kustomization, or with `isChart` a HelmRelease whose chart has the same objects. */
export const FLUX: Tool = {
  name: 'flux',
  installed: INSTALLED,
  start,
  definitionLists: [
    '/apis/kustomize.toolkit.fluxcd.io/v1/kustomizations',
    '/apis/helm.toolkit.fluxcd.io/v2/helmreleases',
  ],
  definitionOf({ name, path, settings }, namespace) {
    const { isChart, isSuspended, keeps, forces, ignores, heals, remediation, waits } = settings;
    const common = { interval: '1h', timeout: '20s', suspend: isSuspended || undefined };
    if (!isChart) {
      const dependsOn = waits ? [{ name: `${namespace}-root` }] : undefined;
      return kustomization(name, path, {
        ...common,
        prune: !keeps,
        force: Boolean(forces),
        ignore: ignores ? IGNORED : undefined,
        dependsOn,
      });
    }
    // No pod starts and no claim is bound, so nothing is waited for.
    const action = { disableWait: true };
    const spec = {
      ...common,
      chart: { spec: { chart: path, sourceRef: { kind: 'GitRepository', name: 'platform' } } },
      releaseName: name,
      targetNamespace: namespace,
      maxHistory: 2,
      install: { ...action, remediation: remediation ? { retries: 1 } : undefined },
      upgrade: { ...action, remediation: REMEDIATIONS[remediation ?? 0] },
      rollback: action,
      uninstall: action,
      driftDetection: heals ? { mode: 'enabled', ignore: ignores ? IGNORED : undefined } : undefined,
    };
    return {
      apiVersion: 'helm.toolkit.fluxcd.io/v2',
      kind: 'HelmRelease',
      metadata: { name, namespace: 'flux-system' },
      spec,
    };
  },
  filesOf({ objects, settings }) {
    if (!settings.isChart) return undefined;
    const text = yaml(...objects);
    // Three edits in four raise the version.
    const hash = createHash('sha256').update(text).digest().readUInt16BE();
    if (hash % 4 > 0 || !settings.version) settings.version = `1.0.${hash}`;
    return { 'Chart.yaml': `apiVersion: v2\nname: shop\nversion: ${settings.version}\n`, 'templates/all.yaml': text };
  },
  editSettings(settings, dice) {
    if (settings.isChart && dice.oneIn(3)) {
      settings.remediation = dice.below(REMEDIATIONS.length);
      return `remediation ${JSON.stringify(REMEDIATIONS[settings.remediation])}`;
    }
    const own = settings.isChart
      ? ['heals', 'heals', 'heals']
      : ['keeps', 'forces', 'forces', 'waits', 'isChart', 'isChart'];
    const key = settings.isSuspended
      ? 'isSuspended'
      : dice.pick([...own, 'isChart', 'ignores', 'ignores', 'isSuspended']);
    settings[key] = !settings[key];
    return `${key} ${settings[key]}`;
  },
  annotations: [
    policy('prune', 'disabled'),
    policy('force', 'enabled'),
    policy('reconcile', 'disabled'),
    ...['IfNotPresent', 'Merge', 'Ignore'].map((value) => policy('ssa', value)),
    { 'helm.sh/resource-policy': 'keep' },
    { 'helm.toolkit.fluxcd.io/driftDetection': 'disabled' },
  ],
  async prompt(stage, definitions) {
    const patch = { metadata: { annotations: { [ASKED]: String(Date.now()) } } };
    await stage.patch(SOURCE, patch, 'flux');
    while (isAsked((await stage.plane.request('GET', SOURCE)).json)) await sleep(200);
    for (const { apiVersion, kind, metadata } of definitions) {
      await stage.patch(
        `/apis/${apiVersion}/namespaces/flux-system/${kind.toLowerCase()}s/${metadata.name}`,
        patch,
        'flux',
      );
    }
  },
  isBusy(definition) {
    const { status, reason } = readyOf(definition) ?? { status: 'Unknown' };
    const waits = status === 'Unknown' || reason === 'SourceNotReady' || reason === 'DependencyNotReady';
    return !definition.spec.suspend && (isAsked(definition) || waits);
  },
  failureOf: (definition) =>
    !definition.spec.suspend && readyOf(definition)?.status === 'False' ? readyOf(definition).message : undefined,
  trimmed({ status, ...definition }) {
    const history = status?.history?.filter(({ chartName }: any) => chartName);
    return { ...definition, status: status && { ...status, history, conditions: [readyOf({ status }) ?? []].flat() } };
  },
};

function readyOf({ status }: any): any {
  return status?.conditions?.find(({ type }: any) => type === 'Ready');
}

function isAsked({ metadata, status }: any): boolean {
  const asked = metadata.annotations?.[ASKED];
  return asked !== undefined && asked !== status?.lastHandledReconcileAt;
}

async function start(stage: Stage): Promise<void> {
  const { plane, programs, url } = stage;
  await stage.install('flux-system', 'flux-manifests');
  const [address, artifacts] = [`127.0.0.1:${(await freePorts(1))[0]}`, join(plane.dir, 'artifacts')];
  mkdirSync(artifacts);
  const common = '--metrics-addr=0 --health-addr=0 --requeue-dependency=1s --max-retry-delay=5s --log-level=error';
  const commands = {
    'source-controller': `${common} --storage-path=${artifacts} --storage-addr=${address} --storage-adv-addr=${address}`,
    'kustomize-controller': common,
    'helm-controller': common,
  };
  for (const [name, words] of Object.entries(commands)) {
    stage.run(join(programs, name), words, { RUNTIME_NAMESPACE: 'flux-system' });
  }
  await plane.must(['create', '-f', '-'], yaml(gitRepository('platform', { url, interval: '1h' })));
}
