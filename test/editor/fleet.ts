import { join } from 'node:path';
import { stringify } from 'yaml';
import { Deployer } from '../live/flux/deployer';
import { defineKind } from '../live/tools/scene';
import type { ControlPlane } from '../support/control-plane';
import { branched, change, git } from '../support/git';

const url = 'https://example.com/team/fleet';

const documents = (...objects: object[]) => objects.map((object) => stringify(object)).join('---\n');
const object = (apiVersion: string, kind: string, namespace: string, name: string, body: object) => ({
  ...{ apiVersion, kind, metadata: { name, namespace } },
  ...body,
});
const map = (name: string) => object('v1', 'ConfigMap', 'default', name, { data: { size: 'small' } });
const kustomization = (name: string, path: string) =>
  object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'flux-system', name, {
    spec: { interval: '1h', path, prune: true, sourceRef: { kind: 'GitRepository', name: 'fleet' } },
  });
const application = (name: string, path: string) =>
  object('argoproj.io/v1alpha1', 'Application', 'argocd', name, {
    spec: {
      project: 'default',
      source: { repoURL: url, path },
      destination: { server: 'https://kubernetes.default.svc' },
      syncPolicy: { automated: { prune: true } },
    },
  });

/**
 * Makes a checkout at `root`, and a cluster that has all of it. Flux deploys `shop` through flux/units.yaml, and an
 * Argo CD app of apps deploys `blog` through argo/units.yaml. Each has two ConfigMaps in its maps.yaml.
 */
export async function deployFleet(plane: ControlPlane, root: string): Promise<void> {
  const [blog, posts] = [application('blog', 'blog'), [map('blog'), map('blog-old')]];
  change(root, {
    'flux/units.yaml': documents(kustomization('shop', './shop')),
    'shop/maps.yaml': documents(map('shop'), map('shop-old')),
    'argo/units.yaml': documents(blog),
    'blog/maps.yaml': documents(...posts),
    'drafts/idea.yaml': documents(map('idea')),
  });
  git(branched(root), 'remote', 'add', 'origin', url);
  const deployer = new Deployer(plane);
  await Promise.all([
    deployer.install(/^(kustomizations|gitrepositories)\./),
    plane.namespace('argocd'),
    defineKind(plane, 'argoproj.io/v1alpha1', 'Application'),
  ]);
  const source = object('source.toolkit.fluxcd.io/v1', 'GitRepository', 'flux-system', 'fleet', {
    spec: { interval: '1m', url },
  });
  const top = kustomization('top', './flux');
  await deployer.apply([source, top, application('apps', 'argo')], 'bootstrap');
  await deployer.deploy(top, ({ spec }) => join(root, spec.path));
  await sync(plane, 'apps', [blog]);
  await sync(plane, 'blog', posts);
}

/** What Argo CD's default sync leaves: tracked objects, and their list in the Application's status. */
async function sync(plane: ControlPlane, name: string, objects: any[]): Promise<void> {
  const resources = objects.map(({ apiVersion, kind, metadata }) => {
    const [version, group = ''] = apiVersion.split('/').reverse();
    return { group, version, kind, ...metadata };
  });
  const tracked = objects.map((each, i) => {
    const { group, kind, namespace } = resources[i];
    const id = `${name}:${group}/${kind}:${namespace}/${each.metadata.name}`;
    return { ...each, metadata: { ...each.metadata, annotations: { 'argocd.argoproj.io/tracking-id': id } } };
  });
  await plane.must(['apply', '--field-manager=argocd-controller', '-f', '-'], documents(...tracked));
  const path = `/apis/argoproj.io/v1alpha1/namespaces/argocd/applications/${name}`;
  await plane.request('PATCH', path, { status: { resources } }, 'application/merge-patch+json');
}
