import { type Reader, Unavailable } from '../../cluster/cluster';
import type { Resource } from '../../engine/kind';
import type { KubeObject } from '../../engine/object';
import type { Target } from '../../engine/write';
import type { Finding } from '../../findings/finding';
import type { Manifest } from '../../manifest/manifest';
import type { Options } from '../../options/options';
import type { Applier } from '../../tools/send/applier';
import type { ChartRelease } from './helm-release';

export const CONFIG_MAPS = resourceOf('v1', 'ConfigMap', 'configmaps', true);

/** What choosing an applier for one object may look at. */
export interface Lookup {
  reader: Reader;
  options: Options;
  /** With its namespace filled in. */
  manifest: KubeObject;
  target: Target;
  /** The objects in the `--gitops` files. */
  gitops: readonly Manifest[];
  /** Set if the object comes from a chart. */
  chart?: ChartRelease;
}

export interface Choice {
  applier: Applier;
  inferred: boolean;
  notes?: string[];
  /** Set if a part of the answer cannot be known. The rest is still reported. */
  doubt?: Finding;
  /** Where the object that governs the applier is written, if that is in a file. */
  governor?: Manifest;
}

/** No applier can be named. The finding says why. */
export class Undecided extends Error {
  constructor(readonly finding: Finding) {
    super(finding.message);
  }
}

/** For reads that only refine an answer: a lack of rights, or of the kind, gives undefined. An outage still rejects. */
export async function ifReadable<T>(read: Promise<T>): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    const lasting = ['forbidden', 'unknown-kind', 'not-recorded', 'bad-name'];
    if (error instanceof Unavailable && lasting.includes(error.reason)) return undefined;
    throw error;
  }
}

export function resourceOf(apiVersion: string, kind: string, plural: string, namespaced: boolean): Resource {
  return { apiVersion, kind, plural, namespaced, subresources: [], servedAt: [apiVersion] };
}

/** An object of a kind that the cluster may not have, by kubectl's name for the kind. */
export async function findObject(
  reader: Reader,
  kind: string,
  namespace: string,
  name: string,
): Promise<KubeObject | undefined> {
  const resource = await ifReadable(reader.resource(kind));
  return resource && ifReadable(reader.get(resource, namespace, name));
}
