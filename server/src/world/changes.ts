import { stringAt } from '../engine/json';
import { groupedByEach } from '../engine/maps';
import { groupKindOf, type Identity, type KubeObject } from '../engine/object';
import type { Manifest } from '../manifest/manifest';
import type { Blocker } from '../plan/step';

export const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';

/** What a request leaves at its object's address. */
export type RequestResult =
  /** `isChanged` is false if the cluster has the object like this already, and `isHeld` if no request is sent then. */
  | { is: 'stored'; object: KubeObject; isChanged: boolean; isHeld?: boolean }
  | { is: 'deleted' }
  /** The request is refused, or is not reached. */
  | { is: 'stopped'; by: Blocker };

/** One request of a rehearsed deploy. */
export interface Change {
  /** The key of the deploy that it belongs to. */
  deploy: string;
  /** Its place among the requests of that deploy. */
  position: number;
  context: string;
  /** With the namespace that the object gets if its kind has namespaces. */
  identity: Identity;
  /** As it is written. For a deletion, as the cluster has it. */
  object: KubeObject;
  manifest?: Manifest;
  isDeletion: boolean;
  /** A function if the request has not been predicted yet. That happens when someone asks. */
  after: RequestResult | (() => Promise<RequestResult>);
}

export function resultOfChange({ after }: Change): RequestResult | Promise<RequestResult> {
  return typeof after === 'function' ? after() : after;
}

/** What can be asked about: all objects of a kind, those of one name, or the CRD of a kind. */
export const topics = {
  list: (groupKind: string): string => groupKind,
  named: (groupKind: string, name: string): string => `${groupKind} ${name}`,
  definition: (groupKind: string): string => `${CRD} of ${groupKind}`,
};

/** The topics on which a change can alter the answer. */
export function topicsOf({ identity, object }: Pick<Change, 'identity' | 'object'>): string[] {
  const groupKind = groupKindOf(identity);
  const own = [topics.list(groupKind), topics.named(groupKind, identity.name)];
  if (groupKind !== CRD) return own;
  const defined = [stringAt(object, 'spec', 'names', 'kind'), stringAt(object, 'spec', 'group')].join('.');
  return [...own, topics.definition(defined)];
}

/** The kind of the objects that a topic is about, without its group. */
export function kindOfTopic(topic: string): string {
  return /^[^. ]*/.exec(topic)?.[0] ?? '';
}

const NONE: readonly Change[] = [];

/** Changes in the order in which they happen, to be looked up by topic. */
export class Changes {
  static readonly NONE = new Changes([]);
  private byTopic: Map<string, Change[]> | undefined;

  constructor(readonly all: readonly Change[]) {}

  on(topic: string): readonly Change[] {
    // Most keystrokes ask nothing, so the index is made on first use.
    this.byTopic ??= groupedByEach(this.all, topicsOf);
    return this.byTopic.get(topic) ?? NONE;
  }
}
