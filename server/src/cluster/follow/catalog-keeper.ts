import type { Kind, Resource } from '../../engine/kind';
import type { Unavailable } from '../cluster';
import type { Catalog } from '../live/catalog';
import { getPage, METADATA, METADATA_LIST } from '../live/objects';
import { type Answer, reloadAll } from './answer';
import { backOff, Feed, type Feeds, type FeedTarget } from './feed';

const CRDS: Resource = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  namespaced: false,
  subresources: [],
  servedAt: [],
};
/** After a CRD changes, the catalog is read this many times over `schemaLag`. */
const LOOKS = 3;

/** Follows versions, kinds and schemas. A watch of the CRDs says when to look again; ETags make looking cheap. */
export class CatalogKeeper {
  private readonly answers = new Set<Answer>();
  private feed: Feed | undefined;
  private timer: NodeJS.Timeout | undefined;
  private due = Infinity;
  private looksLeft = 0;
  private failures = 0;

  constructor(
    private readonly feeds: Feeds,
    private readonly catalog: Catalog,
  ) {}

  add(answer: Answer): void {
    this.answers.add(answer);
    void answer.reload().then(() => this.plan());
    this.feed ??= new Feed(this.feeds, this.crds());
  }

  remove(answer: Answer): void {
    this.answers.delete(answer);
    if (this.answers.size > 0) return;
    this.feed?.stop();
    clearTimeout(this.timer);
    [this.feed, this.due] = [undefined, Infinity];
    this.catalog.expire();
  }

  refresh(answer: Answer): void {
    const custom = (answer.value as Partial<Kind> | undefined)?.builtIn === false;
    if (troubleOf(answer) || custom) this.lookIn(0);
  }

  private crds(): FeedTarget {
    const scope = { resource: CRDS };
    let [first, wasLost] = [true, false];
    const missedSome = (): void => {
      // A server that has just started might not list all its kinds yet.
      if (wasLost) this.looksLeft = LOOKS;
      if (wasLost || !first) this.lookIn(0);
      first = wasLost = false;
    };
    return {
      scope,
      // CRDs are large, and only the fact of a change matters.
      accept: METADATA,
      poll: 2 * this.feeds.transport.limits.poll,
      answers: () => [],
      sync: async () => {
        const page = await getPage(this.feeds.transport, scope, { limit: 1, accept: METADATA_LIST });
        missedSome();
        return page.version;
      },
      read: () => {
        missedSome();
        return Promise.resolve(undefined);
      },
      changed: () => {
        this.looksLeft = LOOKS;
        this.lookIn(this.feeds.transport.limits.retryFirst);
      },
      // Only the catalog's own reads can tell whether it is out of reach.
      lost: () => {
        wasLost = true;
        if (this.due === Infinity) this.lookIn(0);
      },
    };
  }

  private lookIn(pause: number): void {
    if (this.answers.size === 0 || Date.now() + pause >= this.due) return;
    clearTimeout(this.timer);
    this.due = Date.now() + pause;
    this.timer = setTimeout(() => void this.look(), pause);
  }

  private async look(): Promise<void> {
    this.due = Infinity;
    this.looksLeft = Math.max(0, this.looksLeft - 1);
    this.catalog.expire();
    this.failures = (await reloadAll(this.answers)) ? this.failures + 1 : 0;
    this.plan();
  }

  private plan(): void {
    const { limits } = this.feeds.transport;
    if (this.looksLeft > 0) this.lookIn(limits.schemaLag / (LOOKS - 1));
    for (const answer of this.answers) {
      const trouble = troubleOf(answer);
      if (trouble) this.lookIn(backOff(this.failures + 1, trouble, limits));
      else if (lacksSchema(answer)) this.lookIn(2 * limits.poll);
    }
  }
}

/** No retry mends a name. */
function troubleOf({ trouble }: Answer): Unavailable | undefined {
  return trouble?.reason === 'bad-name' ? undefined : trouble;
}

function lacksSchema({ value }: Answer): boolean {
  const kind = value as Partial<Kind> | undefined;
  return kind?.components !== undefined && kind.root === undefined;
}
