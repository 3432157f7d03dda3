import { ifPresent } from '../../../engine/fact';
import { at, equal, type Json, listAt, objectAt, stringAt } from '../../../engine/json';
import { identityOf, type KubeObject } from '../../../engine/object';
import { type Facts, required, unread } from '../../../facts/facts';
import { notChecked, Undecided } from '../../../findings/not-checked';
import { InputError } from '../../../manifest/input-error';
import { mergeOptions } from '../../../options/options';
import { deletion, orphan, type Step, unchecked } from '../../../plan/step';
import type { Scene } from '../../../units/scene';
import type { Origin, Repository } from '../../../units/tool';
import { type Contents, type Definition, EMPTY, type Unit } from '../../../units/unit';
import { controllerUnit, setOwning } from '../definition';
import { filesOf } from '../files';
import { FINALIZER } from '../send/fates';
import { APPLICATION, APPLICATION_SET } from '../settings';
import { originsIn } from '../sources';
import { generatedBy, inTemplate, withIgnored } from './applications';
import { type Generating, typeOf } from './generators';

const SUBJECT = "Argo CD's ApplicationSet controller";
const UNLISTED = 'It is not known which Applications the ApplicationSet has generated.';

/** A unit with no objects of its own. It defines Applications, and deletes those that it no longer generates. */
export function setUnit(definition: Definition, repository: Repository): Unit {
  const unit = controllerUnit(definition, repository, (scene) => contentsOf(definition, repository, scene));
  return { ...unit, entry: unit.entry || repository.root };
}

/** What its generators and its template name, and what the Applications that it has generated do. */
export async function originsOfSet(set: KubeObject, facts: Facts): Promise<Origin[]> {
  const inGenerator = (generator: Json): Origin[] => {
    const url = stringAt(generator, 'git', 'repoURL');
    return url ? [{ url, path: '.' }] : listAt(generator, typeOf(generator), 'generators').flatMap(inGenerator);
  };
  const live = childrenAmong(ifPresent(await facts.list(APPLICATION)) ?? [], set);
  const origins = [objectAt(set, 'spec', 'template') ?? {}, ...live].flatMap(originsIn);
  return [...listAt(set, 'spec', 'generators').flatMap(inGenerator), ...origins].filter(
    ({ url }) => !url.includes('{{'),
  );
}

/** Its Applications go with it, as it owns them. Only its own finalizer lets its policy keep them. */
export async function stepsOfSetDeletion(set: KubeObject, facts: Facts): Promise<Step[]> {
  const children = childrenAmong(required(await facts.list(APPLICATION), UNLISTED) ?? [], set);
  const isHeld = listAt(set, 'metadata', 'finalizers').includes(FINALIZER);
  const why = `it goes with the ApplicationSet ${identityOf(set).name}`;
  return leaving(children, set, facts, why, isHeld && !deletes(set));
}

async function contentsOf(definition: Definition, repository: Repository, scene: Scene): Promise<Contents> {
  const { object: set, manifest } = definition;
  const { facts, flags } = repository;
  const address = facts.addressOf(identityOf(set));
  const all = await facts.list(APPLICATION);
  const children = childrenAmong(ifPresent(all) ?? [], set);
  const options = mergeOptions([flags.given, flags.fallback]);
  const job: Generating = {
    isGo: at(set, 'spec', 'goTemplate') === true,
    isStrict: listAt(set, 'spec', 'goTemplateOptions').includes('missingkey=error'),
    environment: scene.environment,
    read: new Set(),
    filesOf: (source) => filesOf(source, repository, options, scene),
  };
  let generated: KubeObject[];
  try {
    generated = await generatedBy(set, job);
  } catch (error) {
    const sources = [...job.read];
    if (error instanceof Undecided) return { ...(await asInCluster(set, children, error, facts)), sources };
    const location = error instanceof InputError && (error.location ?? manifest?.locate(['spec', 'generators'])[0]);
    if (!location) throw error;
    return { ...EMPTY, sources, failed: true, problems: [{ message: error.message, location }] };
  }
  const lives = new Map(children.map((child) => [identityOf(child).name, child]));
  const updates = !['create-only', 'create-delete'].includes(policyOf(set));
  const defines = generated.map((wanted): Definition => {
    const live = lives.get(identityOf(wanted).name);
    if (live && !updates) return { object: live };
    const object = live ? withIgnored(set, wanted, live) : wanted;
    return { object, manifest: manifest && inTemplate(manifest, object) };
  });
  for (const application of generated) lives.delete(identityOf(application).name);
  const why = `the ApplicationSet ${address.identity.name} no longer generates it`;
  const further = async (): Promise<Step[]> =>
    all.is === 'unreadable' && !options.gitops
      ? [unchecked(address, unread(all, UNLISTED))]
      : leaving([...lives.values()], set, facts, why, !deletes(set));
  return { ...EMPTY, sources: [...job.read], defines, further, spares: () => !deletes(set) };
}

/** The cluster's Applications stand in for those that cannot be worked out. They show nothing of an edit to the set. */
async function asInCluster(set: KubeObject, children: KubeObject[], cause: Undecided, facts: Facts): Promise<Contents> {
  const identity = identityOf(set);
  const live = ifPresent(await facts.get(APPLICATION_SET, identity.namespace, identity.name));
  const isAsLive = live !== undefined && equal(at(live, 'spec'), at(set, 'spec'));
  const instead = `The Applications of the ApplicationSet ${identity.name} are taken from the cluster. ${cause.message}`;
  const unknown = 'So it is not known which Applications it will create, change or delete.';
  // A generator that reads the repository as well can change with no edit to the set.
  const isComplete = isAsLive && !listAt(set, 'spec', 'generators').some(readsGit);
  const gap = notChecked(cause.finding.reason ?? 'beyond-model', `${instead} ${unknown}`);
  return {
    ...EMPTY,
    defines: children.map((object) => ({ object })),
    notes: [isComplete ? instead : `${instead} ${unknown}`],
    further: () => Promise.resolve(isAsLive ? [] : [unchecked(facts.addressOf(identity), gap)]),
  };
}

function readsGit(generator: Json): boolean {
  return typeOf(generator) === 'git' || listAt(generator, typeOf(generator), 'generators').some(readsGit);
}

function leaving(children: KubeObject[], set: KubeObject, facts: Facts, why: string, isKept: boolean): Promise<Step[]> {
  const from = `the ApplicationSet ${identityOf(set).name}`;
  const steps = children.map(async (child) => {
    const leaver = await facts.leaverOf(child);
    return isKept ? orphan(leaver, from, `its applicationsSync is ${policyOf(set)}`) : deletion(leaver, SUBJECT, why);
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
