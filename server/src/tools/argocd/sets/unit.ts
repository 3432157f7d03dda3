import { ifPresent } from '../../../engine/fact';
import { at, listAt, objectAt, type Pointer, stringAt } from '../../../engine/json';
import { identityOf, type KubeObject } from '../../../engine/object';
import { type World, required, unread } from '../../../world/world';
import { notChecked, Undecided } from '../../../findings/not-checked';
import { listed } from '../../../findings/wording';
import { InputError } from '../../../manifest/input-error';
import type { SourceProblem } from '../../../manifest/manifest';
import { mergeOptions } from '../../../options/options';
import { deletion, orphan, type Step, unchecked } from '../../../plan/step';
import type { Procedure } from '../../../units/procedure';
import type { Scene } from '../../../units/scene';
import type { Origin, Repository } from '../../../units/tool';
import { type UnitBuild, type Defined, type Definition, EMPTY, FAILED, type Unit } from '../../../units/unit';
import { controllerUnit } from '../../controller-unit';
import { setOwning } from '../definition';
import { filesOf } from '../files';
import { FINALIZER } from '../send/fates';
import { saysTheSame } from '../send/written-back';
import { APPLICATION, APPLICATION_SET, installationOf } from '../settings';
import { originsIn } from '../sources';
import { generatedBy, inTemplate, withIgnored } from './applications';
import { registeredClusters } from './clusters';
import { type Generating, generatorsIn, isEvaluated, typeOf } from './generators';
import { type Differences, differencesOf } from './outlines';

const SUBJECT = "Argo CD's ApplicationSet controller";
const NAME = /^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$/;
const UNLISTED = 'It is not known which Applications the ApplicationSet has generated.';
const GENERATOR: UnitBuild = { ...EMPTY, result: { is: 'generator' } };

/** A unit with no objects of its own. It defines Applications, and deletes those that it no longer generates. */
export async function setUnit(definition: Definition, repository: Repository): Promise<Unit> {
  await definition.manifest?.findLines?.();
  const unit: Unit = {
    ...controllerUnit(definition, repository.flags),
    render: (scene) => contentsOf(definition, repository, scene),
  };
  return { ...unit, entry: unit.entry || repository.root };
}

/** What its generators and its template name, and what the Applications that it has generated do. */
export async function originsOfSet(set: KubeObject, world: World): Promise<Origin[]> {
  const live = childrenAmong(ifPresent(await world.list(APPLICATION)) ?? [], set);
  const origins = [objectAt(set, 'spec', 'template') ?? {}, ...live].flatMap(originsIn);
  return [...repositoriesOf(set).map((url) => ({ url, path: '.' })), ...origins].filter(
    ({ url }) => !url.includes('{{'),
  );
}

/** The Secrets are read only for a set that needs them. */
async function clustersFor(set: KubeObject, world: World): Promise<Generating['clusters']> {
  const generators = listAt(set, 'spec', 'generators').flatMap(generatorsIn);
  if (!generators.some((generator) => typeOf(generator) === 'clusters')) return undefined;
  const { home } = await installationOf(set, world, []);
  return registeredClusters(world, home ?? identityOf(set).namespace ?? '');
}

/** The URLs of its git generators. */
function repositoriesOf(set: KubeObject): string[] {
  const generators = listAt(set, 'spec', 'generators').flatMap(generatorsIn);
  return generators.flatMap((generator) => stringAt(generator, 'git', 'repoURL') || []);
}

/** Its Applications go with it, as it owns them. Only its own finalizer lets its policy keep them. */
export async function stepsOfSetDeletion(set: KubeObject, world: World): Promise<Step[]> {
  const children = childrenAmong(required(await world.list(APPLICATION), UNLISTED) ?? [], set);
  const isHeld = listAt(set, 'metadata', 'finalizers').includes(FINALIZER);
  const why = `it goes with the ApplicationSet ${identityOf(set).name}`;
  return leaving(children, set, world, why, isHeld && !deletes(set));
}

