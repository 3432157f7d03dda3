import { join, resolve } from 'node:path';
import { ifPresent } from '../../engine/fact';
import { at, listAt, type Pointer, stringAt } from '../../engine/json';
import { identityOf, type KubeObject, label } from '../../engine/object';
import { Undecided } from '../../findings/not-checked';
import { InputError } from '../../manifest/input-error';
import { bothSecrets, type Manifest } from '../../manifest/manifest';
import { mergeOptions } from '../../options/options';
import { type Scalar, scalarsOf } from '../../render/fields';
import type { Customized } from '../../render/kustomize/customized';
import { itemsAsSettings, type Setting } from '../../render/kustomize/settings';
import { redact } from '../../render/problem';
import { targetOf } from '../../units/destination';
import type { Scene } from '../../units/scene';
import type { GitOps, Repository } from '../../units/tool';
import { accountOf } from './account';
import { type UnitBuild, type Definition, EMPTY, FAILED, type PlanItem, type Unit } from '../../units/unit';
import type { World } from '../../world/world';
import { controllerUnit } from '../controller-unit';
import { buildWhole } from '../kustomize';
import { dependenciesOf, followedBy, missingDependency } from './dependencies';
import { withUnknownValues } from './encryption';
import { inventorySteps, KUSTOMIZATION, prunedSteps } from './inventory';
import { KUSTOMIZATION_ORDER } from './order';
import { afterPasses } from './passes';
import { flux, FLUX_PREFIX } from './send/reconcile';
import { unitInItsCluster } from './remote';
import { settledOf } from './settled';
import { type Artifact, artifactOf, sourceOrigins, type SourceRef, sourceRefIn } from './source';
import { ownSuspension, suspendedDependency, suspendedSource, suspension, whileStopped } from './suspension';
import { scopeOf } from './variables';

/** Each key of the spec, and the key of the kustomization that it replaces. */
const REPLACED = {
  targetNamespace: 'namespace',
  namePrefix: 'namePrefix',
  nameSuffix: 'nameSuffix',
  buildMetadata: 'buildMetadata',
};

const NO_HELM = 'Flux does not render helmCharts, so the build fails. Use a HelmRelease instead.';
const NO_NAMESPACE =
  'Flux creates none by itself. Add the Namespace to this Kustomization, or to one that it depends on';

/** How kustomize-controller turns a checkout into objects. */
export const KUSTOMIZATIONS: GitOps = {
  kinds: [KUSTOMIZATION],
  originsOf: ({ object }, repository) => sourceOrigins(sourceOf(object), pathOf(object), repository),
  unitOf: (definition, repository) => unitInItsCluster(definition, repository, unitOf),
  parentOf(live) {
    const [name, namespace] = ['name', 'namespace'].map((part) => label(live, `${FLUX_PREFIX}/${part}`));
    return name ? { groupKind: KUSTOMIZATION, namespace, name } : undefined;
  },
  takesAlong: inventorySteps,
};

function sourceOf(kustomization: KubeObject): SourceRef {
  return sourceRefIn(at(kustomization, 'spec', 'sourceRef'), kustomization);
}

/** No path leads out of its source: `/` and `..` stop at the top. */
function pathOf(kustomization: KubeObject): string {
  return join('.', join('/', stringAt(kustomization, 'spec', 'path') ?? ''));
}

async function unitOf(definition: Definition, repository: Repository): Promise<Unit> {
  const unit = controllerUnit(definition, repository.flags);
  const artifact = await artifactOf(sourceOf(definition.object), repository);
  const dir = resolve(artifact.root, pathOf(definition.object));
  const folder = artifact.view.folder ?? dir;
  return {
    ...unit,
    entry: unit.entry || folder,
    folder,
    waitsFor: dependenciesOf(definition.object),
    settled: settledOf(definition.object),
    follows: await followedBy(definition.object, repository.world),
    render: (scene) => contentsOf({ definition, repository, artifact, dir }, scene),
  };
}

interface Reconciliation {
  definition: Definition;
  repository: Repository;
  artifact: Artifact;
  dir: string;
}

async function contentsOf(job: Reconciliation, scene: Scene): Promise<UnitBuild> {
  const { definition, repository, artifact, dir } = job;
  const { object, manifest } = definition;
  const { world, flags } = repository;
  const options = mergeOptions([flags.given, flags.fallback]);
  const { root, view } = artifact;
  const home = manifest?.locate(['spec', 'path'])[0];
  const request = {
    dir,
    root,
    view,
    home,
    settings: await settingsOf(job, scene),
    unrestricted: true,
    generates: true,
  };
  const build = await buildWhole({ ...request, refusesPlugins: true }, { refusal: NO_HELM }, options, scene);
  if (build.incomplete) throw new Undecided('beyond-model', `${build.incomplete} Check its files with -k or -f.`);
  const secrets = manifest?.secrets?.values ?? [];
  const problems = build.problems.map((problem) =>
    secrets.length > 0 ? { ...problem, message: `${redact(problem.message, secrets)}.` } : problem,
  );
  const base = { entry: build.entry, inputs: home ? [home.file] : [], sources: build.sources };
  if (problems.length > 0) return { ...FAILED, ...base, problems };
  try {
    const { manifests, files } = await finished(build, job);
    const terminal = { kubeconfig: options.kubeconfig, shell: scene.workspace.host.shell };
    return {
      ...EMPTY,
      ...base,
      manifests: manifests.map((each) => withDefinition(each, definition)),
      sources: [...new Set([...build.sources, ...files])],
      notes: [...artifact.notes, ...build.notes],
      procedure: {
        choose: ({ isUnplaced }) =>
          Promise.resolve({
            applier: { ...flux(object, isUnplaced), namespaceAdvice: NO_NAMESPACE },
            madeFrom: [object.spec, isUnplaced],
          }),
        order: KUSTOMIZATION_ORDER,
        user: accountOf(object),
        otherSteps: () => prunedSteps(object, manifests, world, terminal, targetOf(repository)),
        blockedBy: ownSuspension(object) ?? (await missingDependency(object, repository)),
        conclude: (items, others) => concluded(items, object, others, others.beside(world)),
      },
    };
  } catch (error) {
    const location = error instanceof InputError ? error.location : undefined;
    if (!location || !(error instanceof InputError)) throw error;
    return { ...FAILED, ...base, problems: [{ message: error.message, location }] };
  }
}

