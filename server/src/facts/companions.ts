import { type Cluster, type Reader, Unavailable } from '../cluster/cluster';
import { at, isObject, type Json, type JsonObject, listAt, objectAt, stringAt, withValue } from '../engine/json';
import type { Kind } from '../engine/kind';
import { groupKindOf, groupOf, type Identity, identityOf, type KubeObject } from '../engine/object';

const DEFINITION = 'CustomResourceDefinition.apiextensions.k8s.io';
const AUTOSCALERS = ['HorizontalPodAutoscaler.autoscaling', 'ScaledObject.keda.sh'];
const KINDS = new Set(['CustomResourceDefinition', 'Namespace', 'HorizontalPodAutoscaler', 'ScaledObject']);
const OBJECT_META = 'io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta';

/** An object of the input that others in it depend on, and the namespace that it gets if it names none. */
export interface Companion {
  object: KubeObject;
  namespace?: string;
  context?: string;
}

/** Each way in which flags can name one context. The current one needs no name. */
export type Context = readonly (string | undefined)[];

export function contextOf(cluster: Cluster, asked: string | undefined): Context {
  return [...new Set([asked, cluster.context, cluster.isCurrent ? undefined : asked])];
}

export function isCompanion(object: KubeObject): boolean {
  return typeof object.kind === 'string' && KINDS.has(object.kind);
}

/** CRDs, namespaces and autoscalers in the same input count as present. */
export class Companions {
  private readonly kinds = new Map<string, Promise<Kind>>();
  // Every object of the input asks, and there may be a companion for each.
  private readonly byKind = new Map<string, Companion[]>();
  private readonly scalers = new Map<string, KubeObject[]>();

  constructor(private readonly all: readonly Companion[]) {
    for (const each of all) {
      const key = JSON.stringify([each.context, groupKindOf(identityOf(each.object))]);
      if (!this.byKind.get(key)?.push(each)) this.byKind.set(key, [each]);
    }
  }

  /** Those that go to one context. */
  private of(context: Context, groupKind: string): Companion[] {
    return context.flatMap((name) => this.byKind.get(JSON.stringify([name, groupKind])) ?? []);
  }

  sameAs(other: readonly Companion[]): boolean {
    const same = (a: Companion, b: Companion | undefined): boolean =>
      a.object === b?.object && a.namespace === b.namespace && a.context === b.context;
    return this.all.length === other.length && this.all.every((each, i) => same(each, other[i]));
  }

  hasNamespace(context: Context, name: string): boolean {
    return this.of(context, 'Namespace').some(({ object }) => stringAt(object, 'metadata', 'name') === name);
  }

  /** The same question gets the same array, so that an index of it can be kept. */
  autoscalers(context: Context, namespace: string, usual: string): readonly KubeObject[] {
    const key = JSON.stringify([context, namespace, usual]);
    const here =
      this.scalers.get(key) ??
      AUTOSCALERS.flatMap((groupKind) => this.of(context, groupKind))
        .filter((each) => (identityOf(each.object).namespace ?? each.namespace ?? usual) === namespace)
        .map(({ object }) => object);
    this.scalers.set(key, here);
    return here;
  }

  /** The kind as a CRD in the input defines it. */
  kind(context: Context, { apiVersion, kind }: Identity, reader: Reader): Promise<Kind> | undefined {
    if (!groupOf(apiVersion).includes('.')) return undefined;
    const definition = this.of(context, DEFINITION).find(
      ({ object }) =>
        stringAt(object, 'spec', 'group') === groupOf(apiVersion) && stringAt(object, 'spec', 'names', 'kind') === kind,
    );
    if (!definition) return undefined;
    const key = JSON.stringify([context, apiVersion, kind]);
    const known = this.kinds.get(key) ?? kindFrom(definition.object, apiVersion, reader);
    this.kinds.set(key, known);
    known.catch(() => this.kinds.delete(key));
    return known;
  }
}

async function kindFrom(definition: KubeObject, apiVersion: string, reader: Reader): Promise<Kind> {
  const { server, components } = await reader.kind('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
  const served = listAt(definition, 'spec', 'versions').filter((version) => at(version, 'served') === true);
  const versionOf = (version: Json): string => `${groupOf(apiVersion)}/${stringAt(version, 'name') ?? ''}`;
  const version = served.find((each) => versionOf(each) === apiVersion);
  const schema = objectAt(version, 'schema', 'openAPIV3Schema');
  if (!schema) {
    throw new Unavailable(
      'unknown-kind',
      `The CRD in this input does not serve ${apiVersion} with a schema. Check the apiVersion.`,
    );
  }
  const names = (key: string): string => stringAt(definition, 'spec', 'names', key) ?? '';
  return {
    resource: {
      apiVersion,
      kind: names('kind'),
      plural: names('plural'),
      namespaced: stringAt(definition, 'spec', 'scope') === 'Namespaced',
      subresources: Object.keys(objectAt(version, 'subresources') ?? {}),
      servedAt: served.map(versionOf),
    },
    server,
    components: { ...components, Root: asResource(published(schema) as JsonObject) },
    root: 'Root',
    builtIn: false,
  };
}

/** A CRD's schema as the server publishes it: every embedded resource has its type and its metadata. */
function published(node: Json): Json {
  if (!isObject(node)) return node;
  const result = { ...node };
  for (const key of ['items', 'additionalProperties']) if (isObject(node[key])) result[key] = published(node[key]);
  const properties = objectAt(node, 'properties');
  if (properties) {
    result.properties = Object.fromEntries(Object.entries(properties).map(([name, child]) => [name, published(child)]));
  }
  return node['x-kubernetes-embedded-resource'] === true ? asResource(result) : result;
}

function asResource(node: JsonObject): JsonObject {
  const own = { apiVersion: { type: 'string' }, kind: { type: 'string' }, metadata: { $ref: OBJECT_META } };
  return withValue(node, ['properties'], { ...objectAt(node, 'properties'), ...own });
}
