import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { Deployer } from '../live/flux/deployer';
import { branched, change, git } from '../support/git';
import { configMap, gitRepository, kustomization, namespace, objectsIn, yaml } from '../support/objects';
import { applyAll, deployWithFlux } from './gitops';
import { deployment, names, shortDeployment } from './manifests';
import { megabytes } from './probe';
import { duration, type Row, times } from './row';
import { NEW_TAG, type Stage } from './stage';

const UNITS = 100;
const TEAMS = 10;
const [MANY_UNITS, TOUCHED] = [1000, 200];

const remoteOf = (name: string) => `https://git.example.com/team/${name}.git`;

/** It is in the source of its repository, so that the repositories of the benchmark do not meet. */
function unitOf(source: string, name: string, path: string, spec: object = {}): any {
  return kustomization(name, path, { sourceRef: { kind: 'GitRepository', name: source }, ...spec });
}

/** A patch for every object of a kind. Kustomize wants a name in it, and ignores that. */
function patchFor(apiVersion: string, kind: string, spec: object) {
  const patch = yaml({ apiVersion, kind, metadata: { name: '_' }, spec });
  return { target: { group: apiVersion.split('/')[0], kind }, patch };
}

let installed: Promise<Deployer> | undefined;
let fleet: ReturnType<typeof deployFleet> | undefined;

/** Commits the files, and gives the cluster the repository as a source, with its top Kustomization. */
async function bootstrap({ plane, env }: Stage, name: string, files: Record<string, string>, top: object) {
  const deployer = await (installed ??= Promise.resolve(new Deployer(plane)).then(
    async (made) => (await made.install(), made),
  ));
  const root = join(plane.dir, name);
  change(root, files);
  git(branched(root), 'remote', 'add', 'origin', remoteOf(name));
  await applyAll(plane, [namespace(name), gitRepository(name, { url: remoteOf(name) }), top], 'flux');
  return { root, deployer, options: { cwd: root, env: { ...env, PATH: deployer.env.PATH } } };
}

/** It is deployed once, however many parts use it. */
export function fleetOf(stage: Stage) {
  return (fleet ??= deployFleet(stage));
}

/**
 * Shaped like the common layout of a cluster's repository. One root lists a folder for each team, which lists the
 * Kustomizations of its apps. The root patches a patch into each of those. Each app has a component and variables,
 * and every third one generates a ConfigMap.
 */
async function deployFleet(stage: Stage) {
  const defaults = patchFor('apps/v1', 'Deployment', { minReadySeconds: 5, revisionHistoryLimit: 3 });
  const patches = [patchFor('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', { patches: [defaults] })];
  const top = unitOf('fleet', 'fleet', 'teams', { patches });
  const teams = names(TEAMS, 'team-');
  const files: Record<string, string> = { ...COMPONENT, 'teams/kustomization.yaml': yaml({ resources: teams }) };
  for (const [t, team] of teams.entries()) {
    const apps = names(UNITS).filter((_, i) => i % TEAMS === t);
    files[`teams/${team}/kustomization.yaml`] = yaml({ resources: apps.map((app) => `${app}/unit.yaml`) });
    for (const [i, app] of apps.entries()) Object.assign(files, filesOfApp(`teams/${team}/${app}`, app, i % 3 === 0));
  }
  const { root, deployer, options } = await bootstrap(stage, 'fleet', files, top);
  const { ms, objects } = await deployWithFlux(deployer, root, top);
  const units = objects.filter(({ kind }) => kind === 'Kustomization');
  return { root, units, deployer, options, flux: ms, objects: objects.length };
}

const COMPONENT = {
  'components/common/kustomization.yaml': yaml({
    apiVersion: 'kustomize.config.k8s.io/v1alpha1',
    kind: 'Component',
    resources: ['account.yaml', 'settings.yaml'],
  }),
  'components/common/account.yaml': yaml({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: '${APP}' } }),
  'components/common/settings.yaml': yaml(configMap('${APP}-common', { region: '${REGION}', size: '${SIZE:=small}' })),
};

