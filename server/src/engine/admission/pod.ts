import { type Json, type JsonObject, objectAt } from '../json';
import { Schema, schemaOf } from '../schema';
import { Place } from '../store/place';
import { amountOf, canonicalQuantity } from '../store/quantity';
import type { AdmissionRequest } from './request';

/** Quantities by the name of their resource, in billionths. */
export type Amounts = Map<string, bigint>;

export const ONE = 1_000_000_000n;
const KIBI = 1024n * ONE;

export function rootOf({ kind, object }: Pick<AdmissionRequest, 'kind' | 'object'>): Place {
  return new Place(schemaOf(kind), object);
}

export function containersOf(pod: Place): Place[] {
  return [...pod.at('spec.containers').children, ...pod.at('spec.initContainers').children];
}

export function amountsIn(resources: Json | undefined): Amounts {
  const amounts: Amounts = new Map();
  for (const [name, text] of Object.entries(objectAt(resources) ?? {})) {
    const amount = typeof text === 'object' ? undefined : amountOf(String(text));
    if (amount !== undefined) amounts.set(name, amount);
  }
  return amounts;
}

/** An amount as people write it: bytes in powers of two where that is exact. */
export function showAmount(amount: bigint, resource: string): string {
  const isBytes =
    /memory|storage$|hugepages/.test(resource) && amount % KIBI === 0n && amount % (1000n ** 2n * ONE) !== 0n;
  return canonicalQuantity(isBytes ? `${amount / KIBI}Ki` : `${amount}n`) ?? '';
}

export function sum(...parts: Amounts[]): Amounts {
  return combine(parts, (a, b) => a + b);
}

export function times(amounts: Amounts, count: number): Amounts {
  return new Map([...amounts].map(([name, amount]) => [name, amount * BigInt(count)]));
}

function combine(parts: Amounts[], join: (a: bigint, b: bigint) => bigint): Amounts {
  const all: Amounts = new Map();
  for (const [name, amount] of parts.flatMap((part) => [...part])) all.set(name, join(all.get(name) ?? 0n, amount));
  return all;
}

/** The most that a pod holds at one time. Init containers run one by one, beside the sidecars that started before. */
export function podAmounts(pod: Place, side: 'requests' | 'limits'): Amounts {
  const of = (holder: Place): Amounts => amountsIn(holder.child('resources').child(side).value);
  const moments: Amounts[] = [];
  let sidecars: Amounts = new Map();
  for (const container of pod.at('spec.initContainers').children) {
    const now = sum(sidecars, of(container));
    if (container.child('restartPolicy').value === 'Always') sidecars = now;
    moments.push(now);
  }
  moments.push(sum(sidecars, ...pod.at('spec.containers').children.map(of)));
  const most = combine(moments, (a, b) => (a > b ? a : b));
  return new Map([...most, ...of(pod.child('spec'))]);
}

/** The requests of a pod that has limits of its own. Where it names none, they are its containers', or else the limit. */
export function podLevelRequests(pod: JsonObject): JsonObject {
  const needed = [...podAmounts(new Place(Schema.FREE, pod), 'requests')].filter(([name]) =>
    /^(cpu|memory)$/.test(name),
  );
  const shown = needed.map(([name, amount]): [string, string] => [name, showAmount(amount, name)]);
  return { ...objectAt(pod, 'spec', 'resources', 'limits'), ...Object.fromEntries(shown) };
}

/** Where to point for a pod's total of a resource: at the largest share of it. */
export function largestShare(pod: Place, side: 'requests' | 'limits', resource: string): Place {
  const holders = [pod.child('spec'), ...containersOf(pod)];
  const shares = holders.map((holder) => holder.child('resources').child(side).child(resource));
  const size = (share: Place): bigint => amountOf(share.text) ?? -1n;
  const largest = shares.reduce((a, b) => (size(b) > size(a) ? b : a));
  return largest.present ? largest : (shares[1] ?? pod);
}
