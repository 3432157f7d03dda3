import { objectAt, type Pointer } from '../../engine/json';
import { identityOf, type KubeObject } from '../../engine/object';
import { type World, NAMESPACES } from '../../world/world';
import type { Manifest } from '../../manifest/manifest';
import { type Step, untouched } from '../../plan/step';
import { startsWith } from '../../render/fields';
import type { Definition } from '../../units/unit';
import { createdNamespaceSteps } from '../created-namespace';
import { SYNC_OPTIONS } from './send/options';
import { argocd, createdNamespace } from './send/sync';
import type { ArgoScope } from './send/tracking';

const METADATA = ['spec', 'syncPolicy', 'managedNamespaceMetadata'];
const MOST_KEPT = 5000;
const namespaces = new Map<string, KubeObject>();

/** The Namespace that `CreateNamespace=true` makes. */
export interface ImpliedNamespace {
  object: KubeObject;
  /** Set if each sync applies it, with the labels and annotations that a written Application gives it. */
  manifest?: Manifest;
}

/** Undefined too if the sources have that Namespace themselves. */
export function impliedNamespace(
  definition: Definition,
  rendered: readonly KubeObject[],
): ImpliedNamespace | undefined {
  const name = createdNamespace(definition.object);
  const isWritten = rendered.some((object) => object.kind === 'Namespace' && identityOf(object).name === name);
  if (!name || isWritten) return undefined;
  const managed = objectAt(definition.object, ...METADATA);
  const labels = objectAt(managed, 'labels');
  const annotations = managed && { ...objectAt(managed, 'annotations'), [SYNC_OPTIONS]: 'ServerSideApply=true' };
  const metadata = { name, ...(labels && { labels }), ...(annotations && { annotations }) };
  // Argo CD sends the empty `spec` of its Go type, and so comes to own that.
  const object = shared({ apiVersion: 'v1', kind: 'Namespace', metadata, spec: {} });
  return { object, manifest: managed && definition.manifest && onLinesOf(definition.manifest, object) };
}

/** The step that creates the Namespace, if it is missing. */
export function creationOf(
  { object: manifest }: ImpliedNamespace,
  scope: ArgoScope & { application: KubeObject },
  world: World,
): Promise<Step[]> {
  const applier = argocd({ ...scope, project: undefined, manifest, live: undefined, isImplied: true });
  return createdNamespaceSteps({ manifest, definition: scope.application, applier, isAlwaysSent: false }, world);
}

/** A Namespace whose metadata the live Application manages, and the written one does not, is still in use. */
export async function noLongerManaged(
  implied: ImpliedNamespace | undefined,
  { object }: Definition,
  live: KubeObject | undefined,
  world: World,
): Promise<Step[]> {
  if (!implied || objectAt(object, ...METADATA) || !objectAt(live, ...METADATA)) return [];
  const found = await world.get(NAMESPACES, undefined, identityOf(implied.object).name);
  if (found.is !== 'present') return [];
  const { kind, live: namespace, ...address } = await world.liveObjectOf(found.value);
  return [untouched(address, { kind, live: namespace, autoscalers: [] })];
}

/** The same instance for the same contents, so that a planner does not take it for a change. */
function shared(object: KubeObject): KubeObject {
  const key = JSON.stringify(object);
  if (!namespaces.has(key)) {
    if (namespaces.size >= MOST_KEPT) namespaces.clear();
    namespaces.set(key, object);
  }
  return namespaces.get(key) ?? object;
}

function onLinesOf(application: Manifest, object: KubeObject): Manifest {
  const written = (pointer: Pointer): Pointer => [...METADATA, ...(pointer[0] === 'metadata' ? pointer.slice(1) : [])];
  const own = (pointer: Pointer): Pointer[] =>
    startsWith(pointer, METADATA) ? [['metadata', ...pointer.slice(METADATA.length)]] : [];
  return {
    object,
    directives: [],
    locate: (pointer) => application.locate(written(pointer)),
    fieldsAt: (file, position) => application.fieldsAt(file, position).flatMap(own),
    fieldsIn: (file) =>
      application.fieldsIn(file).flatMap(({ pointer, line }) => own(pointer).map((each) => ({ pointer: each, line }))),
    plainText: (pointer) => application.plainText(written(pointer)),
    edit: () => Promise.resolve(undefined),
    comment: () => undefined,
  };
}
