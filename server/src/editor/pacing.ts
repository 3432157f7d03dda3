// Keeps the checks that run while someone types from making a request, and from holding up a keystroke.
import { setImmediate } from 'node:timers/promises';
import type { Reader } from '../cluster/cluster';
import { keyOfQuestion, listQuestion, type Question } from '../cluster/question';
import { once } from '../engine/maps';
import type { Connect } from '../units/scene';
import { World } from '../world/world';

export type BeforeRequest = () => Promise<void>;

/** Reading, answering and writing back one request takes several turns of the event loop. */
const TURNS_PER_REQUEST = 10;

/** Waits until the editor's requests that are ready have been answered. */
export async function letRequestsPass(): Promise<void> {
  for (let turn = 0; turn < TURNS_PER_REQUEST; turn++) await setImmediate();
}

/** A queue that lets one caller go on in each turn of the event loop. A keystroke is heard between any two. */
export function turns(): () => Promise<void> {
  let last: Promise<void> = Promise.resolve();
  return () => (last = last.then(() => setImmediate()));
}

/**
 * The result of the work, or undefined as soon as it would make a request. Once it has ended, requests are allowed again:
 * a hover or a fix in its report may need one.
 */
export function withoutRequests<T>(work: (beforeRequest: BeforeRequest) => Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    let hasEnded = false;
    const beforeRequest: BeforeRequest = () => {
      if (hasEnded) return Promise.resolve();
      resolve(undefined);
      // An error would be taken for the cluster's answer, so the work is left waiting.
      return new Promise(() => undefined);
    };
    work(beforeRequest)
      .finally(() => (hasEnded = true))
      .then(resolve, reject);
  });
}

/** Hears of a question before it is asked. The question waits for the promise, if there is one. */
type OnQuestion = (key: string) => Promise<void> | undefined;

/** Opens the same clusters, but tells `onQuestion` first of each set of flags, and of each read that typing can change. */
export function announcing(connect: Connect, onQuestion: OnQuestion): Connect {
  const readers = new Map<Reader, Reader>();
  return async (options) => {
    await onQuestion(JSON.stringify(options));
    const { cluster, reader } = await connect(options);
    const inContext: OnQuestion = (key) => onQuestion(`${cluster.context} ${key}`);
    return new World(
      cluster,
      once(readers, reader, () => announcingReader(reader, inContext)),
    );
  };
}

function announcingReader(reader: Reader, onQuestion: OnQuestion): Reader {
  const ask = <T>(question: Question, read: () => Promise<T>): Promise<T> =>
    onQuestion(keyOfQuestion(question))?.then(read) ?? read();
  const reads: Pick<Reader, 'resource' | 'kind' | 'get' | 'list'> = {
    resource: (name) => ask({ about: 'resource', name }, () => reader.resource(name)),
    kind: (apiVersion, kind) => ask({ about: 'kind', apiVersion, kind }, () => reader.kind(apiVersion, kind)),
    get: (resource, namespace, name) =>
      ask({ about: 'object', resource, namespace, name }, () => reader.get(resource, namespace, name)),
    list: (resource, query) => ask(listQuestion(resource, query), () => reader.list(resource, query)),
  };
  return Object.assign(Object.create(reader) as Reader, reads);
}