async function concluded(
  items: readonly PlanItem[],
  kustomization: KubeObject,
  world: World,
  hub: World,
): Promise<PlanItem[]> {
  const identity = identityOf(kustomization);
  const idleness = ownSuspension(kustomization)
    ? suspension(identity)
    : ((await suspendedSource(sourceOf(kustomization), hub)) ?? (await suspendedDependency(kustomization, hub)));
  return afterPasses(idleness ? whileStopped(items, identity, idleness) : items, world);
}

/** The spec edits the kustomization file. It is no overlay on it. */
async function settingsOf({ definition, repository, artifact, dir }: Reconciliation, scene: Scene): Promise<Setting[]> {
  const { object, manifest } = definition;
  const replaced = Object.entries(REPLACED).flatMap(([own, key]): Setting[] => {
    const value = at(object, 'spec', own);
    return value ? [{ key: [key], value, how: 'set', manifest, pointer: ['spec', own] }] : [];
  });
  let components = itemsAsSettings(definition, ['spec', 'components'], 'components', 'append');
  if (at(object, 'spec', 'ignoreMissingComponents') === true) {
    const { tree } = await artifact.view.open(scene.workspace.tree);
    const kinds = await Promise.all(components.map(({ value }) => tree.kind(resolve(dir, stringAt(value) ?? ''))));
    components = components.filter((_, i) => kinds[i]);
  }
  const merges = listAt(object, 'spec', 'images').length > 0 && (await isRecent(object, repository));
  const images = itemsAsSettings(definition, ['spec', 'images'], 'images', merges ? 'merge' : 'replace');
  return [
    ...replaced,
    ...itemsAsSettings(definition, ['spec', 'patches'], 'patches', 'append'),
    ...components,
    ...images,
  ];
}

/** The objects after decryption and substitution, and the files that gave the variables. */
async function finished(
  { manifests: built, printed }: Customized,
  { definition, repository }: Reconciliation,
): Promise<{ manifests: Manifest[]; files: string[] }> {
  const spec = at(definition.object, 'spec');
  // What looks like a placeholder is applied as it stands, once Flux is done with it.
  const plain = built.map((manifest): Manifest => ({ ...manifest, fragment: undefined }));
  const manifests = at(spec, 'decryption') ? withUnknownValues(plain) : plain;
  if (!at(spec, 'postBuild')) return { manifests, files: [] };
  const scope = await scopeOf(definition, repository);
  const isIdle =
    scope.variables.size === 0 && !scope.unknown && at(spec, 'postBuild', 'substituteStrategy') !== 'Always';
  if (isIdle) return { manifests, files: scope.files };
  const { substituted } = await import('./substitution');
  const results = manifests.map((manifest, i) => substituted(manifest, printed[i] ?? '', scope));
  const unset = results.find((result) => result.unset)?.unset;
  if (unset && (await isStrict(definition.object, repository))) throw unset;
  return { manifests: results.map(({ manifest }) => manifest), files: scope.files };
}

/** Adds what a Kustomization or a HelmRelease itself brings to an object: the lines of its common metadata, and its secrets. */
export function withDefinition(manifest: Manifest, { object, manifest: own }: Definition): Manifest {
  const values = own?.secrets?.values ?? [];
  const holds = (value: Scalar): boolean => values.some((secret) => String(value).includes(secret));
  const fields =
    values.length > 0
      ? scalarsOf(manifest.object)
          .filter(({ value }) => holds(value))
          .map(({ pointer }) => pointer)
      : [];
  const common = ([first, ...rest]: Pointer): Pointer | undefined => {
    const pointer = ['spec', 'commonMetadata', ...rest];
    return first === 'metadata' && rest.length === 2 && at(object, ...pointer) !== undefined ? pointer : undefined;
  };
  return {
    ...manifest,
    secrets: bothSecrets(manifest.secrets, values.length > 0 ? { fields, values } : undefined),
    locate: (pointer) => (common(pointer) && own?.locate(common(pointer) ?? [])) ?? manifest.locate(pointer),
  };
}

/** Whether the cluster has kustomize-controller 1.9 or later, which shows in a field of its CRD. */
async function isRecent(kustomization: KubeObject, { world }: Repository): Promise<boolean> {
  const kind = ifPresent(await world.kind(identityOf(kustomization)));
  const pointer = ['spec', 'postBuild', 'substituteStrategy'].flatMap((key) => ['properties', key]);
  return at(kind?.components[kind.root ?? ''], ...pointer) !== undefined;
}

/** Whether a variable that is not set fails the build. A feature gate of the controller beats its version's default. */
async function isStrict(kustomization: KubeObject, repository: Repository): Promise<boolean> {
  const controller = ifPresent(await repository.find('Deployment.apps', 'flux-system', 'kustomize-controller'));
  const words = listAt(controller?.object, 'spec', 'template', 'spec', 'containers', 0, 'args');
  const gate = /StrictPostBuildSubstitutions=(\w+)/.exec(words.filter((word) => typeof word === 'string').join(' '));
  return gate ? gate[1] === 'true' : isRecent(kustomization, repository);
}