function filesOfApp(dir: string, name: string, generates: boolean): Record<string, string> {
  const spec = {
    targetNamespace: 'fleet',
    components: ['../../../../components/common'],
    postBuild: { substitute: { APP: name, REGION: 'north' } },
  };
  const service = { selector: { app: name }, ports: [{ name: 'http', port: 80, targetPort: 'http' }] };
  const configMapGenerator = generates ? [{ name: `${name}-files`, files: ['app.conf'] }] : undefined;
  return {
    [`${dir}/unit.yaml`]: yaml(unitOf('fleet', name, `${dir}/app`, spec)),
    [`${dir}/app/kustomization.yaml`]: yaml({ resources: ['web.yaml', 'service.yaml'], configMapGenerator }),
    [`${dir}/app/web.yaml`]: deployment('fleet', name),
    [`${dir}/app/service.yaml`]: yaml({ apiVersion: 'v1', kind: 'Service', metadata: { name }, spec: service }),
    ...(generates && { [`${dir}/app/app.conf`]: `name = ${name}\n` }),
  };
}

function retag(root: string, file: string): void {
  change(root, { [file]: readFileSync(join(root, file), 'utf8').replace('server:1.0.0', `server:${NEW_TAG}`) });
}

export async function repository(stage: Stage): Promise<Row[]> {
  const { root, units, options, flux, objects } = await fleetOf(stage);
  const all = await stage.check([], options, 3, new RegExp(`: ${objects} unchanged\\.\\nNo findings`));
  retag(root, `${units.at(-1).spec.path}/web.yaml`);
  const review = await stage.check(
    ['--base', 'main'],
    options,
    5,
    /^1 object in [^\n]*: 1 would change\.\nNo findings/m,
  );
  const row = (work: string, { ms, requests }: typeof all, factor: number): Row => ({
    work,
    figure: duration(ms),
    ratio: `${times(flux / ms)} faster than \`flux build\` of each, ${duration(flux)}`,
    requests,
    target: { text: `${factor}× faster`, holds: flux / ms >= factor },
  });
  return [row('`check`, 100 Flux units', all, 2), row('A review of one changed unit of those', review, 10)];
}

/** Each unit has a Deployment and a ConfigMap, and four share a namespace. They are applied as Flux would, since 1,000 builds take too long. */
export async function manyUnits(stage: Stage): Promise<Row[]> {
  const homes = names(MANY_UNITS / 4, 'many-');
  const homeOf = (i: number) => homes[i % homes.length]!;
  await applyAll(
    stage.plane,
    homes.map((name) => namespace(name)),
    'kubectl',
  );
  const apps = names(MANY_UNITS, 'unit-').map((name, i) => ({
    name,
    unit: unitOf('many', name, `apps/${name}`),
    objects: objectsIn(shortDeployment(homeOf(i), name), configMap(name, { name }, { namespace: homeOf(i) })),
  }));
  const files = apps.flatMap(({ name, unit, objects }) => [
    [`cluster/${name}.yaml`, yaml(unit)],
    [`apps/${name}/kustomization.yaml`, 'resources: [all.yaml]\n'],
    [`apps/${name}/all.yaml`, yaml(...objects)],
  ]);
  const top = unitOf('many', 'many', 'cluster');
  const { root, deployer, options } = await bootstrap(stage, 'many', Object.fromEntries(files), top);
  const all = [{ unit: top, objects: apps.map(({ unit }) => unit) }, ...apps];
  const labelled = all.flatMap(({ unit, objects }) => objects.map((object) => deployedBy(unit, object)));
  await applyAll(stage.plane, labelled, 'kustomize-controller');
  await pLimit(16).map(all, ({ unit, objects }) => deployer.record(unit, objects));

  const whole = await stage.check([], options, 1, new RegExp(`: ${labelled.length} unchanged\\.\\nNo findings`));
  for (const { name } of apps.slice(0, TOUCHED)) retag(root, `apps/${name}/all.yaml`);
  const review = await stage.check(
    ['--base', 'main'],
    options,
    1,
    /^200 objects in [^\n]*: 200 would change\.\nNo findings/m,
  );
  const ratio = whole.ms / review.ms;
  const row = (work: string, { ms, peak, requests }: typeof whole): Row => ({
    work,
    figure: `${duration(ms)}, ${megabytes(peak)}`,
    requests,
  });
  return [
    row('`check`, 1,000 Flux units', whole),
    {
      ...row('A review that touches 200 of those', review),
      ratio: `${times(ratio)} faster than \`check\` of all`,
      target: { text: '3× faster; under 512 MB', holds: ratio >= 3 && review.peak < 512 },
    },
  ];
}

function deployedBy({ metadata: { name, namespace } }: any, object: any): any {
  const labels = { 'kustomize.toolkit.fluxcd.io/name': name, 'kustomize.toolkit.fluxcd.io/namespace': namespace };
  return { ...object, metadata: { ...object.metadata, labels } };
}
