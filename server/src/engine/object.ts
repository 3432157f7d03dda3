import { at, type Json, type JsonObject, listAt, stringAt, withValue } from './json';

/** A whole Kubernetes object. Nothing changes one in place: caches share them. */
export type KubeObject = JsonObject;

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

export interface Identity {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

export function identityOf(object: KubeObject): Identity {
  return {
    apiVersion: stringAt(object, 'apiVersion') ?? '',
    kind: stringAt(object, 'kind') ?? '',
    namespace: stringAt(object, 'metadata', 'namespace') || undefined,
    name: stringAt(object, 'metadata', 'name') ?? '',
  };
}

/** The API group of an apiVersion; the core group is the empty string. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** `Deployment.apps`, or `Service` for the core group. */
export function groupKindOf({ apiVersion, kind }: Pick<Identity, 'apiVersion' | 'kind'>): string {
  const group = groupOf(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

/** Equal for two identities that name the same stored object, at whichever version. */
export function identityKey(identity: Identity): string {
  return `${groupKindOf(identity)}/${identity.namespace ?? ''}/${identity.name}`;
}

export function annotation(object: KubeObject | undefined, key: string): string | undefined {
  return stringAt(object, 'metadata', 'annotations', key);
}

export function label(object: KubeObject | undefined, key: string): string | undefined {
  return stringAt(object, 'metadata', 'labels', key);
}

export function withAnnotation(object: KubeObject, key: string, value: string | undefined): KubeObject {
  return withValue(object, ['metadata', 'annotations', key], value);
}

export function withLabel(object: KubeObject, key: string, value: string | undefined): KubeObject {
  return withValue(object, ['metadata', 'labels', key], value);
}

/** The owner reference of the controller that manages an object, if one does. */
export function controllerOf(object: KubeObject): Json | undefined {
  return listAt(object, 'metadata', 'ownerReferences').find((owner) => at(owner, 'controller') === true);
}
