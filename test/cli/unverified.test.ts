import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { applylens } from '../support/run';
import { EXAMPLES, folderWith, SERVICE } from './example';

const CURRENT = readFileSync(join(EXAMPLES, 'cluster.snapshot.json'), 'utf8');
/** As release 0.1.0 recorded it, before snapshots held what admission reads. */
const RELEASED = readFileSync(join(__dirname, 'fixtures', 'example-0.1.0.snapshot.json'), 'utf8');

function check(snapshot: string, flags: string, comment = '') {
  const cwd = folderWith({ 'cluster.json': snapshot, 'service.yaml': `${comment}\n${SERVICE}` });
  return applylens(`check -f service.yaml --snapshot cluster.json --fail-on never ${flags}`.trim().split(' '), { cwd });
}

test('a snapshot of an earlier release gives the same findings, and says what it lacks', async () => {
  const runs = await Promise.all([CURRENT, RELEASED].map((snapshot) => check(snapshot, '-o json')));
  const [now, then] = runs.map(({ stdout }) => JSON.parse(stdout).objects[0]);
  expect([then.outcome, then.findings]).toEqual([now.outcome, now.findings]);
  expect(now).not.toHaveProperty('unverified');
  expect(then.unverified).toContainEqual(expect.objectContaining({ type: 'admission', reason: 'not-recorded' }));
  const { status, stdout } = await check(RELEASED, '');
  expect(stdout).toContain('Not verified: The snapshot does not hold webhooks, admission policies or quotas.');
  expect(status).toBe(0);
});

test('--strict fails on that, from a comment too, and nothing lifts it', async () => {
  const runs = await Promise.all([
    check(RELEASED, '--strict --allow-unchecked -o json'),
    check(RELEASED, '', '# applylens: --strict'),
    check(RELEASED, '--strict=false', '# applylens: --strict'),
    check(CURRENT, '--strict'),
  ]);
  expect(runs.map(({ status }) => status)).toEqual([2, 2, 0, 0]);
  expect(runs[0].stderr).toContain('Not verified');
});

test('a server newer than those tested is unverified', async () => {
  const { stdout } = await check(CURRENT.replaceAll(/"minor": ?34/g, '"minor":45'), '-o json');
  expect(JSON.parse(stdout).objects[0].unverified).toMatchObject([{ type: 'version', name: '1.45' }]);
});
