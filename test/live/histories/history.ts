import type { KubeObject } from '../../../server/src/engine/object';
import type { Target, WriteResult } from '../../../server/src/engine/write';
import type { ControlPlane } from '../../support/control-plane';

/** The life of one object: writes by several managers, one after another. */
export interface History {
  apiVersion: string;
  kind: string;
  plural: string;
  /** The CRD of a custom resource. */
  definition?: KubeObject;
  steps: Step[];
}

/** The object that a history is about, as it stands before a step. */
export interface Subject {
  apiVersion: string;
  kind: string;
  namespace: string;
  name: string;
  /** The request path of its collection. */
  collection: string;
  live: KubeObject | undefined;
}

/** A new kind of step needs nothing but a function of this type. It may write at another version than the history's. */
export type Step = ((subject: Subject) => Write) & { apiVersion?: string };

export function atVersion(apiVersion: string, step: Step): Step {
  return Object.assign((subject: Subject) => step(subject), { apiVersion });
}

export interface Write {
  /** What is done, as a command line, and what it is given. Both are for reports. */
  command: string;
  input: unknown;
  /** Called just before the write is made. */
  predict(target: Target): WriteResult | Promise<WriteResult>;
  /** Really writes. Every write of one round is started before any is awaited, so they may share a process. */
  perform(plane: ControlPlane): Promise<Answer>;
}

export interface Answer {
  accepted: boolean;
  /** For a refusal: the server's words, and each conflict as `"manager" using v1: .path`. */
  message?: string;
  conflicts?: string[];
}

/** A manifest, from all of it but its identity. */
export function manifestOf({ apiVersion, kind, name, namespace }: Subject, body: any): KubeObject {
  return frozen({ apiVersion, kind, ...body, metadata: { name, namespace, ...body.metadata } });
}

export function placeOf(history: History, step: Step, namespace: string, name: string): Omit<Subject, 'live'> {
  const apiVersion = step.apiVersion ?? history.apiVersion;
  const collection = `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}/namespaces/${namespace}/${history.plural}`;
  return { apiVersion, kind: history.kind, namespace, name, collection };
}

/** So that a prediction that changes its input throws. */
export function frozen<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}
