import { gzipSync } from 'node:zlib';
import { stringifyJson } from '../../engine/json';
import { annotation, type KubeObject } from '../../engine/object';
import type { Plan, PlanItem } from '../../units/unit';
import { HOOK } from './hooks';
import { RELEASE_NAME } from './send/upgrade';

/** The Secret in which Helm would keep a release after these writes. It lacks the chart's files. */
export function newRecord({ contents }: Plan, written: readonly PlanItem[]): KubeObject | undefined {
  const { chart: release, recorded: chart } = contents;
  if (!release || !chart) return undefined;
  const { name, namespace, storage = namespace } = release;
  // Hooks and crds/ are no part of a release, and get none of its marks.
  const own = written.filter(
    ({ step: { assessment } }) => !assessment || annotation(assessment.prediction.sent, RELEASE_NAME) !== undefined,
  );
  const objects = own.flatMap(({ manifest }) =>
    manifest && annotation(manifest.object, HOOK) === undefined ? [manifest.object] : [],
  );
  const record = {
    ...{ name, namespace, version: 1, info: { status: 'deployed' }, config: chart.values },
    chart: { metadata: { name: chart.name, version: chart.version } },
    // Without Helm's comment on each object, the record would look as if a post-renderer had written it.
    manifest: objects.map((object) => `---\n# Source: ${name}/templates/all.yaml\n${stringifyJson(object)}\n`).join(''),
    apply_method: own.some(({ step }) => step.assessment?.applier.serverSide) ? 'ssa' : undefined,
  };
  const data = Buffer.from(gzipSync(stringifyJson(record), { level: 1 }).toString('base64')).toString('base64');
  const labels = { owner: 'helm', name, status: 'deployed', version: '1' };
  const metadata = { name: `sh.helm.release.v1.${name}.v1`, namespace: storage, labels };
  return { apiVersion: 'v1', kind: 'Secret', type: 'helm.sh/release.v1', metadata, data: { release: data } };
}
