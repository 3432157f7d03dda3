// Small repositories for Flux and Argo CD, and a report as text to read in a snapshot.
import type { Report } from '../../server/src/analysis';
import {
  application,
  ARGO_CD,
  claim,
  configMap,
  type Files,
  FLUX,
  kustomization,
  lineOf,
  type Setup,
  setUp,
} from '../support/memory';
import { steady } from '../support/told';

export const HOME = { namespace: 'default' };
export const WEB = configMap('web', {}, HOME);
export const EDITED = configMap('web', { a: 'b' }, HOME);
export const DATA = claim('data', HOME);
/** The server refuses it. */
export const BAD = configMap('Bad_Name', {}, HOME);

export const after = (...names: string[]) => ({ dependsOn: names.map((name) => ({ name })) });

/** Many tests start from the same cluster. */
const clusters = new Map<string, object[]>();

async function deployed(files: Files, { live = [], ...setup }: Setup, controller: object[]) {
  const key = JSON.stringify([files, live, controller, setup.git]);
  const project = setUp(files, { live: clusters.get(key) ?? [...controller, ...live], ...setup });
  if (!clusters.has(key)) await project.deploy();
  clusters.set(key, project.cluster.all());
  return project;
}

/** The Kustomization `root` deploys `clusters`, and all is deployed. The test file needs `useSmallRenderers`. */
export const underFlux = (files: Files, setup: Setup = {}) =>
  deployed(files, setup, [...FLUX, kustomization('root', './clusters')]);

/** The Application `root` deploys `clusters`, and all is deployed. */
export const underArgoCd = (files: Files, setup: Setup = {}) =>
  deployed(files, setup, [...ARGO_CD, application('root', 'clusters')]);

/** A HelmRelease of the chart in the folder `chart`. */
export const helmRelease = (name: string, spec: object = {}) => ({
  apiVersion: 'helm.toolkit.fluxcd.io/v2',
  kind: 'HelmRelease',
  metadata: { name, ...HOME },
  spec: {
    chart: {
      spec: { chart: './chart', sourceRef: { kind: 'GitRepository', name: 'platform', namespace: 'flux-system' } },
    },
    ...spec,
  },
});

export const CHART_YAML = { 'chart/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n' };

/** Each object that changes or has a finding, with its unit and all that is said of it. Fixes are left out. */
export function explained({ objects, problems, notes = [] }: Report): string {
  const lines = objects
    .filter(({ outcome, findings }) => outcome !== 'unchanged' || findings.length > 0)
    .flatMap((object) => [
      `${lineOf(object)} [${object.unit.name}]`,
      ...[...object.findings, ...object.effects, ...object.unverified].map(({ message }) => `  ${message}`),
      ...object.notes.map((note) => `  note: ${note}`),
    ]);
  const ofRun = notes.filter((note) => !note.startsWith('No git remote')).map((note) => `note: ${note}`);
  return steady([...lines, ...problems.map(({ message }) => `problem: ${message}`), ...ofRun].join('\n'));
}
