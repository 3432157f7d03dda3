import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { freePorts } from '../support/control-plane';
import { application, ARGO_CD, yaml } from '../support/objects';
import type { Stage } from './stage';
import type { Tool } from './tool';

const OPTIONS = 'argocd.argoproj.io/sync-options';
const REFRESH = 'argocd.argoproj.io/refresh';
const SYNC_OPTIONS = [
  'ServerSideApply=true',
  'Replace=true',
  'ApplyOutOfSyncOnly=true',
  'RespectIgnoreDifferences=true',
  'PruneLast=true',
];
const IGNORED = [
  { group: 'apps', kind: 'Deployment', jsonPointers: ['/spec/replicas'] },
  { kind: 'ConfigMap', jsonPointers: ['/data/a'] },
];
const PROJECT = ARGO_CD.find(({ kind }: any) => kind === 'AppProject')!;
const SECRET = {
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'argocd-secret', namespace: 'argocd', labels: { 'app.kubernetes.io/part-of': 'argocd' } },
  stringData: { 'server.secretkey': 'test' },
};
/** No pod starts and no claim is bound, so a wave would wait for their health for ever. */
const HEALTHY = Object.fromEntries(
  ['apps_Deployment', 'PersistentVolumeClaim'].map((kind) => [
    `resource.customizations.health.${kind}`,
    'return {status = "Healthy"}',
  ]),
);

export const ARGO: Tool = {
  name: 'argocd',
  installed: ARGO_CD,
  start,
  definitionLists: ['/apis/argoproj.io/v1alpha1/applications'],
  definitionOf({ name, path, settings }, namespace, url) {
    const { isManual = false, keeps = false, heals = false, ignores = false, options = [] } = settings;
    return application(name, path, {
      source: { repoURL: url, targetRevision: 'main', path },
      destination: { server: 'https://kubernetes.default.svc', namespace },
      syncPolicy: {
        automated: { enabled: !isManual, prune: !keeps, selfHeal: heals },
        retry: { limit: 1, backoff: { duration: '1s' } },
        ...(options.length > 0 && { syncOptions: options }),
      },
      ...(ignores && { ignoreDifferences: IGNORED }),
    });
  },
  editSettings(settings, dice) {
    if (dice.oneIn(2)) {
      const key = dice.pick(['isManual', 'keeps', 'keeps', 'heals', 'heals', 'ignores', 'ignores', 'ignores']);
      settings[key] = !settings[key];
      return `${key} ${settings[key]}`;
    }
    const [option, options = []] = [dice.pick(SYNC_OPTIONS), settings.options as string[] | undefined];
    settings.options = options.includes(option) ? options.filter((each) => each !== option) : [...options, option];
    return `sync options ${settings.options.join(', ')}`;
  },
  annotations: [
    ...['Prune=false', 'Delete=false', 'Force=true', 'Replace=true', 'ServerSideApply=true'].map((option) => ({
      [OPTIONS]: option,
    })),
    { 'argocd.argoproj.io/compare-options': 'IgnoreExtraneous' },
    { 'argocd.argoproj.io/sync-wave': '-1' },
    { 'argocd.argoproj.io/sync-wave': '1' },
    { 'helm.sh/hook': 'pre-install' },
    { 'argocd.argoproj.io/hook': 'PreSync' },
    { 'argocd.argoproj.io/hook': 'SyncFail' },
    { 'argocd.argoproj.io/hook': 'Sync', 'argocd.argoproj.io/hook-delete-policy': 'HookFailed' },
    { 'argocd.argoproj.io/hook': 'PostSync', 'argocd.argoproj.io/hook-delete-policy': 'HookSucceeded' },
  ],
  async prompt(stage, definitions) {
    for (const { metadata } of definitions) {
      const path = `/apis/argoproj.io/v1alpha1/namespaces/argocd/applications/${metadata.name}`;
      await stage.patch(path, { metadata: { annotations: { [REFRESH]: 'normal' } } }, 'argocd-server');
    }
  },
  isBusy: ({ metadata, operation, status }) => Boolean(operation ?? metadata.annotations?.[REFRESH] ?? !status?.sync),
  failureOf({ kind, status }) {
    if (kind !== 'Application') return undefined;
    // The state of the last operation outlives its cause, so it counts only for this commit.
    const { phase, message, syncResult } = status?.operationState ?? {};
    if (phase === 'Failed' && syncResult?.revision === status.sync?.revision) return message;
    return status?.conditions?.find(({ type }: any) => type.endsWith('Error'))?.message;
  },
  trimmed({ status, ...definition }) {
    const { resources, sync, controllerNamespace, reconciledAt, conditions } = status ?? {};
    const failure = ARGO.failureOf({ ...definition, status });
    const operationState = failure && { phase: 'Failed', message: failure };
    return {
      ...definition,
      status: {
        resources,
        sync: { status: sync?.status },
        controllerNamespace,
        reconciledAt,
        conditions,
        operationState,
      },
    };
  },
};

async function start(stage: Stage): Promise<void> {
  const { plane } = stage;
  await stage.install('argocd', 'argocd-manifests');
  await plane.must(['create', '-f', '-'], yaml(PROJECT, SECRET));
  await stage.patch('/api/v1/namespaces/argocd/configmaps/argocd-cm', { data: HEALTHY }, 'test');
  const [redis, repositories, ...metrics] = await freePorts(4);
  stage.run('redis-server', `--bind 127.0.0.1 --port ${redis}`);
  const folders = ['TLS_DATA_PATH', 'SSH_DATA_PATH', 'PLUGINSOCKFILEPATH', 'ASK_PASS_SOCK'];
  const env = {
    ...Object.fromEntries(folders.map((name) => [`ARGOCD_${name}`, join(plane.dir, name)])),
    ARGOCD_FAKE_IN_CLUSTER: 'true',
    ARGOCD_GPG_ENABLED: 'false',
    ARGOCD_SYNC_WAVE_DELAY: '0',
    HOSTNAME: 'argocd-0',
  };
  const commands = {
    'repo-server': `--address 127.0.0.1 --port ${repositories} --metrics-address 127.0.0.1 --metrics-port ${metrics[0]}`,
    'application-controller': `-n argocd --repo-server 127.0.0.1:${repositories} --metrics-port ${metrics[1]}
      --app-resync 3600 --self-heal-timeout-seconds 1`,
  };
  for (const [name, words] of Object.entries(commands)) {
    // The name picks the program, and is its field manager.
    const link = join(plane.dir, `argocd-${name}`);
    symlinkSync(join(stage.programs, 'argocd'), link);
    stage.run(link, `${words} --redis 127.0.0.1:${redis} --loglevel warn`, env);
  }
}
