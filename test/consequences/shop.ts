// Objects that name each other, and a way to ask what a change to them breaks.
import type { ObjectReport, Options, Report } from '../../server/src/analysis';
import { deployment, type Project, setUp } from '../support/memory';

export const FILE = { files: ['all.yaml'] };

export function object(apiVersion: string, kind: string, name: string, body: object = {}, metadata: object = {}): any {
  return { apiVersion, kind, metadata: { name, ...metadata }, ...body };
}

/** The Deployment `web`, with more fields in its container, its pod and its spec. */
export function web(container: object = {}, pod: object = {}, spec: object = {}, metadata: object = {}): any {
  const made = deployment('web', { replicas: 2, ...spec }, metadata);
  Object.assign(made.spec.template.spec.containers[0], container);
  Object.assign(made.spec.template.spec, pod);
  return made;
}

export const key = (type: 'configMap' | 'secret', name: string, key: string, more: object = {}) => ({
  env: [{ name: 'A', valueFrom: { [`${type}KeyRef`]: { name, key, ...more } } }],
});

export const from = (type: 'configMap' | 'secret', name: string, more: object = {}) => ({
  envFrom: [{ [`${type}Ref`]: { name, ...more } }],
});

export const service = (name: string, selector: object = { app: 'web' }, port: object = {}) =>
  object('v1', 'Service', name, { spec: { selector, ports: [{ port: 80, ...port }] } });

export const ingress = (name: string, port: object = { number: 80 }, spec: object = {}, metadata: object = {}) =>
  object(
    'networking.k8s.io/v1',
    'Ingress',
    'shop',
    { spec: { defaultBackend: { service: { name, port } }, ...spec } },
    metadata,
  );

const RBAC = 'rbac.authorization.k8s.io';

export const role = (name: string, rules: object[] = [], kind = 'Role') => object(`${RBAC}/v1`, kind, name, { rules });

export const rule = (verbs: string, resources: string, group = '') => ({
  verbs: verbs.split(','),
  resources: resources.split(','),
  apiGroups: [group],
});

export const binding = (name: string, subject: object = { kind: 'User', name: 'ann' }, kind = 'Role') =>
  object(`${RBAC}/v1`, 'RoleBinding', name, { roleRef: { apiGroup: RBAC, kind, name }, subjects: [subject] });

/** A policy for Deployments and its binding, with one object of the core group as their parameter. */
export function policyWith(kind: string, name: string, expression: string): object[] {
  const ADMISSION = 'admissionregistration.k8s.io/v1';
  const resourceRules = [{ apiGroups: ['apps'], apiVersions: ['v1'], operations: ['*'], resources: ['deployments'] }];
  return [
    object(ADMISSION, 'ValidatingAdmissionPolicy', 'p', {
      spec: {
        paramKind: { apiVersion: 'v1', kind },
        matchConstraints: { resourceRules },
        validations: [{ expression }],
      },
    }),
    object(ADMISSION, 'ValidatingAdmissionPolicyBinding', 'p', {
      spec: { policyName: 'p', validationActions: ['Deny'], paramRef: { name, parameterNotFoundAction: 'Deny' } },
    }),
  ];
}

export interface Change {
  /** Stored as they are, by someone else. */
  live?: object[];
  /** Applied from the file, which then gets `after`. What it loses is pruned. */
  before?: object[];
  after: object[];
}

const PRUNED = ['core/v1/ConfigMap', 'core/v1/Secret', 'core/v1/Service', 'apps/v1/Deployment', `${RBAC}/v1/Role`];

export async function changed({ live = [], before, after }: Change): Promise<Project> {
  const project = setUp({}, { live });
  if (before) await project.cluster.apply(before);
  return project.write({ 'all.yaml': after });
}

export async function reportOn(change: Change, options: Options = {}): Promise<Report> {
  const kinds = [...PRUNED, ...(options.pruneAllowlist ?? [])];
  const pruning = change.before ? { prune: true, all: true, namespace: 'default', pruneAllowlist: kinds } : {};
  return (await changed(change)).check({ ...FILE, ...options, ...pruning });
}

const about = ({ kind, name }: ObjectReport) => `${kind} ${name}`;

/** Each broken reference with its object and its path, and each that is not verified. */
export function referencesIn({ objects, problems }: Report): string[] {
  const failures = objects.filter(({ outcome }) => outcome === 'rejected').flatMap(({ findings }) => findings);
  return [
    ...[...problems, ...failures].map(({ message }) => `FAILS: ${message}`),
    ...objects.flatMap((each) => [
      ...each.findings
        .filter(({ code }) => code === 'broken-reference')
        .map(({ path, message }) => `${about(each)}${path && ` ${path}`}: ${message}`),
      ...each.unverified.filter(({ type }) => type === 'reference').map(({ message }) => `${about(each)}? ${message}`),
    ]),
  ];
}

export function effectsIn({ objects }: Report): string[] {
  return objects.flatMap((each) => each.effects.map(({ type, message }) => `${about(each)} ${type}: ${message}`));
}
