import { expect, test } from 'vitest';
import { applicationOverride } from '../../server/src/tools/argocd/overrides';
import { helmReleaseOverride, kustomizationOverride } from '../../server/src/tools/flux/overrides';

const manifest = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'web', namespace: 'shop' },
  data: { region: '${REGION}' },
};

test.each<[any, object, string | undefined]>([
  [{ path: 'shop', helm: { releaseName: 'shop', values: '' } }, {}, undefined],
  [{ helm: { values: 'a: 1' } }, {}, 'helm.values'],
  [{ helm: { valuesObject: { a: 1 } } }, {}, 'helm.valuesObject'],
  [{ helm: { valueFiles: ['values.yaml', '../env/prod.yaml'] } }, {}, 'helm.valueFiles'],
  [{ helm: { valueFiles: ['values.yaml', '../env/prod.yaml'] } }, { values: ['/repo/env/prod.yaml'] }, undefined],
  [{ helm: { parameters: [{ name: 'a', value: '1' }] } }, { set: ['a=2'] }, 'helm.parameters'],
  [{ helm: { parameters: [{ name: 'a', value: '1' }] } }, { set: ['a=1'] }, undefined],
  [{ kustomize: { commonLabels: { a: 'b' } } }, {}, 'kustomize.commonLabels'],
  [{ kustomize: { images: ['shop:2'], replicas: [{ name: 'api', count: 2 }] } }, {}, undefined],
  [{ kustomize: { namespace: 'other' } }, {}, 'kustomize.namespace'],
  [{ plugin: {} }, {}, 'plugin'],
])("an Application's source %j, with the flags %j", (source, given, setting) => {
  expect(applicationOverride({ spec: { source } }, manifest, given)).toBe(setting && `spec.source.${setting}`);
  expect(applicationOverride({ spec: { sources: [source] } }, manifest, given)).toBe(
    setting && `spec.sources[].${setting}`,
  );
});

test.each<[any, string | undefined]>([
  [{ targetNamespace: 'shop', images: [{ name: 'shop' }] }, undefined],
  [{ targetNamespace: 'other' }, 'spec.targetNamespace'],
  [{ postBuild: { substitute: { REGION: 'eu' } } }, 'spec.postBuild'],
  [{ patches: [{ target: { kind: 'Deployment' }, patch: '[]' }] }, undefined],
  [{ patches: [{ target: { labelSelector: 'a in (b)' }, patch: '[]' }] }, undefined],
  [{ patches: [{ target: { labelSelector: 'a notin (b)' }, patch: '[]' }] }, 'spec.patches'],
  [{ patches: [{ patch: 'kind: ConfigMap\nmetadata: {name: web}' }] }, 'spec.patches'],
  [{ patches: [{ patch: 'kind: ConfigMap\nmetadata: {name: api}' }] }, undefined],
  [{ patches: [{ patch: 'kind: Service\n---\nkind: ConfigMap' }] }, 'spec.patches'],
])('a Kustomization with %j', (spec, setting) => {
  expect(kustomizationOverride({ spec }, manifest)).toBe(setting);
});

test.each<[any, any, string | undefined]>([
  [{}, undefined, undefined],
  [{ values: { a: 1 } }, { a: 1 }, undefined],
  [{ values: { a: 2 } }, { a: 1 }, 'spec.values'],
  [{}, { a: 1 }, 'spec.values'],
  [{ valuesFrom: [{ kind: 'Secret', name: 'values' }] }, { a: 1 }, 'spec.valuesFrom'],
  [{ chart: { spec: { valuesFiles: ['prod.yaml'] } } }, undefined, 'spec.chart.spec.valuesFiles'],
  [{ postRenderers: [{ kustomize: { patches: [{ target: { name: 'web' } }] } }] }, undefined, 'spec.postRenderers'],
])('a HelmRelease with %j, rendered with %j', (spec, reused, setting) => {
  expect(helmReleaseOverride({ spec }, manifest, reused)).toBe(setting);
});
