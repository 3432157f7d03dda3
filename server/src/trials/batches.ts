import { setImmediate } from 'node:timers/promises';
import { grouped } from '../engine/maps';

/** How requests of one sort can be answered together. */
export interface Batching<Request, Answer> {
  /** Requests with the same key are answered once. */
  keyOf: (request: Request) => unknown;
  /** Two requests that need the same thing are never in one batch. */
  needsOf: (request: Request) => unknown[];
  /** One answer for each request. */
  answer: (batch: Request[]) => Promise<Answer[]>;
}

/** Gives a function that answers one request. Those that are made in one turn of the event loop share their work. */
export function inBatches<Request, Answer>(batching: Batching<Request, Answer>): (request: Request) => Promise<Answer> {
  const waiting: Request[] = [];
  let round = Promise.resolve(new Map<unknown, Answer>());

  const next = async (last: Promise<unknown>): Promise<Map<unknown, Answer>> => {
    await Promise.allSettled([last, setImmediate()]);
    const distinct = [...grouped(waiting.splice(0), batching.keyOf).values()].map(([first]) => first as Request);
    const batches = batchesOf(distinct, batching.needsOf);
    const answers = (await Promise.all(batches.map(batching.answer))).flat();
    return new Map(batches.flat().map((request, i) => [batching.keyOf(request), answers[i] as Answer]));
  };

  return async (request) => {
    if (waiting.push(request) === 1) round = next(round);
    return (await round).get(batching.keyOf(request)) as Answer;
  };
}

function batchesOf<Request>(requests: readonly Request[], needsOf: (request: Request) => unknown[]): Request[][] {
  const batches: { members: Request[]; taken: Set<unknown> }[] = [];
  for (const request of requests) {
    const needs = needsOf(request);
    let batch = batches.find(({ taken }) => !needs.some((need) => taken.has(need)));
    if (!batch) batches.push((batch = { members: [], taken: new Set() }));
    batch.members.push(request);
    for (const need of needs) batch.taken.add(need);
  }
  return batches.map(({ members }) => members);
}
