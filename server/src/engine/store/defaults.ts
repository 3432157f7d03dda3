import { podLevelRequests } from '../admission/pod';
import { supports } from '../features';
import { clone, field, isObject, type Json, type JsonObject, listAt, objectAt, put, stringAt } from '../json';
import type { ServerVersion } from '../kind';
import { DEFAULTS } from './default-values';

/** What reading a type does besides filling absent fields. Each changes a struct that was just made. */
const REWRITES: Readonly<Record<string, (struct: JsonObject, server: ServerVersion) => void>> = {
  PodSpec(spec) {
    const account = spec.serviceAccountName ?? spec.serviceAccount;
    if (account !== undefined) spec.serviceAccountName = spec.serviceAccount = account;
  },
  Pod(pod, server) {
    const containers = [...listAt(pod, 'spec', 'containers'), ...listAt(pod, 'spec', 'initContainers')];
    for (const container of containers.filter(isObject)) {
      const limits = objectAt(container, 'resources', 'limits');
      if (limits) fill(container, { resources: { requests: limits } });
      if (!objectAt(pod, 'spec')?.hostNetwork) continue;
      for (const port of listAt(container, 'ports').filter(isObject)) port.hostPort ??= port.containerPort ?? 0;
    }
    if (objectAt(pod, 'spec', 'resources', 'limits') && supports(server, 'podResources')) {
      fill(pod, { spec: { resources: { requests: podLevelRequests(pod) } } });
    }
  },
  'batch.Job'(job) {
    // One map for both, as on the server: labels that it later gives the template show on the Job too.
    const labels = objectAt(job, 'spec', 'template', 'metadata', 'labels');
    if (labels && isObject(job.metadata)) job.metadata.labels ??= labels;
    completeFailurePolicy(job);
  },
  'batch.JobTemplateSpec'(template, server) {
    if (supports(server, 'jobTemplateDefaults')) completeFailurePolicy(template);
  },
  PersistentVolumeClaim(claim) {
    Object.assign(claim, { apiVersion: 'v1', kind: 'PersistentVolumeClaim' });
  },
  NodeSpec(spec) {
    if (spec.podCIDR && spec.podCIDR !== listAt(spec, 'podCIDRs')[0]) spec.podCIDRs = [spec.podCIDR];
    const [first] = listAt(spec, 'podCIDRs');
    if (first) spec.podCIDR = first;
  },
  ServicePort(port) {
    port.targetPort ||= port.port ?? 0;
  },
  ServiceSpec(spec) {
    if (spec.sessionAffinity === 'None') delete spec.sessionAffinityConfig;
  },
  Secret(secret) {
    const texts = objectAt(secret, 'stringData');
    if (!texts) return;
    const data = objectAt(secret, 'data') ?? {};
    for (const [key, text] of Object.entries(texts)) {
      put(data, key, typeof text === 'string' ? Buffer.from(text).toString('base64') : text);
    }
    secret.data = data;
    delete secret.stringData;
  },
  'apiextensions.CustomResourceConversion'(conversion) {
    const { clientConfig, conversionReviewVersions } = objectAt(conversion, 'webhook') ?? {};
    if (!clientConfig && !conversionReviewVersions) delete conversion.webhook;
  },
  Namespace(namespace) {
    const name = stringAt(namespace, 'metadata', 'name');
    const metadata = objectAt(namespace, 'metadata');
    if (name && metadata) metadata.labels = { ...objectAt(metadata, 'labels'), 'kubernetes.io/metadata.name': name };
  },
};

const DEFAULTS_BY_TYPE = new Map(Object.entries(DEFAULTS));
const REWRITES_BY_TYPE = new Map(Object.entries(REWRITES));

/** Completes, in place, a struct of the named Go type that was just decoded. */
export function fillDefaults(type: string, struct: JsonObject, server: ServerVersion): void {
  for (const { values, when, feature } of DEFAULTS_BY_TYPE.get(type) ?? []) {
    if ((when && !when(struct)) || (feature && !supports(server, feature))) continue;
    fill(struct, typeof values === 'function' ? values(struct) : values);
  }
  REWRITES_BY_TYPE.get(type)?.(struct, server);
}

function completeFailurePolicy(job: JsonObject): void {
  const patterns = listAt(job, 'spec', 'podFailurePolicy', 'rules').flatMap((rule) => listAt(rule, 'onPodConditions'));
  for (const pattern of patterns.filter(isObject)) pattern.status ||= 'True';
}

function fill(struct: JsonObject, values: JsonObject): void {
  for (const key of Object.keys(values)) {
    const [present, value] = [field(struct, key), values[key] as Json];
    if (present === undefined) put(struct, key, clone(value));
    else if (isObject(present) && isObject(value)) fill(present, value);
  }
}
