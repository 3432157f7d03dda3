import type { KubeObject } from '../engine/object';
import type { World } from '../world/world';
import type { SecretValue } from './values';

/** What the tool that deployed a live object can have put into it from Secrets. */
export interface Feed {
  /** Values that the tool took from Secrets. */
  taken: readonly SecretValue[];
  /** The values of the Secrets that were deployed with the object. */
  beside: readonly SecretValue[];
  /** The names of the release, its chart and its definition. They are no secret, even if a Secret has them too. */
  names: readonly string[];
  doubts: readonly Doubt[];
  /** The objects as Helm last sent them. They show which fields have held a secret. */
  recorded?: readonly KubeObject[];
  /** The definitions, ConfigMaps and owners on the way. What is hidden in those is hidden everywhere. */
  carriers?: readonly KubeObject[];
}

/** The object may hold values of Secrets that are not known. Those that no source spells out are hidden. */
export interface Doubt {
  /**
   * `unusual` hides only what looks like a password, for when little is known of the sources too. `credentials` hides
   * only what stands under a key such as `password`, for when the Secrets are known but a value can have been replaced.
   */
  hides: 'all' | 'unusual' | 'credentials';
  /** The field manager that the tool writes as. What only others have written did not come through it. */
  manager: string;
  /** Set for an object that a controller made from its owner. Its names are generated, and no secret. */
  isGenerated?: true;
  /** The words of the sources that the cluster has, such as a chart's templates in Helm's record. */
  words?: ReadonlySet<string>;
  /** Set if the Secret has changed since the object was written, so that the object can hold its earlier values. */
  isRotated?: true;
}

/** Finds the feeds of the live objects of one cluster, by their tools' marks. */
export type FeedFinder = (world: World) => (live: KubeObject) => Promise<Feed> | undefined;

export const NO_FEED: Feed = { taken: [], beside: [], names: [], doubts: [] };

export function joined(feeds: readonly Feed[]): Feed {
  const [only, another] = feeds;
  if (!another) return only ?? NO_FEED;
  return {
    taken: feeds.flatMap(({ taken }) => taken),
    beside: feeds.flatMap(({ beside }) => beside),
    names: feeds.flatMap(({ names }) => names),
    doubts: feeds.flatMap(({ doubts }) => doubts),
    recorded: feeds.flatMap(({ recorded = [] }) => recorded),
    carriers: feeds.flatMap(({ carriers = [] }) => carriers),
  };
}

export function wordsOf(text: string): string[] {
  return text.match(/[\p{L}\p{N}]+/gu) ?? [];
}
