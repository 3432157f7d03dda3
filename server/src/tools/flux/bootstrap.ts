import { at, type Json, objectAt, stringAt, withValue } from '../../engine/json';
import { groupKindOf, groupOf, identityOf, type KubeObject } from '../../engine/object';
import type { Bootstrap } from '../../units/tool';
import type { Plan, PlanItem } from '../../units/unit';
import { KUSTOMIZATION } from './inventory';
import { builtFrom } from './oci';
import { syncObjects } from './operator/instance';

const INSTANCE = 'FluxInstance.fluxcd.controlplane.io';
const OCI_KIND = 'OCIRepository';
const USUAL_NAMESPACE = 'flux-system';

/** Flux starts from a Kustomization and its source, or from the FluxInstance that makes both. */
export const FLUX_BOOTSTRAP: Bootstrap = {
  kinds: [KUSTOMIZATION, INSTANCE],
  foldersOf(definition) {
    const spec =
      groupKindOf(identityOf(definition)) === INSTANCE ? at(definition, 'spec', 'sync') : at(definition, 'spec');
    // A patch to a Kustomization has its kind too.
    const hasSource = (at(spec, 'sourceRef', 'name') ?? at(spec, 'url')) !== undefined;
    return hasSource && !at(spec, 'kubeConfig') ? [stringAt(spec, 'path') ?? '.'] : undefined;
  },
  objectsFor(definition, { beside, folder, url, branch }) {
    const {
      kind,
      name,
      namespace = identityOf(definition).namespace ?? USUAL_NAMESPACE,
    } = objectAt(definition, 'spec', 'sourceRef') ?? {};
    const sources = beside.filter((object) => object.kind === kind && identityOf(object).name === name);
    const placed = [definition, ...sources].map((object) =>
      withValue(object, ['metadata', 'namespace'], identityOf(object).namespace ?? USUAL_NAMESPACE),
    );
    if (sources.length > 0) return placed;
    if (kind === undefined) {
      const [source] = placed.flatMap(syncObjects);
      // An instance that lies in the folder that it syncs is in its own artifact.
      const isOwn = source?.kind === OCI_KIND && folder === undefined;
      return isOwn ? [...placed, builtFrom(source, url)] : placed;
    }
    const artifacts = kind === OCI_KIND ? [builtFrom(unknownArtifact(name ?? '', namespace), url)] : [];
    // `flux bootstrap` and the operator make the source, and a Kustomization for the cluster's folder.
    const metadata =
      kind === 'GitRepository'
        ? { name: name ?? '', namespace }
        : { name: USUAL_NAMESPACE, namespace: USUAL_NAMESPACE };
    const source = {
      apiVersion: 'source.toolkit.fluxcd.io/v1',
      kind: 'GitRepository',
      metadata,
      spec: { interval: '1m', url, ...(branch && { ref: { branch } }) },
    };
    if (folder === undefined) return [...placed, source, ...artifacts];
    const spec = { interval: '10m', path: `./${folder}`, prune: true, sourceRef: { kind: source.kind, ...metadata } };
    return [
      source,
      ...artifacts,
      { ...definition, metadata: { name: USUAL_NAMESPACE, namespace: USUAL_NAMESPACE }, spec },
    ];
  },
};

function unknownArtifact(name: Json, namespace: Json): KubeObject {
  const spec = { interval: '1m', url: 'oci://registry.invalid/checkout' };
  return { apiVersion: 'source.toolkit.fluxcd.io/v1', kind: OCI_KIND, metadata: { name, namespace }, spec };
}

/** The Kustomization with the status that Flux would give it after these writes. */
export function newInventory({ unit }: Plan, written: readonly PlanItem[]): KubeObject | undefined {
  const definition = unit.deployedBy?.object;
  if (!definition || groupKindOf(identityOf(definition)) !== KUSTOMIZATION) return undefined;
  const entries = written.map(({ step: { identity } }) => {
    const { namespace = '', name, apiVersion, kind } = identity;
    return {
      id: [namespace, name.replaceAll(':', '__'), groupOf(apiVersion), kind].join('_'),
      v: apiVersion.replace(/.*\//, ''),
    };
  });
  const { namespace, name } = identityOf(definition);
  const record = {
    apiVersion: unit.identity.apiVersion,
    kind: 'Kustomization',
    metadata: { name },
    status: { inventory: { entries } },
  };
  return withValue(record, ['metadata', 'namespace'], namespace);
}
