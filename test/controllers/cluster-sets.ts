// ApplicationSets with a clusters generator. cluster-sets.test.ts holds them against the real controller, and
// test/rendered/generators.test.ts against its recording.
import { join } from 'node:path';
import { application, secret } from '../support/objects';

export const RECORDING = join(__dirname, 'recorded', 'cluster-sets.json');

const registered = (name: string, data: Record<string, string>, labels: object, annotations?: object) =>
  secret(name, data, {
    namespace: 'argocd',
    labels: { 'argocd.argoproj.io/secret-type': 'cluster', ...labels },
    annotations,
  });

export const SECRETS = [
  registered('a', { name: 'Prod_EU', server: 'https://127.0.0.1:1' }, { env: 'prod', 'a.b/c': 'x' }, { size: 'large' }),
  registered('b', { name: 'prod-us', server: 'https://127.0.0.1:2', project: 'default' }, { env: 'prod' }),
  registered('c', { name: 'test', server: 'https://127.0.0.1:3' }, { env: 'test' }),
  secret('no-cluster', { name: 'other' }, { namespace: 'argocd', labels: { env: 'prod' } }),
];

function setOf(name: string, generator: object, suffix: string, note: string, goTemplate = false) {
  const { spec } = application('', 'app');
  const metadata = { name: `${name}-${suffix}`, annotations: { note } };
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name, namespace: 'argocd' },
    spec: { goTemplate, generators: [generator], template: { metadata, spec } },
  };
}

const labelled = (env: string, more: object = {}) => ({ clusters: { selector: { matchLabels: { env } }, ...more } });
const list = (...elements: object[]) => ({ list: { elements } });
const notTest = { matchExpressions: [{ key: 'env', operator: 'NotIn', values: ['test'] }] };

export const SETS = [
  setOf('all', { clusters: {} }, '{{nameNormalized}}', '{{name}} {{server}} {{project}} {{metadata.labels.env}}'),
  setOf(
    'values',
    labelled('prod', { values: { size: '{{metadata.annotations.size}}', url: '{{server}}/x' } }),
    '{{nameNormalized}}',
    '{{values.size}} {{values.url}} {{metadata.labels.a.b/c}}',
  ),
  setOf(
    'go',
    { clusters: { selector: notTest, values: { loud: '{{ .name | upper }}' } } },
    '{{ .nameNormalized }}',
    '{{ .values.loud }} {{ .metadata.labels.env }} {{ index .metadata.labels "a.b/c" }}',
    true,
  ),
  setOf('flat', labelled('test', { flatList: true }), 'list', '{{ range .clusters }}{{ .name }};{{ end }}', true),
  setOf(
    'matrix',
    { matrix: { generators: [list({ env: 'prod' }, { env: 'test' }, { env: 'none' }), labelled('{{env}}')] } },
    '{{nameNormalized}}',
    '{{env}}',
  ),
  setOf(
    'merge',
    {
      merge: {
        mergeKeys: ['server'],
        generators: [
          { clusters: { values: { size: 'small' } } },
          labelled('prod', { values: { size: 'large' } }),
          list({ server: 'https://127.0.0.1:2', 'values.size': 'huge' }),
        ],
      },
    },
    '{{nameNormalized}}',
    '{{values.size}}',
  ),
  setOf(
    'selected',
    { clusters: {}, selector: { matchLabels: { 'metadata.labels.env': 'test' } } },
    '{{name}}',
    '{{server}}',
  ),
];

/** The note of each Application, by its name. */
export function notesOf(applications: any[]): Record<string, string> {
  const entries = applications.map(({ metadata }): [string, string] => [metadata.name, metadata.annotations.note]);
  return Object.fromEntries(entries.sort());
}
