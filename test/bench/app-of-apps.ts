import assert from 'node:assert/strict';
import { join } from 'node:path';
import { helm, pathWith } from '../../scripts/programs';
import { branched, change, git } from '../support/git';
import { application, ARGO_CD, namespace, yaml } from '../support/objects';
import { applyAll, deployWithArgo } from './gitops';
import { names } from './manifests';
import { duration, median, repeated, type Row, timed, times } from './row';
import { type Measured, NEW_TAG, type Stage } from './stage';

const APPS = 70;
const REMOTE = 'https://git.example.com/team/apps.git';

/** One chart makes 70 Applications from a values file of 3,000 lines. All but one render the same chart. */
export async function appOfApps(stage: Stage): Promise<Row[]> {
  const { plane } = stage;
  const root = join(plane.dir, 'apps');
  const tags = names(APPS).map((name) => [`charts/config/tags/${name}`, 'tag: 1.0.0\n']);
  const own = Object.entries(SERVICE_CHART).map(([name, text]) => [name.replace('/service/', '/own/'), text]);
  change(root, { ...CONFIG_CHART, ...SERVICE_CHART, ...Object.fromEntries([...tags, ...own]) });
  git(branched(root), 'remote', 'add', 'origin', REMOTE);
  const source = { repoURL: REMOTE, path: 'charts/config', helm: { valueFiles: ['values-production.yaml'] } };
  const top = application('config', '', { source, syncPolicy: SYNC_POLICY });
  await applyAll(plane, [namespace('argocd'), namespace('apps'), ...ARGO_CD, top], 'kubectl');
  const { objects } = await deployWithArgo(plane, root, top);
  // While the server takes the objects, Helm can need twice as long.
  const theirs = median(await repeated(3, async () => (await deployWithArgo(plane, root, top, async () => {})).ms));

  const options = { cwd: root, env: { ...stage.env, PATH: pathWith(helm(3)) } };
  const all = await stage.check([], options, 3, new RegExp(`: ${objects.length} unchanged\\.\\nNo findings`));
  change(root, { 'charts/config/tags/app-7': `tag: ${NEW_TAG}\n` });
  const review = await stage.check(
    ['--base', 'main'],
    options,
    5,
    /^3 objects in [^\n]*: 3 would change\.\nNo findings/m,
  );
  const opened = (file: string) => firstAnswer(stage, join(root, file), options.env);
  const row = (work: string, { ms, requests }: Omit<Measured, 'peak'>, factor?: number): Row => ({
    work,
    figure: duration(ms),
    ratio: `${times(theirs / ms)} faster than \`helm template\` of each, ${duration(theirs)}`,
    requests,
    target: factor ? { text: `${factor}× faster`, holds: theirs / ms >= factor } : undefined,
  });
  return [
    row('`check`, an app of 70 Helm apps', all, 1.5),
    row('A review of one image tag there', review, 5),
    row("The first open file there, of one app's chart", await opened('charts/own/templates/deployment.yaml')),
    row('The same, of the chart that the others share', await opened('charts/service/templates/deployment.yaml')),
  ];
}

/** From opening a template in a new language server, to the answer to a hover. */
async function firstAnswer(stage: Stage, file: string, env: NodeJS.ProcessEnv): Promise<Omit<Measured, 'peak'>> {
  const before = stage.requests();
  const runs = await repeated(3, () =>
    stage.withServer(async (client) => {
      const [ms, hover] = await timed(() => client.open(file).hover('replicas'));
      assert.match(hover ?? '', /argocd-controller/);
      return ms;
    }, env),
  );
  return { ms: median(runs), requests: Math.ceil((stage.requests() - before) / runs.length) };
}

const SYNC_POLICY = { automated: { prune: true, selfHeal: true }, syncOptions: ['ServerSideApply=true'] };

const chartFile = (name: string) => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n`;

/** About 43 lines. The anchors are there because long values files have them, and they are slower to read. */
function valuesOfApp(name: string, i: number): string {
  const variables = names(11, 'SETTING_').map((key) => `        - name: ${key}\n          value: "${name}-${key}"\n`);
  return `  - name: ${name}
    values:
      replicas: ${2 + (i % 3)}
      worker: ${i % 3 === 0}
      resources:
        limits:
          memory: ${512 + 128 * (i % 4)}Mi
        requests:
          cpu: 100m
      ingress:
        annotations:
          <<: *ingress-defaults
          example.com/order: "${i}"
        hosts:
          - "${name}.{{ .Values.domain }}"
      tasks:
        - name: clean-up
          schedule: "${i % 60} 3 * * *"
          command: clean
      env:
