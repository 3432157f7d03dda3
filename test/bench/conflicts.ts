import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { stringify } from 'yaml';
import { helm, kustomize, pathWith } from '../../scripts/programs';
import { branched, change } from '../support/git';
import { applylens, run } from '../support/run';
import { names, PATCH, shortDeployment } from './manifests';
import { duration, median, repeated, type Row, timed, times } from './row';
import type { Stage } from './stage';

/** Many conflicts in one chart, kustomization or document, at the stated size and at ten times that. */
export async function conflicts(stage: Stage): Promise<Row[]> {
  const rows: Row[] = [];
  for (const count of [40, 400]) rows.push(await inChart(stage, count));
  for (const count of [40, 400]) rows.push(await inOverlay(stage, count));
  for (const count of [500, 5000]) rows.push(await inList(stage, count));
  for (const count of [1000, 10_000]) rows.push(await inConfigMap(stage, count));
  return rows;
}

async function inChart(stage: Stage, count: number): Promise<Row> {
  const namespace = await stage.plane.namespace(`chart-${count}`);
  mkdirSync(join(stage.folder, namespace, 'templates'), { recursive: true });
  stage.write(`${namespace}/Chart.yaml`, `apiVersion: v2\nname: ${namespace}\nversion: 1.0.0\n`);
  stage.write(
    `${namespace}/values.yaml`,
    names(count)
      .map((_, i) => `replicas${i}: 3\n`)
      .join(''),
  );
  for (const [i, name] of names(count).entries()) {
    const template = shortDeployment(namespace, name).replace('replicas: 3', `replicas: {{ .Values.replicas${i} }}`);
    stage.write(`${namespace}/templates/${name}.yaml`, template);
  }
  const installed = await run(helm(4), ['install', 'web', namespace, '-n', namespace], {
    cwd: stage.folder,
    env: stage.plane.env,
  });
  assert.equal(installed.status, 0, installed.stderr);
  await pLimit(16).map(names(count), (name) => stage.scale(namespace, name, 5));
  const words = ['--chart', namespace, '--release', 'web', '-n', namespace];
  return againstIgnored(stage, `${count} conflicts in a chart`, words, count, {
    ...stage.env,
    PATH: pathWith(helm(4)),
  });
}

async function inOverlay(stage: Stage, count: number): Promise<Row> {
  const namespace = `overlay-${count}`;
  const dir = join(stage.folder, namespace);
  const manifests = await stage.deployments(namespace, count);
  await pLimit(16).map(names(count), (name) => stage.scale(namespace, name, 5));
  change(dir, {
    'base/kustomization.yaml': stringify({ resources: names(count).map((name) => `${name}.yaml`) }),
    ...Object.fromEntries(names(count).map((name, i) => [`base/${name}.yaml`, manifests[i]!])),
    'prod/kustomization.yaml': stringify({ resources: ['../base'], patches: [PATCH] }),
  });
  branched(dir);
  const words = ['--server-side', '-k', join(dir, 'prod')];
  return againstIgnored(stage, `${count} conflicts in a kustomization`, words, count, {
    ...stage.env,
    PATH: pathWith(kustomize()),
  });
}

async function inList(stage: Stage, count: number): Promise<Row> {
  const namespace = `list-${count}`;
  const manifests = await stage.deployments(namespace, count, shortDeployment);
  await pLimit(16).map(names(count), (name) => stage.scale(namespace, name, 5));
  const items = manifests.map((text) => `- ${text.trimEnd().replaceAll('\n', '\n  ')}\n`);
  const file = stage.write(`${namespace}.yaml`, `apiVersion: v1\nkind: List\nitems:\n${items.join('')}`);
  return againstIgnored(
    stage,
    `${count.toLocaleString('en')} conflicts in one List`,
    ['--server-side', '-f', file],
    count,
  );
}

async function inConfigMap(stage: Stage, count: number): Promise<Row> {
  const namespace = await stage.plane.namespace(`keys-${count}`);
  const text = (value: string) =>
    `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: keys\n  namespace: ${namespace}\ndata:\n` +
    names(count)
      .map((name) => `  ${name}: ${value}\n`)
      .join('');
  await stage.apply(`/api/v1/namespaces/${namespace}/configmaps/keys`, text('theirs'), 'other');
  const words = ['--server-side', '--field-manager=ci', '-f', stage.write(`${namespace}.yaml`, text('ours'))];
  return againstIgnored(stage, `${count.toLocaleString('en')} conflicting keys in one ConfigMap`, words, count);
}

/** A check that finds conflicts and offers fixes, against the same check with them ignored. The two take turns. */
async function againstIgnored(
  stage: Stage,
  work: string,
  words: string[],
  count: number,
  env = stage.env,
): Promise<Row> {
  const check = (...more: string[]) => timed(() => applylens(['check', ...words, ...more], { env, cwd: stage.folder }));
  const all = await repeated(3, async () => {
    const [[quiet, ignored], [loud, found]] = [await check('--ignore', 'ssa-conflict'), await check()];
    assert.equal(ignored.status, 0, ignored.stderr);
    assert.equal(found.stdout.split('error[ssa-conflict]').length - 1, count, found.stderr);
    assert.ok(found.stdout.split('fix: Copy the command with --force-conflicts').length > count);
    return { quiet, loud };
  });
  const [ms, ignored] = [median(all.map(({ loud }) => loud)), median(all.map(({ quiet }) => quiet))];
  const ratio = `${times(ms / ignored)} the time with them ignored, ${duration(ignored)}`;
  return { work, figure: duration(ms), ratio, target: { text: 'at most 2×', holds: ms / ignored <= 2 } };
}
