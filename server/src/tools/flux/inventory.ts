import { givenAmong } from '../choose';
import { at, listAt, stringAt } from '../../engine/json';
import { groupKindOf, type Identity, identityKey, identityOf, type KubeObject, label } from '../../engine/object';
import { keepCommand, deleteCommand, type Terminal } from '../../plan/commands';
import { type World, findingFor, required } from '../../world/world';
import { notChecked } from '../../findings/not-checked';
import type { Manifest } from '../../manifest/manifest';
import type { Options } from '../../options/options';
import { deletion, orphan, type Step, unchecked } from '../../plan/step';
import type { Scene } from '../../units/scene';
import { NAME_HASH } from './encryption';
import { FLUX_PREFIX, hasPolicy } from './send/reconcile';
import { lostAccount } from './suspension';

export const KUSTOMIZATION = 'Kustomization.kustomize.toolkit.fluxcd.io';

const SUBJECT = 'A Flux reconciliation';
const SPARING = [
  ['prune', 'disabled'],
  ['reconcile', 'disabled'],
  ['ssa', 'ignore'],
] as const;

/** Flux would take a field of kubectl's for its own at the next reconciliation, and remove it. */
const KEEP = { tool: 'Flux', annotation: `${FLUX_PREFIX}/prune`, value: 'disabled', manager: 'flux-client-side-apply' };

/** Why some objects leave a Kustomization, and what it does about them. */
interface Pruning extends Terminal {
  /** The Kustomization. */
  owner: Identity;
  /** A clause that says why they are deleted. */
  why: string;
  /** Set if none of them is deleted: a clause that says why. */
  spared?: string;
  world: World;
}

/** The steps for what the live Kustomization has applied and its build no longer has. */
export async function prunedSteps(
  kustomization: KubeObject,
  manifests: readonly Manifest[],
  hub: World,
  terminal: Terminal,
  world = hub,
): Promise<Step[]> {
  const owner = identityOf(kustomization);
  const found = await hub.get(KUSTOMIZATION, owner.namespace, owner.name);
  const live = required(found, `It is not known what the Kustomization ${owner.name} would delete.`);
  const built = manifests.map(({ object }) => identityOf(object));
  const keys = new Set(built.flatMap((each) => [each, { ...each, namespace: undefined }]).map(identityKey));
  const unplaced = new Set(built.filter(({ namespace }) => !namespace).map(identityKey));
  const gone = inventoryOf(live).filter(
    (entry) => !keys.has(identityKey(entry)) && !unplaced.has(identityKey({ ...entry, namespace: undefined })),
  );
  const hidden = manifests.filter(({ fragment }) => fragment).map(({ object }) => identityOf(object));
  const { why, spared } = termsOf(kustomization);
  const steps = gone.map(async (entry): Promise<Step[]> => {
    const twins = hidden.filter((each) => groupKindOf(each) === groupKindOf(entry));
    const stem = (name: string): string => name.replace(NAME_HASH, '');
    if (twins.some(({ name, namespace }) => namespace === entry.namespace && stem(name) === stem(entry.name))) {
      return [];
    }
    if (!twins.some(({ name, namespace }) => `${namespace}${name}`.includes('${'))) {
      return stepsFor(entry, { owner, why, spared, world, ...terminal });
    }
    const doubt = `It is not known whether Flux deletes this object: the build has a ${entry.kind} whose name holds a variable that is not known.`;
    return [unchecked(world.addressOf(entry), notChecked('fragment', doubt))];
  });
  return (await Promise.all(steps)).flat();
}

/** The step for one object that is gone from an input, by the Kustomization that its labels name. */
export async function leftSteps(live: KubeObject, options: Options, scene: Scene): Promise<Step[] | undefined> {
  const [name, namespace] = ['name', 'namespace'].map((part) => label(live, `${FLUX_PREFIX}/${part}`));
  if (!name || !namespace) return undefined;
  const world = await scene.connect(options);
  const kustomization =
    givenAmong(await scene.givenDefinitions(options.gitops), KUSTOMIZATION, name)?.manifest.object ??
    required(await world.get(KUSTOMIZATION, namespace, name), 'It is not known whether Flux deletes this object.');
  if (!kustomization) return undefined;
  const terminal = { kubeconfig: options.kubeconfig, shell: scene.workspace.host.shell };
  const owner = { ...identityOf(kustomization), namespace };
  return stepsFor(identityOf(live), { owner, ...termsOf(kustomization), world, ...terminal });
}

