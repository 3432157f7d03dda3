import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import pLimit from 'p-limit';
import { parse } from 'yaml';
import { ControlPlane } from '../support/control-plane';
import { applylens } from '../support/run';
import { deployment, names } from './manifests';
import { megabytes, memoryIn, probed } from './probe';
import { duration, type Row, timed, times } from './row';
import { Stage } from './stage';

/** Fewer make a shorter run, which is measured against no target. */
const RELEASES = Number(process.env.RELEASES ?? 200);
/** Each has a Deployment and a ConfigMap, so a release has 50 objects. */
const APPS = 25;
const NAMESPACES = 20;
const KINDS = 'deployments,configmaps,secrets';

/** It audits a whole cluster, so it has one of its own. */
export async function audit(): Promise<Row[]> {
  const plane = await ControlPlane.start();
  try {
    return await measure(new Stage(plane));
  } finally {
    await plane.stop();
  }
}

async function measure(stage: Stage): Promise<Row[]> {
  const namespaces = await Promise.all(names(NAMESPACES).map((name) => stage.plane.namespace(`audit-${name}`)));
  await pLimit(8).map(names(RELEASES), (name, i) => install(stage, namespaces[i % NAMESPACES]!, name));
  const kubectl = await kubectlGet(stage);
  const rows: Row[] = [];
  for (const flags of [[], ['--server-side']]) {
    const before = stage.requests();
    const [ms, { status, stdout, stderr }] = await timed(() =>
      applylens(['audit', '-A', ...flags], { env: probed(stage) }),
    );
    assert.equal(status, 1, stderr);
    assert.match(stdout.slice(-1000), new RegExp(`\\n${RELEASES} ${flags.length > 0 ? 'errors' : 'warnings'}`));
    const [ratio, { peak }] = [ms / kubectl, memoryIn(stderr)];
    rows.push({
      work: `\`${['audit -A', ...flags].join(' ')}\`, ${(RELEASES * APPS * 2).toLocaleString('en')} objects in ${RELEASES} releases`,
      figure: `${duration(ms)}, ${megabytes(peak)}`,
      ratio: `${times(ratio)} the time of kubectl get, ${duration(kubectl)}`,
      requests: stage.requests() - before,
      target: RELEASES === 200 ? { text: 'at most 2×; under 500 MB', holds: ratio <= 2 && peak < 500 } : undefined,
    });
  }
  return rows;
}

/** What Helm 3 leaves after an install, written directly since that is far quicker. One Deployment is then scaled. */
async function install(stage: Stage, namespace: string, release: string): Promise<void> {
  const create = async (path: string, object: object) => {
    const { status, text } = await stage.plane.request('POST', `${path}?fieldManager=helm`, object);
    assert.equal(status, 201, text);
  };
  const core = `/api/v1/namespaces/${namespace}`;
  const template = deployment(namespace, 'NAME');
  const parsed = JSON.stringify(parse(template));
  const documents: string[] = [];
  for (const name of names(APPS).map((app) => `${release}-${app}`)) {
    const settings = `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  level: info\n  host: db\n`;
    documents.push(template.replaceAll('NAME', name), settings);
    const objects = [JSON.parse(parsed.replaceAll('NAME', name)), parse(settings)];
    for (const { metadata } of objects) {
      const marks = { 'meta.helm.sh/release-name': release, 'meta.helm.sh/release-namespace': namespace };
      metadata.labels = { ...metadata.labels, 'app.kubernetes.io/managed-by': 'Helm' };
      metadata.annotations = { ...metadata.annotations, ...marks };
    }
    await create(`/apis/apps/v1/namespaces/${namespace}/deployments`, objects[0]);
    await create(`${core}/configmaps`, objects[1]);
  }
  const record = {
    name: release,
    namespace,
    version: 1,
    info: { status: 'deployed' },
    manifest: documents.join('---\n'),
  };
  await create(`${core}/secrets`, {
    metadata: {
      name: `sh.helm.release.v1.${release}.v1`,
      labels: { owner: 'helm', name: release, status: 'deployed', version: '1' },
    },
    type: 'helm.sh/release.v1',
    stringData: { release: gzipSync(JSON.stringify(record)).toString('base64') },
  });
  await stage.scale(namespace, `${release}-app-0`, 7);
}

async function kubectlGet({ env, folder }: Stage): Promise<number> {
  const file = openSync(join(folder, 'everything.json'), 'w');
  const [ms, [status]] = await timed(() =>
    once(spawn('kubectl', ['get', KINDS, '-A', '-o', 'json'], { env, stdio: ['ignore', file, 'inherit'] }), 'close'),
  );
  closeSync(file);
  assert.equal(status, 0);
  return ms;
}
