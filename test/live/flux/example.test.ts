import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { kustomize } from '../../../scripts/programs';
import { applylens, ROOT } from '../../support/run';

test('the example repository is checked with no cluster', async () => {
  const env = { PATH: dirname(kustomize()), KUBECONFIG: join(ROOT, 'test', 'no-such-kubeconfig') };
  const { status, stdout } = await applylens(
    ['check', '--repo', '.', '--snapshot', 'cluster.snapshot.json', '-o', 'json'],
    { env, cwd: join(ROOT, 'examples', 'gitops') },
  );
  const findings = JSON.parse(stdout).objects.flatMap(({ name, findings }: any) =>
    findings.filter(({ severity }: any) => severity !== 'hint').map(({ code, file }: any) => `${name} ${code} ${file}`),
  );
  expect(findings.sort()).toEqual([
    'report-templates object-orphaned apps/production/kustomization.yaml',
    'reports object-deleted apps/production/kustomization.yaml',
    'web controller-contends clusters/production/shop.yaml',
    'web-settings forced-takeover apps/base/web.yaml',
  ]);
  expect(status).toBe(1);
});