${variables.join('')}`;
}

const CONFIG_CHART = {
  'charts/config/Chart.yaml': chartFile('config'),
  'charts/config/values.yaml': 'domain: example.com\n',
  'charts/config/values-production.yaml': `environment: production
_ingress: &ingress-defaults
  example.com/scheme: internet-facing
  example.com/balancer: "{{ .Release.Name }}"
applications:
${names(APPS).map(valuesOfApp).join('')}`,
  'charts/config/templates/applications.yaml': `{{- range .Values.applications }}
{{- $image := $.Files.Get (printf "tags/%s" .name) | fromYaml }}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {{ .name }}
  namespace: argocd
  annotations:
    example.com/tag: "{{ $image.tag }}"
spec:
  project: default
  source:
    repoURL: ${REMOTE}
    path: charts/{{ if eq .name "app-0" }}own{{ else }}service{{ end }}
    helm:
      values: |
        {{- toYaml (omit $.Values "applications") | nindent 8 }}
        image:
          repository: registry.example/shop/{{ .name }}
          tag: {{ $image.tag }}
        {{- toYaml .values | nindent 8 }}
  destination:
    server: https://kubernetes.default.svc
    namespace: apps
  syncPolicy: ${JSON.stringify(SYNC_POLICY)}
{{- end }}
`,
};

const head = (apiVersion: string, kind: string, suffix = '') => `apiVersion: ${apiVersion}
kind: ${kind}
metadata:
  name: {{ $.Release.Name }}${suffix}
  labels:
    {{- include "service.labels" $ | nindent 4 }}
`;

const workload = (suffix: string, replicas: string) => `${head('apps/v1', 'Deployment', suffix)}spec:
  replicas: ${replicas}
  selector:
    matchLabels:
      app: {{ .Release.Name }}${suffix}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}${suffix}
        {{- include "service.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      containers:
        - {{- include "service.container" . | nindent 10 }}
          ports:
            - name: http
              containerPort: {{ .Values.port }}
          readinessProbe:
            {{- toYaml .Values.probe | nindent 12 }}
`;

const SERVICE_CHART = {
  'charts/service/Chart.yaml': chartFile('service'),
  'charts/service/values.yaml': yaml({
    port: 8080,
    probe: { httpGet: { path: '/ready', port: 'http' }, periodSeconds: 5 },
    securityContext: { runAsNonRoot: true, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
  }),
  'charts/service/templates/_helpers.tpl': `{{- define "service.labels" -}}
app.kubernetes.io/name: {{ .Release.Name }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}
{{- define "service.container" -}}
name: app
image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
envFrom:
  - configMapRef:
      name: {{ .Release.Name }}
env:
  {{- tpl (toYaml .Values.env) . | nindent 2 }}
resources:
  {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  {{- toYaml .Values.securityContext | nindent 2 }}
{{- end }}
`,
  'charts/service/templates/deployment.yaml': workload('', '{{ .Values.replicas }}'),
  'charts/service/templates/worker.yaml': `{{- if .Values.worker }}\n${workload('-worker', '1')}{{- end }}\n`,
  'charts/service/templates/account.yaml': head('v1', 'ServiceAccount'),
  'charts/service/templates/settings.yaml': `${head('v1', 'ConfigMap')}data:\n  ENVIRONMENT: {{ .Values.environment }}\n`,
  'charts/service/templates/service.yaml': `${head('v1', 'Service')}spec:
  selector:
    app: {{ .Release.Name }}
  ports:
    - name: http
      port: 80
      targetPort: {{ .Values.port }}
`,
  'charts/service/templates/budget.yaml': `${head('policy/v1', 'PodDisruptionBudget')}spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: {{ .Release.Name }}
`,
  'charts/service/templates/ingress.yaml': `${head('networking.k8s.io/v1', 'Ingress')}  annotations:
    {{- tpl (toYaml .Values.ingress.annotations) . | nindent 4 }}
spec:
  rules:
    {{- range .Values.ingress.hosts }}
    - host: {{ tpl . $ | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ $.Release.Name }}
                port:
                  name: http
    {{- end }}
`,
  'charts/service/templates/tasks.yaml': `{{- range .Values.tasks }}
---
${head('batch/v1', 'CronJob', '-{{ .name }}')}spec:
  schedule: {{ .schedule | quote }}
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - {{- include "service.container" $ | nindent 14 }}
              args: [{{ .command }}]
{{- end }}
`,
};
