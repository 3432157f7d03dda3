import { type Need, neededParameters, needsOfEdits, needsOfKind, needsOfWrite } from '../engine/admission/needs';
import { isParameter, type ParameterQuery } from '../engine/admission/policy-parameters';
import type { AdmissionFacts, AdmissionList, AdmissionRequest } from '../engine/admission/request';
import { ABSENT, type Fact, ifPresent, known } from '../engine/fact';
import { at, equal } from '../engine/json';
import type { Kind, Resource } from '../engine/kind';
import { groupKindOf, groupOf, identityOf, type KubeObject } from '../engine/object';
import type { User } from '../engine/rights/access';
import { isSecret } from '../engine/secret';
import { groupKindOfList, type AdmissionListing, listingOf, readList, softly } from './admission-lists';
import { CRD } from './changes';
import { readDeployer } from './deployer';
import { DEFINITIONS, NAMESPACES, type World } from './world';

/**
 * What admission would read for one write. Most of it depends on the kind alone, and is asked for at once. `live` is
 * the read of the object itself, which decides the rest. The manifest has its namespace filled in.
 */
export async function readAdmission(
  kind: Kind,
  object: KubeObject,
  live: Promise<KubeObject | undefined>,
  world: World,
  user?: User,
): Promise<AdmissionFacts> {
  if (user) {
    const { namespace, name } = identityOf(object);
    // The bindings in a Namespace can give rights to the Namespace itself.
    const scope = groupKindOf(kind.resource) === NAMESPACES.kind ? name : namespace;
    return together(await Promise.all([readAdmission(kind, object, live, world), readDeployer(user, scope, world)]));
  }
  const { namespace } = identityOf(object);
  // A thousand objects ask the same few questions.
  const read = (needs: Need[]): Promise<AdmissionFacts> =>
    world.once(
      `${needs.join()} ${namespace} ${kind.builtIn || groupKindOf(kind.resource)}`,
      needs.map(groupKindOfNeed),
      async () => together(await Promise.all(needs.map((need) => readNeed(need, kind, namespace, world)))),
    );
  // So that typing causes no request, an open file follows what an edit could come to need.
  const ahead = 'sweep' in world.reader ? read(needsOfEdits(kind, object)) : undefined;
  const [first, stored] = await Promise.all([read(needsOfKind(kind)), live, ahead]);
  const request: AdmissionRequest = { kind, object, live: stored, facts: first };
  const needs = needsOfWrite(request);
  const facts = needs.length > 0 ? together([first, await read(needs)]) : first;
  const queries = neededParameters({ ...request, facts });
  if (queries.length === 0) return facts;
  const found = await Promise.all(queries.map((query) => readParameters(query, world)));
  const parameters = new Map(found.map(({ binding, listed }) => [binding, listed]));
  return together([facts, ...found.map(({ isRehearsed }) => ({ isRehearsed })), { parameters }]);
}

function groupKindOfNeed(need: Need): string {
  return need === 'namespace' ? NAMESPACES.kind : need === 'definition' ? CRD : groupKindOfList(need);
}

function together(parts: AdmissionFacts[]): AdmissionFacts {
  return parts.reduce(
    (all, part) => ({
      ...all,
      ...part,
      unread: { ...all.unread, ...part.unread },
      isRehearsed: all.isRehearsed || part.isRehearsed,
    }),
    {},
  );
}

async function readNeed(
  need: Need,
  { resource }: Kind,
  namespace: string | undefined,
  world: World,
): Promise<AdmissionFacts> {
  if (need !== 'namespace' && need !== 'definition') {
    const { listed, unread, isRehearsed } = await readList(need, namespace, world);
    return { [need]: listed, unread: { [need]: unread }, isRehearsed };
  }
  if (need === 'definition') {
    const name = `${resource.plural}.${groupOf(resource.apiVersion)}`;
    return { definition: await softly(world.get(DEFINITIONS, undefined, name)) };
  }
  const read = (moment: World): Promise<Fact<KubeObject>> => softly(moment.get(NAMESPACES, undefined, namespace ?? ''));
  const [live, now] = await Promise.all([read(world.live), read(world)]);
  // A namespace that keeps its labels tells a dry run nothing new.
  const isRehearsed = !equal(at(ifPresent(now), 'metadata', 'labels'), at(ifPresent(live), 'metadata', 'labels'));
  return {
    namespace: now,
    unread: live.is === 'unreadable' && now.is === 'present' ? { namespace: live } : {},
    isRehearsed,
  };
}

/** Absent if the binding cannot work: the cluster lacks the kind, or the kind's scope does not fit. */
async function readParameters(
  query: ParameterQuery,
  world: World,
): Promise<{ binding: string; listed: AdmissionList; isRehearsed?: boolean }> {
  const { binding, name } = query;
  if (world.cluster.recordedAt && isSecret({ apiVersion: query.apiVersion, kind: query.kind })) {
    return {
      binding,
      listed: { is: 'unreadable', reason: 'not-recorded', message: "A snapshot holds no Secret's values." },
    };
  }
  const defined = await world.definedKind(query).catch(() => undefined);
  const type = defined ? known(defined.resource) : await softly(world.resource(groupKindOf(query)));
  if (type.is !== 'present') return { binding, listed: type };
  const { namespaced, servedAt } = type.value;
  const fits = servedAt.includes(query.apiVersion) && (namespaced ? query.namespace : !query.namesNamespace);
  if (!fits) return { binding, listed: ABSENT };

  const [resource, namespace] = [
    { ...type.value, apiVersion: query.apiVersion },
    namespaced ? query.namespace : undefined,
  ];
  const { listed, unread, isRehearsed } = await (name
    ? listingOfOne(resource, namespace, name, world)
    : listingOf(resource, namespace, world));
  const found = (ifPresent(listed) ?? []).filter((object) => isParameter(query, object));
  const isKnown = name && found.length > 0;
  return {
    binding,
    listed: isKnown ? known(found) : (unread ?? (listed.is === 'unreadable' ? listed : known(found))),
    isRehearsed,
  };
}

async function listingOfOne(
  resource: Resource,
  namespace: string | undefined,
  name: string,
  world: World,
): Promise<AdmissionListing> {
  const read = (moment: World): Promise<Fact<KubeObject>> => softly(moment.get(resource, namespace, name));
  const [live, now] = await Promise.all([read(world.live), read(world)]);
  return { listed: now.is === 'present' ? known([now.value]) : now, isRehearsed: ifPresent(now) !== ifPresent(live) };
}

/** Whether two readings found the very same objects, so that a prediction from one holds for the other. */
export function isSameAdmission(a: AdmissionFacts = {}, b: AdmissionFacts = {}): boolean {
  const contents = ({ parameters = new Map(), unread, isRehearsed, deployer, ...facts }: AdmissionFacts): unknown[] => [
    ...[isRehearsed, deployer, ...Object.values(unread ?? {}).map(Boolean)],
    ...Object.entries(facts).flatMap(([key, fact]: [string, Fact<unknown>]) => [
      key,
      fact.is,
      ...[ifPresent(fact)].flat(),
    ]),
    ...[...parameters].flatMap(([key, fact]: [string, AdmissionList]) => [key, fact.is, ...(ifPresent(fact) ?? [])]),
  ];
  const [before, after] = [contents(a), contents(b)];
  return before.length === after.length && before.every((each, i) => each === after[i]);
}
