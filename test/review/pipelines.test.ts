import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { actionlint, jq, pathWith } from '../../scripts/programs';
import { folderWith } from '../cli/example';
import { branched, change, git } from '../support/git';
import { BUNDLE, ROOT, run } from '../support/run';

// The jobs of docs/ci.md, run on the example and its snapshot against a stand-in for each forge's API.

const PAGE = readFileSync(join(ROOT, 'docs', 'ci.md'), 'utf8');
const FILES = Object.fromEntries(
  [...PAGE.matchAll(/```yaml\n# (\S+)\n([^]*?)```/g)].map(([, name, text]) => [name!, text!]),
);
const WEB = readFileSync(join(ROOT, 'examples', 'web.yaml'), 'utf8');
const MARK = '<!-- applylens report -->';

function checkout() {
  const names = ['.applylens.yaml', 'cluster.snapshot.json', 'web.yaml'];
  const files = names.map((name) => [name, readFileSync(join(ROOT, 'examples', name), 'utf8')]);
  const cwd = branched(folderWith(Object.fromEntries(files)));
  git(cwd, 'remote', 'add', 'origin', cwd);
  git(cwd, 'fetch', '--quiet');
  const temp = folderWith({ kubeconfig: '' });
  writeFileSync(join(temp, 'applylens'), `#!/bin/sh\nexec '${process.execPath}' '${BUNDLE}' "$@"\n`, { mode: 0o755 });
  const env = { PATH: pathWith(join(temp, 'applylens'), jq()), HOME: temp, TMPDIR: temp };
  const bash = (script: string, more = {}) =>
    run('bash', ['-eo', 'pipefail', '-c', script], { cwd, env: { ...env, ...more } });
  return { cwd, temp, bash };
}

/** It starts with a stranger's comment that has our first line. */
async function forge(list: string, update: string) {
  const comments = [{ id: 1, body: MARK, user: { login: 'stranger' }, author: { id: 8 } }];
  const server = createServer(async (request, response) => {
    const call = `${request.method} ${request.url!.replace(/\?.*/, '')}`;
    const { body } = request.method === 'GET' ? { body: '' } : ((await json(request)) as any);
    if (call === `POST ${list}`) {
      comments.push({ id: 2, body, user: { login: 'github-actions[bot]' }, author: { id: 7 } });
    } else if (call === `${update}/2`) comments[1]!.body = body;
    else if (![`GET ${list}`, 'GET /user'].includes(call)) response.statusCode = 404;
    response.end(JSON.stringify(call === 'GET /user' ? { id: 7 } : comments));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, comments };
}

async function expectOneComment(cwd: string, comments: { body: string }[], job: () => Promise<number | null>) {
  expect(await job()).toBe(0);
  expect(comments.map(({ body }) => body)).toEqual([
    MARK,
    expect.stringMatching(/^<!-- applylens report -->\n.*No changes/),
  ]);
  change(cwd, { 'web.yaml': WEB.replace(/replicas: \d+/, 'replicas: 9') });
  expect(await job()).toBe(1);
  expect(comments.map(({ body }) => body)).toEqual([MARK, expect.stringContaining('1 refused')]);
}

test('actionlint accepts the workflows', async () => {
  const workflows = Object.keys(FILES).filter((name) => name.startsWith('.github/'));
  expect(workflows).toHaveLength(2);
  const { status, stdout } = await run(actionlint(), workflows, {
    cwd: folderWith(FILES),
    env: { PATH: pathWith(actionlint()) },
  });
  expect(stdout).toBe('');
  expect(status).toBe(0);
});

test('the GitHub job posts one comment, and then updates it', async () => {
  const { cwd, temp, bash } = checkout();
  const { url, comments } = await forge('/repos/a/b/issues/5/comments', 'PATCH /repos/a/b/issues/comments');
  const [review, post] = parse(FILES['.github/workflows/applylens-review.yaml']!).jobs.review.steps.slice(-2);
  const env = {
    RUNNER_TEMP: temp,
    GITHUB_BASE_REF: 'main',
    GITHUB_API_URL: url,
    GITHUB_REPOSITORY: 'a/b',
    NUMBER: '5',
  };
  const job = async () => {
    const { status } = await bash(review.run, env);
    expect(await bash(post.run, env)).toMatchObject({ status: 0 });
    return status;
  };
  await expectOneComment(cwd, comments, job);
  env.GITHUB_BASE_REF = 'unknown';
  expect(await job()).toBe(2);
  expect(comments[1]!.body).toContain('could not run');
});

test('the GitLab job posts one comment, and then updates it', async () => {
  const { cwd, temp, bash } = checkout();
  const notes = '/projects/3/merge_requests/5/notes';
  const { url, comments } = await forge(notes, `PUT ${notes}`);
  const [script] = parse(FILES['.gitlab-ci.yml']!).applylens.script;
  const env = {
    ...{ CI_API_V4_URL: url, CI_MERGE_REQUEST_PROJECT_ID: '3', CI_MERGE_REQUEST_IID: '5' },
    ...{ CI_MERGE_REQUEST_TARGET_BRANCH_NAME: 'main', APPLYLENS_KUBECONFIG: join(temp, 'kubeconfig') },
  };
  await expectOneComment(cwd, comments, async () => (await bash(script, env)).status);
});

test("the pre-commit hook's command stops only a commit that changes a refused object", async () => {
  const { cwd, bash } = checkout();
  const [{ entry }] = parse(readFileSync(join(ROOT, '.pre-commit-hooks.yaml'), 'utf8'));
  writeFileSync(join(cwd, '.git', 'hooks', 'pre-commit'), `#!/bin/sh\n${entry}\n`, { mode: 0o755 });
  const commit = () => bash('git -c user.name=test -c user.email=test@example.com commit --all --message=change');
  change(cwd, { 'web.yaml': `${WEB}# A remark.\n` });
  expect((await commit()).status).toBe(0);
  change(cwd, { 'web.yaml': WEB.replace(/replicas: \d+/, 'replicas: 9') });
  expect(await commit()).toMatchObject({ status: 1, stderr: expect.stringContaining('ssa-conflict') });
});
