// Plain files that the flags say Helm applies.
import { expect, test } from 'vitest';
import { configMap, helmRecord, setUp } from '../support/memory';

const marked = (release: string, namespace: string) => ({
  namespace: 'default',
  labels: { 'app.kubernetes.io/managed-by': 'Helm' },
  annotations: { 'meta.helm.sh/release-name': release, 'meta.helm.sh/release-namespace': namespace },
});

test('--release with -n names the release, though the live object is of a namesake in another namespace', async () => {
  const recorded = [configMap('c', { k: '1' }, { namespace: 'default' }), configMap('d', {}, { namespace: 'default' })];
  const live = [...recorded.map(({ metadata, data }) => configMap(metadata.name, data, marked('shop', 'kube-public')))];
  const project = setUp(
    { 'c.yaml': configMap('c', { k: '1' }) },
    { live: [...live, helmRecord('shop', 'kube-public', recorded)] },
  );
  const flags = { files: ['c.yaml'], applier: 'helm' as const, release: 'shop' };
  expect(await project.changes({ ...flags, namespace: 'default' })).toEqual([
    expect.stringMatching(/^rejected ConfigMap c: apply-rejected/),
  ]);
  expect(await project.changes(flags)).toContain('delete ConfigMap d: object-deleted');
});