function termsOf(kustomization: KubeObject): Pick<Pruning, 'why' | 'spared'> {
  const prunes = at(kustomization, 'spec', 'prune') === true;
  return {
    why: `the Kustomization ${identityOf(kustomization).name} has applied it, and no longer builds it`,
    spared: prunes ? undefined : 'the Kustomization does not have `prune: true`',
  };
}

/** What goes, or is left behind, when a Kustomization is deleted. */
export async function inventorySteps(live: KubeObject, world: World, { workspace }: Scene): Promise<Step[]> {
  const owner = identityOf(live);
  const spared = sparedOnDeletion(live) ?? (await lostAccount(live, world));
  if (at(live, 'spec', 'kubeConfig')) {
    const doubt = `The Kustomization ${owner.name} deploys to another cluster, and deletes its objects there. Look at its status.inventory.`;
    return spared ? [] : [unchecked(world.addressOf(owner), notChecked('beyond-model', doubt))];
  }
  const leaving = {
    owner,
    why: `it goes with the Kustomization ${owner.name}`,
    spared,
    world,
    shell: workspace.host.shell,
  };
  return (await Promise.all(inventoryOf(live).map((entry) => stepsFor(entry, leaving)))).flat();
}

function sparedOnDeletion(live: KubeObject): string | undefined {
  const policy = stringAt(live, 'spec', 'deletionPolicy') ?? 'MirrorPrune';
  const isDeleted = 'the Kustomization is deleted';
  if (at(live, 'spec', 'suspend') === true) return `${isDeleted} while it is suspended`;
  if (policy === 'Orphan') return `${isDeleted}, and has \`deletionPolicy: Orphan\``;
  const prunes = policy !== 'MirrorPrune' || at(live, 'spec', 'prune') === true;
  return prunes ? undefined : `${isDeleted}, and does not have \`prune: true\``;
}

/** An id is `namespace_name_group_kind`. The colons of a name are written `__`. */
export function inventoryOf(kustomization: KubeObject | undefined): Identity[] {
  return listAt(kustomization, 'status', 'inventory', 'entries').flatMap((entry) => {
    const [, namespace, name, group, kind] = /^([^_]*)_(.+)_([^_]*)_([^_]+)$/.exec(stringAt(entry, 'id') ?? '') ?? [];
    if (!name || !kind) return [];
    const apiVersion = [group, stringAt(entry, 'v') ?? 'v1'].filter(Boolean).join('/');
    return [{ apiVersion, kind, namespace: namespace || undefined, name: name.replaceAll('__', ':') }];
  });
}

async function stepsFor(entry: Identity, leaving: Pruning): Promise<Step[]> {
  const { owner, why, world } = leaving;
  try {
    const consequence = 'It is not known whether Flux deletes this object.';
    const resource = required(await world.resource(groupKindOf(entry)), consequence);
    const found =
      resource && (await world.get(resource, resource.namespaced ? entry.namespace : undefined, entry.name));
    const live = found && required(found, consequence);
    if (!live || at(live, 'metadata', 'deletionTimestamp')) return [];
    const [name, namespace] = ['name', 'namespace'].map((part) => label(live, `${FLUX_PREFIX}/${part}`));
    const isOwn = name === owner.name && namespace === owner.namespace;
    // Another Kustomization has taken it over.
    if (name && namespace && !isOwn) return [];
    const mark = SPARING.find(([key, value]) => hasPolicy(key, value, live));
    const marked = mark && `it is marked \`${mark.join(': ')}\``;
    const spared = leaving.spared ?? marked ?? (isOwn ? undefined : "it has lost the Kustomization's labels");
    const liveObject = await world.liveObjectOf(live);
    if (spared) {
      return [orphan(liveObject, `the Kustomization ${owner.name}`, spared, [deleteCommand(liveObject, leaving)])];
    }
    return [deletion(liveObject, SUBJECT, why, [keepCommand(liveObject, KEEP, leaving)])];
  } catch (error) {
    return [unchecked(world.addressOf(entry), findingFor(error))];
  }
}
