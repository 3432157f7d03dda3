// Objects of Flux Operator. flux-operator.test.ts has the real flux-operator build them, and
// test/rendered/flux-operator.test.ts holds the product against that recording.
import { join } from 'node:path';
import { configMap, REPOSITORY } from '../support/objects';

export const RECORDING = join(__dirname, 'recorded', 'flux-operator.json');

export const operated = (kind: string, name: string, spec: object) => ({
  apiVersion: 'fluxcd.controlplane.io/v1',
  kind,
  metadata: { name, namespace: 'flux-system' },
  spec,
});

const map = (name: string, data: Record<string, string> = {}, metadata: object = {}) =>
  configMap(name, data, { namespace: 'default', ...metadata });

const TEMPLATE = `<<- range $zone := inputs.zones >>
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: << inputs.team >>-<< $zone >>
  namespace: default
  labels: << inputs.labels | toYaml | nindent 4 >>
data:
  tier: << get inputs "tier" | default "none" | quote >>
  <<- if eq $zone "eu" >>
  home: "true"
  <<- end >>
<<- end >>
`;
const LONG = 'A name that is far longer than the sixty-three characters which a label can hold';

export const RESOURCE_SETS = [
  operated('ResourceSet', 'fields', {
    commonMetadata: { labels: { common: 'label' }, annotations: { common: 'note' } },
    inputs: [
      { team: "R&D's team@home", size: 1000000, on: true, nested: { key: 'value' }, skips: 'enabled' },
      { team: LONG, size: 1.5, on: false, nested: { key: '7' }, skips: 'disabled' },
    ],
    resources: [
      map('<< inputs.team | slugify >>', {
        size: '<< inputs.size | quote >>',
        text: 'size << inputs.size >> and << inputs.on >>',
        nested: '<< inputs.nested.key | quote >>',
        provider: '<< inputs.provider.kind >>/<< inputs.provider.name >>',
        helm: '{{ kept }}',
      }),
      map('shared', { first: '<< inputs.on | quote >>' }),
      map(
        'optional-<< inputs.on >>',
        {},
        { annotations: { 'fluxcd.controlplane.io/reconcile': '<< inputs.skips >>' } },
      ),
    ],
  }),
  operated('ResourceSet', 'template', {
    inputs: [
      { team: 'red', zones: ['eu', 'us'], labels: { a: 'b' }, tier: 'gold' },
      { team: 'blue', zones: ['us'], labels: { c: 'd' } },
    ],
    resourcesTemplate: TEMPLATE,
  }),
  operated('ResourceSet', 'two-sizes', {
    inputStrategy: { name: 'Permute' },
    inputs: [{ size: 'small' }, { size: 'large' }],
    resources: [map('<< inputs.two_sizes.size >>', { id: '<< inputs.id | quote >>' })],
  }),
  operated('ResourceSet', 'steps', {
    steps: ['one', 'two'].map((name) => ({ name, resources: [map(`step-${name}`)] })),
  }),
];

const patch = (kind: string, ...operations: object[]) => ({ target: { kind }, patch: JSON.stringify(operations) });

export const INSTANCE = operated('FluxInstance', 'flux', {
  distribution: { version: '2.x', registry: 'registry.test/fluxcd' },
  sync: {
    kind: 'GitRepository',
    name: 'shop',
    url: REPOSITORY,
    ref: 'refs/heads/main',
    path: 'cluster',
    pullSecret: 'git',
  },
  kustomize: {
    patches: [
      patch('Deployment', { op: 'add', path: '/spec/replicas', value: 2 }),
      patch('GitRepository', { op: 'replace', path: '/spec/secretRef/name', value: 'other' }),
      patch(
        'Kustomization',
        { op: 'add', path: '/spec/namePrefix', value: 'patched-' },
        { op: 'add', path: '/spec/targetNamespace', value: 'default' },
      ),
    ],
  },
});
