import type { Reader } from '../cluster/cluster';
import type { Kind } from '../engine/kind';
import { groupOf } from '../engine/object';
import type { Target } from '../engine/write';
import { wantsDefinition } from '../engine/writes/versions';
import { notChecked } from '../findings/not-checked';
import type { Connection } from './batch';
import type { Companions, Context } from './companions';
import { autoscalersOf, closedNamespace, definitionOf } from './surroundings';
import { ifReadable, Undecided } from './tools/lookup';
import type { Verdict } from './verdict';

/** Where one object goes, and what else goes there with it. */
export interface Destination extends Connection {
  context: Context;
  /** For an object that names none. */
  namespace: string;
  companions: Companions;
}

/** Reads what an apply would meet. It fills in `known` on the way, so a later failure still leaves owners to show. */
export async function readTarget(known: Verdict, destination: Destination): Promise<Target> {
  const { cluster, reader, context, companions } = destination;
  const defined = companions.kind(context, known.identity, reader);
  const kind = await (defined ?? reader.kind(known.identity.apiVersion, known.identity.kind));
  const namespace = kind.resource.namespaced ? (known.identity.namespace ?? destination.namespace) : undefined;
  Object.assign(known, { kind, identity: { ...known.identity, namespace } });
  const mayExist = !defined || (await isInstalled(reader, kind));
  const [live, autoscalers] = await Promise.all([
    mayExist ? reader.get(kind.resource, namespace, known.identity.name) : undefined,
    autoscalersOf(reader, kind, known.identity, companions.autoscalers(context, namespace ?? '', cluster.namespace)),
  ]);
  Object.assign(known, { live: live ?? null, autoscalers });
  if (!live && namespace && !companions.hasNamespace(context, namespace)) {
    known.namespaceIs = await closedNamespace(reader, namespace);
  }
  const definition = wantsDefinition({ kind, live }) ? await definitionOf(reader, kind) : undefined;
  return { kind, live, definition, now: timestamp() };
}

/** Whether the cluster has a kind that the input defines. At other versions only, its objects may exist unseen. */
async function isInstalled(reader: Reader, { resource }: Kind): Promise<boolean> {
  const installed = await ifReadable(reader.resource(`${resource.plural}.${groupOf(resource.apiVersion)}`));
  if (!installed || installed.servedAt.includes(resource.apiVersion)) return installed !== undefined;
  throw new Undecided(
    notChecked('beyond-model', `The cluster does not serve ${resource.apiVersion} yet. Apply the CRD first.`),
  );
}

export function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+/, '');
}
