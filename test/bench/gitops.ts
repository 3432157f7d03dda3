// Stands in for the controllers: puts a repository's objects into the cluster, with the records of a finished sync.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { helm } from '../../scripts/programs';
import type { Deployer } from '../live/flux/deployer';
import type { ControlPlane } from '../support/control-plane';
import { git } from '../support/git';
import { objectsIn } from '../support/objects';
import { run } from '../support/run';
import { timed } from './row';

/** A tool's own command, and how long it has taken for all units, one after another. */
export interface Deployed {
  ms: number;
  objects: any[];
}

/** Server-side apply with no kubectl, which would take most of the benchmark's time. */
export async function applyAll(plane: ControlPlane, objects: any[], manager: string): Promise<void> {
  const isFirst = ({ kind }: any) => kind === 'Namespace' || kind === 'CustomResourceDefinition';
  for (const group of [objects.filter(isFirst), objects.filter((object) => !isFirst(object))]) {
    await pLimit(16).map(group, async (object) => {
      const url = `${await pathOf(plane, object)}?fieldManager=${manager}&force=true`;
      const { status, text } = await plane.request('PATCH', url, object, 'application/apply-patch+yaml');
      assert.ok(status < 300, text);
    });
  }
}

const resources = new Map<string, Promise<{ name: string; namespaced: boolean }>>();

async function pathOf(plane: ControlPlane, { apiVersion, kind, metadata }: any): Promise<string> {
  const group = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
  const find = async () => {
    // A new CRD takes a moment to be served.
    for (let tries = 0; tries < 100; tries++) {
      const found = (await plane.request('GET', group)).json?.resources?.find((each: any) => each.kind === kind);
      if (found) return found;
      await sleep(100);
    }
    throw new Error(`The server does not serve ${kind} at ${apiVersion}.`);
  };
  if (!resources.has(`${group} ${kind}`)) resources.set(`${group} ${kind}`, find());
  const { name, namespaced } = await resources.get(`${group} ${kind}`)!;
  return `${group}${namespaced ? `/namespaces/${metadata.namespace}` : ''}/${name}/${metadata.name}`;
}

/** Deploys a Kustomization with `flux build`, and then those that it makes. */
export async function deployWithFlux(deployer: Deployer, root: string, unit: any, apply = applyAll): Promise<Deployed> {
  const [ms, { status, stdout, stderr }] = await timed(() => deployer.ask('build', unit, join(root, unit.spec.path)));
  assert.equal(status, 0, stderr);
  const objects = objectsIn(stdout);
  await apply(deployer.plane, objects, 'kustomize-controller');
  await deployer.record(unit, objects);
  const children = objects.filter(({ kind }) => kind === 'Kustomization');
  return withChildren({ ms, objects }, children, (child) => deployWithFlux(deployer, root, child, apply));
}

/** Deploys an Application with `helm template`, and then those that it makes from the same repository. */
export async function deployWithArgo(plane: ControlPlane, root: string, app: any, apply = applyAll): Promise<Deployed> {
  const { metadata, spec } = app;
  const dir = join(root, spec.source.path);
  const files = (spec.source.helm?.valueFiles ?? []).map((file: string) => `--values=${join(dir, file)}`);
  const words = ['template', metadata.name, dir, `--namespace=${spec.destination.namespace}`, ...files, '--values=-'];
  const [ms, { status, stdout, stderr }] = await timed(() =>
    run(helm(3), words, { env: plane.env, stdin: spec.source.helm?.values ?? '' }),
  );
  assert.equal(status, 0, stderr);
  const isHook = (object: any) => object.metadata.annotations?.['argocd.argoproj.io/hook'] !== undefined;
  const objects = objectsIn(stdout)
    .filter((object) => !isHook(object))
    .map((object) => tracked(object, app));
  await apply(plane, objects, 'argocd-controller');
  const sync = { status: 'Synced', revision: git(root, 'rev-parse', 'HEAD').trim() };
  const synced = { status: { sync, resources: objects.map(resourceOf) } };
  const url = `${await pathOf(plane, app)}?fieldManager=argocd-application-controller`;
  assert.equal((await plane.request('PATCH', url, synced, 'application/merge-patch+json')).status, 200);
  const children = objects.filter((object) => object.kind === 'Application' && object.spec.source?.path);
  return withChildren({ ms, objects }, children, (child) => deployWithArgo(plane, root, child, apply));
}

async function withChildren(own: Deployed, children: any[], deploy: (child: any) => Promise<Deployed>) {
  const all = [own, ...(await pLimit(1).map(children, deploy))];
  return { ms: all.reduce((sum, { ms }) => sum + ms, 0), objects: all.flatMap(({ objects }) => objects) };
}

function resourceOf({ apiVersion, kind, metadata: { namespace, name } }: any) {
  const [version, group] = apiVersion.split('/').reverse();
  return { group, version, kind, namespace, name };
}

function tracked(object: any, app: any): any {
  const metadata = { ...object.metadata, namespace: object.metadata.namespace ?? app.spec.destination.namespace };
  const { group = '', kind, namespace, name } = resourceOf({ ...object, metadata });
  const id = `${app.metadata.name}:${group}/${kind}:${namespace}/${name}`;
  return {
    ...object,
    metadata: { ...metadata, annotations: { ...metadata.annotations, 'argocd.argoproj.io/tracking-id': id } },
  };
}
