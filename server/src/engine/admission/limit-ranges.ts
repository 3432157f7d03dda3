import { ifPresent } from '../fact';
import { at, type Json, listAt, objectAt, stringAt, withValue } from '../json';
import { groupKindOf, identityOf, type KubeObject, withAnnotation } from '../object';
import type { Place } from '../store/place';
import type { Problem, Ruling } from '../write';
import { type Amounts, amountsIn, containersOf, largestShare, ONE, podAmounts, rootOf, showAmount } from './pod';
import type { AdmissionRequest, Mutation } from './request';

type Bound = 'requests' | 'limits';

/** What one item of a LimitRange bounds: a container, a whole pod or a claim. */
interface Consumer extends Record<Bound, Amounts> {
  type: string;
  noun: string;
  placeOf(side: Bound, resource: string): Place;
}

const WORDS = { requests: 'request', limits: 'limit' } as const;
const DEFAULTS = { requests: 'defaultRequest', limits: 'default' } as const;

/** A new pod with the requests and limits that its containers get where they name none. */
export function withDefaultResources({ kind, object, live, facts }: AdmissionRequest): Mutation {
  if (live || groupKindOf(kind.resource) !== 'Pod') return { object };
  const problems: Problem[] = [];
  for (const range of ifPresent(facts.limitRanges) ?? []) {
    const told: string[] = [];
    for (const container of containersOf(rootOf({ kind, object }))) {
      const list = String(container.parent?.step);
      const noun = `${list === 'containers' ? '' : 'init '}container ${container.child('name').text}`;
      for (const side of ['requests', 'limits'] as const) {
        const given = container.child('resources').child(side);
        const lacking = Object.entries(defaultsOf(range, side)).filter(([name]) => !given.child(name).present);
        for (const [name, value] of lacking) {
          object = withValue(object, ['spec', list, container.step, 'resources', side, name], value);
        }
        const names = lacking.map(([name]) => name).sort();
        if (names.length > 0) told.push(`${names.join(', ')} ${WORDS[side]} for ${noun}`);
      }
      problems.push(...overDefaultLimit(container, range));
    }
    if (told.length > 0) {
      object = withAnnotation(object, 'kubernetes.io/limit-ranger', `LimitRanger plugin set: ${told.join('; ')}`);
    }
  }
  return { object, problems };
}

function defaultsOf(range: KubeObject, side: Bound): Record<string, Json> {
  const items = listAt(range, 'spec', 'limits').filter((item) => at(item, 'type') === 'Container');
  return Object.fromEntries(items.flatMap((item) => Object.entries(objectAt(item, DEFAULTS[side]) ?? {})));
}

function overDefaultLimit(container: Place, range: KubeObject): Problem[] {
  const requests = container.at('resources.requests');
  const asked = amountsIn(requests.value);
  return [...amountsIn(defaultsOf(range, 'limits'))]
    .filter(([name, limit]) => (asked.get(name) ?? 0n) > limit && !container.at('resources.limits').child(name).present)
    .map(([name, limit]) => {
      const what = `gives this container a ${name} limit of ${showAmount(limit, name)}, which is less than its request`;
      return requests.child(name).problem('denied', `The LimitRange ${identityOf(range).name} ${what}. Set a limit`);
    });
}

/** The bounds of every LimitRange in the namespace, on a new pod and on any claim. */
export function limitRanges(request: AdmissionRequest): Ruling {
  const ranges = ifPresent(request.facts.limitRanges) ?? [];
  const consumers = ranges.length > 0 ? consumersIn(request) : [];
  const problems = ranges.flatMap((range) =>
    listAt(range, 'spec', 'limits').flatMap((item) =>
      consumers
        .filter(({ type }) => type === stringAt(item, 'type'))
        .flatMap((consumer) => outOfBounds(consumer, item, `The LimitRange ${identityOf(range).name}`)),
    ),
  );
  return { problems };
}

function consumersIn(request: AdmissionRequest): Consumer[] {
  const [name, root] = [groupKindOf(request.kind.resource), rootOf(request)];
  const holding = (holder: Place, type: string, noun: string): Consumer => ({
    type,
    noun,
    requests: amountsIn(holder.at('resources.requests').value),
    limits: amountsIn(holder.at('resources.limits').value),
    placeOf: (side, resource) => holder.child('resources').child(side).child(resource),
  });
  if (name === 'PersistentVolumeClaim' && !at(request.live, 'metadata', 'deletionTimestamp')) {
    return [{ ...holding(root.child('spec'), name, 'claim'), limits: new Map() }];
  }
  if (name !== 'Pod' || request.live) return [];
  const whole: Consumer = {
    ...{ type: 'Pod', noun: 'pod', requests: podAmounts(root, 'requests'), limits: podAmounts(root, 'limits') },
    placeOf: (side, resource) => largestShare(root, side, resource),
  };
  return [...containersOf(root).map((container) => holding(container, 'Container', 'container')), whole];
}

function outOfBounds(consumer: Consumer, item: Json, who: string): Problem[] {
  const problems: Problem[] = [];
  const demand = (resource: string, side: Bound, rule: string, holds: (amount: bigint) => boolean): void => {
    const amount = consumer[side].get(resource);
    if (amount !== undefined && holds(amount)) return;
    const has = `its ${WORDS[side]} is ${amount === undefined ? 'not set' : showAmount(amount, resource)}`;
    problems.push(
      consumer.placeOf(side, resource).problem('denied', `${who} ${rule} for a ${consumer.noun}, and ${has}`),
    );
  };
  for (const [name, least] of amountsIn(at(item, 'min'))) {
    const rule = `demands at least ${showAmount(least, name)} of ${name}`;
    demand(name, 'requests', rule, (amount) => amount >= least);
    if (consumer.limits.has(name)) demand(name, 'limits', rule, (amount) => amount >= least);
  }
  const isClaim = consumer.type === 'PersistentVolumeClaim';
  for (const [name, most] of amountsIn(at(item, 'max'))) {
    const rule = `allows at most ${showAmount(most, name)} of ${name}`;
    if (!isClaim) demand(name, 'limits', rule, (amount) => amount <= most);
    if (isClaim || consumer.requests.has(name)) demand(name, 'requests', rule, (amount) => amount <= most);
  }
  for (const [name, ratio] of amountsIn(isClaim ? undefined : at(item, 'maxLimitRequestRatio'))) {
    const rule = `allows a ${name} limit of at most ${Number(ratio) / Number(ONE)} times the request`;
    const asked = consumer.requests.get(name);
    if (asked) demand(name, 'limits', rule, (amount) => amount > 0n && amount * ONE <= asked * ratio);
    else demand(name, 'requests', rule, () => false);
  }
  return problems;
}
