import { createHash } from 'node:crypto';
import type { Resource } from '../../engine/kind';
import { addTo } from '../../engine/maps';
import {
  annotation,
  groupKindOf,
  groupOf,
  identityKey,
  identityOf,
  type KubeObject,
  label,
  LAST_APPLIED,
  withLabel,
} from '../../engine/object';
import { parseSelector, selects } from '../../engine/selector';
import { type World, required } from '../../world/world';
import { Undecided } from '../../findings/not-checked';
import { InputError } from '../../manifest/input-error';
import type { Manifest } from '../../manifest/manifest';
import { mergeOptions, type Options } from '../../options/options';
import { deletion, standIn, type Step } from '../../plan/step';
import type { Procedure } from '../../units/procedure';
import type { Scene } from '../../units/scene';
import type { Choice, Lookup } from '../../units/tool';
import { EMPTY, hasFailed, NAMED_FILES, readyUnit, type Rendered } from '../../units/unit';
import type { Applier } from '../send/applier';

const PART_OF = 'applyset.kubernetes.io/part-of';

const SUBJECT = '`kubectl apply --prune`';
/** What kubectl looks at when no allowlist is given. */
const USUAL_KINDS = [
  ...['ConfigMap', 'Endpoints', 'Namespace', 'PersistentVolume', 'PersistentVolumeClaim', 'Pod', 'Secret', 'Service'],
  ...['ReplicationController', 'Job.batch', 'CronJob.batch', 'Ingress.networking.k8s.io'],
  ...['DaemonSet.apps', 'Deployment.apps', 'ReplicaSet.apps', 'StatefulSet.apps'],
];

/** Where kubectl looks for objects to delete, and which of those that it finds are its own. */
interface Search {
  kinds: readonly string[];
  namespaces: readonly string[];
  selector: string | undefined;
  isOwn(object: KubeObject): boolean;
  why: string;
}

/** The sets of flags that kubectl itself refuses. */
function requireUsable(options: Options): void {
  const { prune, selector, all, pruneAllowlist, applyset, serverSide } = options;
  const refuse = (why: string): never => {
    throw new InputError(why);
  };
  if (!prune && (applyset || pruneAllowlist)) {
    refuse(`--${applyset ? 'applyset' : 'prune-allowlist'} needs --prune. Add that.`);
  }
  if (all && selector) refuse('kubectl takes either --all or -l, not both. Drop one.');
  if (applyset && (all || selector || pruneAllowlist)) {
    refuse('kubectl takes --applyset without -l, --all and --prune-allowlist. Drop those.');
  }
  if (!prune || applyset) return;
  if (!all && !selector) refuse('--prune needs to know which objects are yours. Add -l, --all or --applyset.');
  if (serverSide === true) refuse('kubectl takes --prune with --server-side only for an ApplySet. Add --applyset.');
}

/** Works out the deletions of one `kubectl apply` of these manifests. Undefined if it does not prune. */
export function pruningOf(manifests: readonly Manifest[], options: Options, scene: Scene): Procedure['otherSteps'] {
  requireUsable(options);
  return options.prune ? async () => prunedBy(manifests, options, await scene.connect(options)) : undefined;
}

/** Files with the same flags are one command's input. A part of them would make the rest look pruned. */
export function pruningOfFiles(units: readonly Rendered[], scene: Scene, isWhole: boolean): Rendered[] {
  const commands = new Map<string, Rendered[]>();
  for (const rendered of units) {
    const { flags, folder, deployedBy } = rendered.unit;
    const { prune, selector, all, pruneAllowlist, applyset, context, namespace } = mergeOptions([
      flags.given,
      flags.fallback,
    ]);
    const isFiles = !deployedBy && !rendered.contents.chart && (folder === undefined || flags.given.files);
    const isSaid = (
      isWhole
        ? [prune, applyset, pruneAllowlist]
        : [flags.given.prune, flags.given.applyset, flags.given.pruneAllowlist]
    ).some(Boolean);
    const key = JSON.stringify(['prune', selector, all, pruneAllowlist, applyset, context, namespace]);
    if (isFiles && isSaid) addTo(commands, key, rendered);
  }
  return [...commands].flatMap(([key, files]) => {
    const { flags } = (files[0] as Rendered).unit;
    const manifests = files.flatMap(({ contents, only }) => (only ? [...only] : contents.manifests));
    const otherSteps = pruningOf(manifests, mergeOptions([flags.given, flags.fallback]), scene);
    // kubectl stops at a file that it cannot read, and prunes nothing.
    if (files.some(({ contents }) => hasFailed(contents) || contents.problems.length > 0)) return [];
    const [identity, command] = [standIn('Pruning', 'kubectl'), flags.given.files && NAMED_FILES];
    return [
      readyUnit(
        { key, name: 'what kubectl prunes', identity, entry: '', flags, command },
        { ...EMPTY, procedure: { otherSteps } },
      ),
    ];
  });
}

