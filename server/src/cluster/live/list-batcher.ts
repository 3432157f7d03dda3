import { setImmediate as nextTurn } from 'node:timers/promises';
import { Unavailable } from '../cluster';
import { stringAt } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import { collectionPath, type RequestScope } from '../http/paths';
import type { Transport } from '../http/transport';
import { FEW, ITEMS_PER_GET } from './gatherer';
import { getPage, listAll, sorted } from './objects';

/** The same list, in each of these namespaces. */
interface Batch {
  namespaces: Set<string>;
  /** By namespace. Undefined if each is better asked for alone. */
  answer: Promise<Map<string, KubeObject[]> | undefined>;
}

/** Gathers the lists of one turn of the event loop. What is asked of many namespaces is asked once of the whole cluster. */
export class ListBatcher {
  private readonly gathering = new Map<string, Batch>();

  constructor(private readonly transport: Transport) {}

  async list(scope: RequestScope): Promise<KubeObject[]> {
    collectionPath(scope); // A list of the whole cluster would call an impossible namespace empty.
    const { namespace } = scope;
    if (namespace !== undefined) {
      const batch = this.batchFor({ ...scope, namespace: undefined });
      batch.namespaces.add(namespace);
      const items = (await batch.answer)?.get(namespace);
      if (items) return sorted(items);
    }
    return (await listAll(this.transport, scope)).items;
  }

  private batchFor(everywhere: RequestScope): Batch {
    const key = `${collectionPath(everywhere)} ${everywhere.namesOnly}`;
    const known = this.gathering.get(key);
    if (known) return known;
    const namespaces = new Set<string>();
    const read = async (): Batch['answer'] => {
      await nextTurn();
      this.gathering.delete(key);
      return namespaces.size > FEW ? this.scan(everywhere, namespaces).catch(unlessUnreachable) : undefined;
    };
    const batch = { namespaces, answer: read() };
    this.gathering.set(key, batch);
    return batch;
  }

  /** It gives up once the other namespaces have cost as much as a request for each of these would. */
  private async scan(everywhere: RequestScope, namespaces: ReadonlySet<string>): Batch['answer'] {
    const { pageItems, responseBytes } = this.transport.limits;
    const found = new Map([...namespaces].map((namespace): [string, KubeObject[]] => [namespace, []]));
    let [unwanted, bytes] = [0, 0];
    const budget = namespaces.size * ITEMS_PER_GET;
    for (let next: string | undefined; unwanted < budget && bytes < responseBytes;) {
      const page = await getPage(this.transport, everywhere, { limit: Math.min(pageItems, budget), next });
      for (const item of page.items) {
        const own = found.get(stringAt(item, 'metadata', 'namespace') ?? '');
        if (own) own.push(item);
        else unwanted++;
      }
      if (!page.next) return found;
      if (page.next === next) break;
      bytes += page.bytes;
      next = page.next;
    }
    return undefined;
  }
}

/** The lists of the namespaces may be allowed, supported or small enough where that of the cluster is not. */
function unlessUnreachable(error: unknown): undefined {
  if (error instanceof Unavailable && error.reason === 'unreachable') throw error;
  return undefined;
}