async function contentsOf(definition: Definition, repository: Repository, scene: Scene): Promise<UnitBuild> {
  const { object: set, manifest } = definition;
  const { world, flags } = repository;
  const address = world.addressOf(identityOf(set));
  const all = await world.list(APPLICATION);
  const children = childrenAmong(ifPresent(all) ?? [], set);
  const options = mergeOptions([flags.given, flags.fallback]);
  const job: Generating = {
    isGo: at(set, 'spec', 'goTemplate') === true,
    isStrict: listAt(set, 'spec', 'goTemplateOptions').includes('missingkey=error'),
    environment: scene.environment,
    read: new Set(),
    clusters: await clustersFor(set, world),
    filesOf: (source) => filesOf(source, repository, options, scene),
  };
  const problemOf = (message: string, ...pointer: Pointer): SourceProblem[] =>
    manifest ? [{ message, location: manifest.locate(['spec', ...pointer])[0] }] : [];
  let generated: KubeObject[] | UnitBuild;
  try {
    generated = await generatedBy(set, job).catch((error: unknown) => {
      if (error instanceof Undecided) return asInCluster(set, children, error, { job, repository });
      throw error;
    });
  } catch (error) {
    if (!(error instanceof InputError) || !(error.location ?? manifest)) throw error;
    const { message, location } = error;
    const problems = location ? [{ message, location }] : problemOf(message, 'generators');
    return { ...FAILED, sources: [...job.read], problems };
  }
  if (!Array.isArray(generated)) return generated;
  const misnamed = generated.map((each) => identityOf(each).name).filter((name) => !NAME.test(name));
  const refused = `The server refuses ${listed(misnamed.map((name) => JSON.stringify(name)))} as an Application's name. Use only lower-case letters, digits, - and dots.`;
  const problems = misnamed.length > 0 ? problemOf(refused, 'template', 'metadata', 'name') : [];
  generated = generated.filter((each) => !misnamed.includes(identityOf(each).name));
  const lives = new Map(children.map((child) => [identityOf(child).name, child]));
  const updates = !['create-only', 'create-delete'].includes(policyOf(set));
  const defines = generated.map((wanted): Defined => {
    const live = lives.get(identityOf(wanted).name);
    if (live && !updates) return { object: live };
    const object = live ? withIgnored(set, wanted, live) : wanted;
    const isChanged = live !== undefined && !saysTheSame(live.spec, object.spec);
    return { object, manifest: manifest && inTemplate(manifest, object), isChanged };
  });
  for (const application of generated) lives.delete(identityOf(application).name);
  const why = `the ApplicationSet ${address.identity.name} no longer generates it`;
  const otherSteps = async (): Promise<Step[]> =>
    all.is === 'unreadable' && !options.gitops
      ? [unchecked(address, unread(all, UNLISTED))]
      : leaving([...lives.values()], set, world, why, !deletes(set));
  return { ...GENERATOR, sources: [...job.read], problems, defines, procedure: { otherSteps } };
}

/**
 * The cluster's Applications stand in for those that cannot be worked out. They show nothing of an edit to the set, or
 * to what its git generators read. Their outlines show whether there is one of the second kind.
 */
async function asInCluster(
  set: KubeObject,
  children: KubeObject[],
  cause: Undecided,
  { job, repository }: { job: Generating; repository: Repository },
): Promise<UnitBuild> {
  const { world } = repository;
  const identity = identityOf(set);
  const live = ifPresent(await world.get(APPLICATION_SET, identity.namespace, identity.name));
  const isAsLive = live !== undefined && saysTheSame(live.spec, set.spec);
  const instead = `The Applications of the ApplicationSet ${identity.name} are taken from the cluster. ${cause.message}`;
  const unknown = `${instead} So it is not known which Applications it will create, change or delete.`;
  const gap = (why: string): Step =>
    unchecked(world.addressOf(identity), notChecked(cause.finding.reason ?? 'beyond-model', why));
  const contents = (note: string, kept: KubeObject[], otherSteps: Procedure['otherSteps']): UnitBuild => ({
    ...GENERATOR,
    sources: [...job.read],
    defines: kept.map((object) => ({ object })),
    notes: [note],
    procedure: { otherSteps },
  });
  const generators = listAt(set, 'spec', 'generators');
  const readsCheckout = repositoriesOf(set).some((url) => url.includes('{{') || repository.isOurs(url));
  const differences = readsCheckout ? await outlined(set, children, job) : { dropped: [], pending: [] };
  // If only its templates are in the way, nothing but the checkout decides what it generates.
  if (!isAsLive || (!differences && generators.every((each) => isEvaluated(each, job)))) {
    return contents(unknown, children, () => Promise.resolve([gap(unknown)]));
  }
  if (!differences) return contents(unknown, children, undefined);
  const { dropped, pending } = differences;
  const gaps =
    pending.length > 0
      ? [gap(`${instead} By the working tree it will create or change ${listed(pending)}, which was not checked.`)]
      : [];
  const kept = deletes(set) ? children.filter((child) => !dropped.includes(child)) : children;
  const why = `the ApplicationSet ${identity.name} no longer generates it`;
  return contents(instead, kept, async () => [...gaps, ...(await leaving(dropped, set, world, why, !deletes(set)))]);
}

function outlined(set: KubeObject, children: KubeObject[], job: Generating): Promise<Differences | undefined> {
  return differencesOf(set, children, job).catch((error: unknown) => {
    if (error instanceof Undecided) return undefined;
    throw error;
  });
}

function leaving(children: KubeObject[], set: KubeObject, world: World, why: string, isKept: boolean): Promise<Step[]> {
  const from = `the ApplicationSet ${identityOf(set).name}`;
  const steps = children.map(async (child) => {
    const liveObject = await world.liveObjectOf(child);
    return isKept
      ? orphan(liveObject, from, `its applicationsSync is ${policyOf(set)}`)
      : deletion(liveObject, SUBJECT, why);
  });
  return Promise.all(steps);
}

function childrenAmong(applications: readonly KubeObject[], set: KubeObject): KubeObject[] {
  const { name, namespace } = identityOf(set);
  return applications.filter(
    (each) => setOwning(each) === name && (namespace === undefined || identityOf(each).namespace === namespace),
  );
}

function policyOf(set: KubeObject): string {
  return stringAt(set, 'spec', 'syncPolicy', 'applicationsSync') ?? 'sync';
}

function deletes(set: KubeObject): boolean {
  return !['create-only', 'create-update'].includes(policyOf(set));
}
