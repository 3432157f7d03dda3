import type { Resource } from '../../engine/kind';
import type { KubeObject } from '../../engine/object';
import { isRefusal } from '../http/failures';
import { objectPath, type RequestScope } from '../http/paths';
import type { Transport } from '../http/transport';
import { getObject, getPage, isExpired, isTooLarge, keyOf } from './objects';

/** Up to this many objects are fetched one by one. */
export const FEW = 4;
/** One get costs about as much as this many items of a list. */
export const ITEMS_PER_GET = 20;

/** A page of more bytes than this is not worth keeping for the gets that may follow. */
const SMALL_PAGE = 1_000_000;

/** Is told of the items of a small page, among which are those that nobody has asked for yet. */
export type OnPassing = (resource: Resource, items: readonly KubeObject[]) => void;

interface Wish {
  namespace: string | undefined;
  name: string;
  answer: Promise<KubeObject | undefined>;
  grant: (object: KubeObject | undefined) => void;
  refuse: (error: unknown) => void;
}

/** By `keyOf`. A wish is removed when it has its answer. */
type Wishes = Map<string, Wish>;

/** Gathers the gets of one turn of the event loop, and reads them by get or by list, whichever is cheaper. */
export class ReadBatcher {
  private readonly gathering = new Map<string, Wishes>();

  constructor(
    private readonly transport: Transport,
    private readonly onPassing?: OnPassing,
  ) {}

  get(resource: Resource, namespace: string | undefined, name: string): Promise<KubeObject | undefined> {
    objectPath(resource, namespace, name); // A list would call an impossible name absent.
    const wishes = this.wishesFor(resource);
    const key = `${namespace ?? ''}/${name}`;
    const wish = wishes.get(key) ?? newWish(namespace, name);
    wishes.set(key, wish);
    return wish.answer;
  }

  private wishesFor(resource: Resource): Wishes {
    const key = `${resource.apiVersion}/${resource.plural}`;
    const known = this.gathering.get(key);
    if (known) return known;
    const wishes: Wishes = new Map();
    this.gathering.set(key, wishes);
    setImmediate(() => {
      this.gathering.delete(key);
      void this.read(resource, wishes);
    });
    return wishes;
  }

  private async read(resource: Resource, wishes: Wishes): Promise<void> {
    if (byNamespace(wishes).size > FEW) await this.list({ resource }, wishes);
    for (const [namespace, here] of byNamespace(wishes)) void this.readIn({ resource, namespace }, here);
  }

  private async readIn(scope: RequestScope, wishes: Wishes): Promise<void> {
    if (wishes.size > FEW) await this.list(scope, wishes);
    for (const { name, grant, refuse } of wishes.values()) getObject(this.transport, scope, name).then(grant, refuse);
  }

  /** Grants what a list can, and leaves the rest. */
  private async list(scope: RequestScope, wishes: Wishes): Promise<void> {
    try {
      await this.scan(scope, wishes).catch((error: unknown) => {
        if (!isExpired(error)) throw error;
        return this.scan(scope, wishes);
      });
    } catch (error) {
      // Gets may be allowed, supported or small enough where the list is not.
      if (isExpired(error) || isRefusal(error) || isTooLarge(error)) return;
      for (const wish of wishes.values()) wish.refuse(error);
      wishes.clear();
    }
  }

  private async scan(scope: RequestScope, wishes: Wishes): Promise<void> {
    const { pageItems } = this.transport.limits;
    let budget = wishes.size * ITEMS_PER_GET;
    let next: string | undefined;
    while (wishes.size > 0 && budget > 0) {
      // The first page also tells how many there are, so it is no larger than it need be.
      const limit = Math.min(pageItems, next ? budget : budget / 2);
      const page = await getPage(this.transport, scope, { limit, next });
      if (page.bytes <= SMALL_PAGE) this.onPassing?.(scope.resource, page.items);
      for (const item of page.items) {
        wishes.get(keyOf(item))?.grant(item);
        wishes.delete(keyOf(item));
      }
      if (!(next = page.next)) {
        for (const wish of wishes.values()) wish.grant(undefined);
        wishes.clear();
      }
      if ((page.remaining ?? 0) > wishes.size * ITEMS_PER_GET) return;
      budget -= limit;
    }
  }
}

function byNamespace(wishes: Wishes): Map<string | undefined, Wishes> {
  const groups = new Map<string | undefined, Wishes>();
  for (const [key, wish] of wishes) {
    groups.set(wish.namespace, (groups.get(wish.namespace) ?? new Map<string, Wish>()).set(key, wish));
  }
  return groups;
}

function newWish(namespace: string | undefined, name: string): Wish {
  const wish = { namespace, name } as Wish;
  wish.answer = new Promise((grant, refuse) => Object.assign(wish, { grant, refuse }));
  return wish;
}