/** kubectl labels each member of an ApplySet before it applies it. */
export async function inApplySet(choice: Choice, { options, world }: Lookup): Promise<Choice> {
  if (!options.applyset) return choice;
  const { id } = await applySetOf(options, world);
  const labelling = ({ forced, ...applier }: Applier): Applier => ({
    ...applier,
    // A command for one file would either take the label off or prune the rest of the set, so none is offered.
    words: undefined,
    forced: forced && (() => labelling(forced())),
    predict: (manifest, target) => applier.predict(withLabel(manifest, PART_OF, id), target),
  });
  return { ...choice, applier: labelling(choice.applier), candidates: undefined };
}

async function prunedBy(manifests: readonly Manifest[], options: Options, world: World): Promise<Step[]> {
  const selector = parseSelector(options.selector ?? '');
  const usual = options.namespace ?? world.cluster.namespace;
  const applied = await Promise.all(
    manifests
      .filter(({ object }) => selects(selector, object))
      .map(async ({ object }) => {
        const identity = identityOf(object);
        const resource = await world.reader.resource(groupKindOf(identity));
        return { ...identity, namespace: resource?.namespaced === false ? undefined : (identity.namespace ?? usual) };
      }),
  );
  // With nothing to apply, kubectl stops before it prunes.
  if (applied.length === 0) return [];
  const namespaces = applied.flatMap(({ namespace }) => namespace ?? []);
  const search = options.applyset
    ? await applySetSearch(options, applied.map(groupKindOf), namespaces, world)
    : selectorSearch(options, namespaces);
  const kept = new Set(applied.map(identityKey));
  const found = await Promise.all([...new Set(search.kinds)].map((kind) => candidates(kind, search, world)));
  const gone = found.flat().filter((object) => search.isOwn(object) && !kept.has(identityKey(identityOf(object))));
  return Promise.all(gone.map(async (live) => deletion(await world.liveObjectOf(live), SUBJECT, search.why)));
}

function selectorSearch({ selector, pruneAllowlist }: Options, namespaces: string[]): Search {
  const kinds = pruneAllowlist?.map((entry) => {
    const [group, , kind = ''] = entry.split('/');
    return group === 'core' ? kind : `${kind}.${group}`;
  });
  return {
    kinds: kinds ?? USUAL_KINDS,
    namespaces,
    selector,
    isOwn: (object) => annotation(object, LAST_APPLIED) !== undefined,
    why: `it was applied before${selector ? ` and matches ${selector}` : ''}, and this input does not have it`,
  };
}

async function applySetSearch(options: Options, kinds: string[], namespaces: string[], world: World): Promise<Search> {
  const { resource, namespace, name, id } = await applySetOf(options, world);
  const unknown = `It is not known which kinds the ApplySet ${name} holds, so deletions could be missed.`;
  const parent = required(await world.get(resource, namespace, name), unknown);
  const listedIn = (key: string): string[] =>
    (annotation(parent, `applyset.kubernetes.io/${key}`) ?? '').split(',').filter(Boolean);
  return {
    kinds: [...listedIn('contains-group-kinds'), ...kinds],
    namespaces: [...(namespace ? [namespace] : []), ...listedIn('additional-namespaces'), ...namespaces],
    selector: `${PART_OF}=${id}`,
    isOwn: (object) => label(object, PART_OF) === id,
    why: `it is part of the ApplySet ${name}, and this input does not have it`,
  };
}

/** The parent that `--applyset` names, and the id that kubectl labels the members with. */
async function applySetOf(
  { applyset = '', namespace: given }: Options,
  world: World,
): Promise<{ resource: Resource; namespace: string | undefined; name: string; id: string }> {
  const [name = '', type = 'secrets'] = applyset.split('/').reverse();
  const resource = await world.reader.resource(type);
  if (!resource) throw new Undecided('bad-flags', `The cluster has no kind named ${type}. Check --applyset.`);
  if (resource.namespaced && !given) {
    throw new Undecided('bad-flags', 'kubectl needs -n for this --applyset. Add that.');
  }
  const namespace = resource.namespaced ? given : undefined;
  const hash = createHash('sha256').update(
    [name, namespace ?? '', resource.kind, groupOf(resource.apiVersion)].join('.'),
  );
  return { resource, namespace, name, id: `applyset-${hash.digest('base64url')}-v1` };
}

async function candidates(kind: string, { namespaces, selector }: Search, world: World): Promise<KubeObject[]> {
  const resource = await world.reader.resource(kind);
  if (!resource) return [];
  const places = resource.namespaced ? [...new Set(namespaces)] : [undefined];
  const lists = await Promise.all(places.map((namespace) => world.list(resource, { namespace, selector })));
  return lists.flatMap((list) => required(list, `It is not known which objects of ${kind} are pruned.`) ?? []);
}
