import { join, resolve } from 'node:path';
import type { Fact } from '../../engine/fact';
import { at, listAt, stringAt } from '../../engine/json';
import { identityOf, label } from '../../engine/object';
import { startOf } from '../../manifest/manifest';
import { mergeOptions } from '../../options/options';
import { fieldsOf } from '../../render/fields';
import { isInside } from '../../tree/boundary';
import { readIfThere } from '../../tree/tree';
import type { Scene } from '../../units/scene';
import type { GitOps, Origin, Repository } from '../../units/tool';
import type { UnitBuild, Definition, Unit } from '../../units/unit';
import { controllerUnit } from '../controller-unit';
import { dependenciesOf } from './dependencies';
import { releaseContents } from './helm-release-contents';
import { HELM_PREFIX, HELM_RELEASE } from './helm-release-name';
import { type ChartSource, chartSourceOf, type Find } from './helm-release-source';
import { releaseSteps } from './helm-release-uninstall';
import { unitInItsCluster } from './remote';
import { settledOf } from './settled';
import { sourceOrigins } from './source';

/** How helm-controller turns a chart and its values into objects. */
export const HELM_RELEASES: GitOps = {
  kinds: [HELM_RELEASE],
  originsOf,
  unitOf: (definition, repository) => unitInItsCluster(definition, repository, unitOf),
  parentOf(live) {
    const [name, namespace] = ['name', 'namespace'].map((part) => label(live, `${HELM_PREFIX}/${part}`));
    return name ? { groupKind: HELM_RELEASE, namespace, name } : undefined;
  },
  takesAlong: releaseSteps,
};

async function originsOf(definition: Definition, repository: Repository): Promise<Origin[]> {
  const spec = at(definition.object, 'spec');
  const kind = at(spec, 'chartRef', 'kind') ?? at(spec, 'chart', 'spec', 'sourceRef', 'kind');
  if (kind === 'HelmRepository' || kind === 'OCIRepository') return [];
  const { place } = (await knownSource(definition, (...address) => repository.find(...address))) ?? {};
  return place && 'source' in place ? sourceOrigins(place.source, join('.', place.path), repository) : [];
}

/** What keeps it from being known is told when the unit is rendered. */
function knownSource({ object }: Definition, find: Find): Promise<ChartSource | undefined> {
  return chartSourceOf(object, find).catch(() => undefined);
}

async function unitOf(definition: Definition, repository: Repository): Promise<Unit> {
  const info = controllerUnit(definition, repository.flags);
  const { folder, mayRead, isRemote } = await reachOf(definition, repository);
  const unit: Unit = {
    ...info,
    entry: info.entry || (folder ? join(folder, 'Chart.yaml') : ''),
    folder,
    waitsFor: dependenciesOf(definition.object),
    settled: settledOf(definition.object),
    mayRead,
    isRemote,
    render: (scene) => contentsOf(unit, definition, repository, scene),
  };
  return unit;
}

async function contentsOf(
  unit: Unit,
  definition: Definition,
  repository: Repository,
  scene: Scene,
): Promise<UnitBuild> {
  const { object, manifest } = definition;
  const inputs = new Set(filesOf(definition));
  const find = watched(repository, (found) => {
    for (const file of found.is === 'present' ? filesOf(found.value) : []) inputs.add(file);
  });
  const key = ['values', 'chartRef'].find((each) => at(object, 'spec', each)) ?? 'chart';
  const home = manifest?.locate(['spec', key])[0] ?? startOf(unit.entry);
  const options = mergeOptions([repository.flags.given, repository.flags.fallback]);
  const job = { definition, repository, scene, options, find, home, sources: new Set<string>(), notes: [] };
  const contents = await releaseContents(unit, job);
  return { ...contents, sources: [...new Set([...inputs, ...job.sources, ...contents.sources])], inputs: [...inputs] };
}

/** The folder of its chart if the checkout has it, and the files that a render could read. */
async function reachOf(
  definition: Definition,
  repository: Repository,
): Promise<Pick<Unit, 'folder' | 'mayRead' | 'isRemote'>> {
  const { root, scene } = repository;
  const read = [definition];
  const find = watched(repository, (found) => {
    if (found.is === 'present') read.push(found.value);
  });
  const { namespace } = identityOf(definition.object);
  const stores = listAt(definition.object, 'spec', 'valuesFrom').map((item) =>
    find(stringAt(item, 'kind') ?? '', namespace, stringAt(item, 'name') ?? ''),
  );
  const [source] = await Promise.all([knownSource(definition, find), Promise.allSettled(stores)]);
  const place = source && 'source' in source.place ? source.place : undefined;
  const origins = place ? await sourceOrigins(place.source, place.path, repository) : [];
  const inRoot = (path: string): string => resolve(root, `.${join('/', path)}`);
  const folders = origins.filter(({ url }) => repository.isOurs(url)).map(({ path }) => inRoot(path));
  const folder = place?.source.kind === 'GitRepository' && !place.path.endsWith('.tgz') ? folders[0] : undefined;
  const chartFile = folder && (await readIfThere(scene.workspace.tree, join(folder, 'Chart.yaml')).catch(() => ''));
  const paths = folders.length > 0 ? [...folders, ...(source?.valuesFiles ?? []).map(inRoot)] : [];
  const mayRead = (file: string): boolean =>
    Boolean(chartFile?.includes('file://')) ||
    paths.some((path) => isInside(file, path)) ||
    read.some(({ manifest }) => manifest?.fieldsIn(file).length);
  return { folder, mayRead, isRemote: source !== undefined && !place };
}

function watched(repository: Repository, onFound: (found: Fact<Definition>) => void): Find {
  return async (...address) => {
    const found = await repository.find(...address);
    onFound(found);
    return found;
  };
}

/** Every file that has a say in an object: its base, and the patches to it. */
function filesOf({ object, manifest }: Definition): string[] {
  return manifest
    ? [[], ...fieldsOf(object)].flatMap((pointer) => manifest.locate(pointer).map(({ file }) => file))
    : [];
}
