import { type JsonObject, objectAt, stringAt } from '../../../engine/json';
import { annotation, identityOf, type KubeObject } from '../../../engine/object';
import { notChecked } from '../../../findings/not-checked';
import { type Manifest, startOf } from '../../../manifest/manifest';
import { yamlIn } from '../../../manifest/yaml-document';
import { unchecked } from '../../../plan/step';
import { renderCustomized } from '../../../render/kustomize/customized';
import { itemsAsSettings } from '../../../render/kustomize/settings';
import { tracedManifest } from '../../../render/traced-manifest';
import type { Scene } from '../../../units/scene';
import type { GitOps, Repository } from '../../../units/tool';
import { type UnitBuild, type Definition, EMPTY, FAILED } from '../../../units/unit';
import { controllerUnit } from '../../controller-unit';
import { OPERATOR_PREFIX } from '../send/operator';
import { sourceOrigins } from '../source';

export const FLUX_INSTANCE = `FluxInstance.${OPERATOR_PREFIX}`;

const UNINSTALLS =
  'Flux Operator uninstalls Flux with its FluxInstance. What Flux has deployed stays, and is no longer reconciled.';

/** With `spec.sync`, Flux Operator makes the first source and the first Kustomization, as `flux bootstrap` would. */
export const FLUX_INSTANCES: GitOps = {
  kinds: [FLUX_INSTANCE],
  optionalKinds: [FLUX_INSTANCE],
  async originsOf({ object }, repository) {
    const [source, kustomization] = syncObjects(object);
    if (!source) return [];
    const { kind, namespace = '', name } = identityOf(source);
    const find: Repository['find'] = () => Promise.resolve({ is: 'present', value: { object: source } });
    const path = stringAt(kustomization, 'spec', 'path') ?? '';
    return sourceOrigins({ kind, namespace, name }, path, { ...repository, find });
  },
  unitOf(definition, repository) {
    const unit = controllerUnit(definition, repository.flags);
    return Promise.resolve({
      ...unit,
      isBootstrap: true,
      render: (scene) => contentsOf(definition, repository, scene),
    });
  },
  parentOf: () => undefined,
  takesAlong: (live, world) =>
    Promise.resolve([unchecked(world.addressOf(identityOf(live)), notChecked('beyond-model', UNINSTALLS))]),
};

export function isPaused(object: KubeObject): boolean {
  return annotation(object, `${OPERATOR_PREFIX}/reconcile`) === 'disabled';
}

async function contentsOf(definition: Definition, { root }: Repository, scene: Scene): Promise<UnitBuild> {
  const { object, manifest } = definition;
  const resources = (isPaused(object) ? [] : syncObjects(object)).map((each) => inSync(each, manifest, root));
  // The other patches are for Flux's own controllers.
  const settings = itemsAsSettings(definition, ['spec', 'kustomize', 'patches'], 'patches', 'append').filter(
    ({ value }) => {
      const kind = stringAt(value, 'target', 'kind') ?? stringAt(yamlIn(stringAt(value, 'patch')), 'kind');
      return resources.some((each) => each.object.kind === kind);
    },
  );
  const home = manifest?.locate(['spec', 'sync'])[0];
  const { manifests, problems } =
    settings.length > 0
      ? await renderCustomized({ dir: root, root, settings, resources, home }, scene)
      : { manifests: resources, problems: [] };
  if (problems.length > 0) return { ...FAILED, problems };
  const defines = manifests.map((each) => ({ object: each.object, manifest: manifest && each }));
  return { ...EMPTY, result: { is: 'generator' }, defines };
}

/** The source and the Kustomization. Empty if it syncs nothing. */
export function syncObjects(instance: KubeObject): KubeObject[] {
  const sync = objectAt(instance, 'spec', 'sync');
  if (!sync) return [];
  const [kind = '', url = '', ref = '', path = ''] = ['kind', 'url', 'ref', 'path'].map((key) => stringAt(sync, key));
  const { namespace = '' } = identityOf(instance);
  const metadata = { name: stringAt(sync, 'name') || namespace, namespace };
  const places: Record<string, JsonObject> = {
    GitRepository: { url, ref: { name: ref } },
    OCIRepository: { url, ref: { tag: ref } },
    Bucket: { endpoint: url, bucketName: ref },
  };
  const [pullSecret, provider] = [stringAt(sync, 'pullSecret'), stringAt(sync, 'provider')];
  const access = {
    interval: stringAt(sync, 'interval') ?? '1m',
    ...(pullSecret && { secretRef: { name: pullSecret } }),
    ...(provider && { provider }),
  };
  return [
    { apiVersion: 'source.toolkit.fluxcd.io/v1', kind, metadata, spec: { ...access, ...places[kind] } },
    {
      apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
      kind: 'Kustomization',
      metadata,
      spec: {
        interval: '10m0s',
        path,
        prune: true,
        sourceRef: { kind, name: metadata.name },
      },
    },
  ];
}

/** An object that is shown on the lines of `spec.sync`. */
function inSync(object: KubeObject, instance: Manifest | undefined, root: string): Manifest {
  return tracedManifest({
    object,
    home: instance?.locate(['spec', 'sync']) ?? [startOf(root)],
    directives: [],
    places: ([first, key]) => (first === 'spec' && key !== undefined && instance?.locate(['spec', 'sync', key])) || [],
    plainText: () => undefined,
    edit: () => Promise.resolve(undefined),
    comment: () => undefined,
  });
}
