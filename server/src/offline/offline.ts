import { dirname, join } from 'node:path';
import type { Cluster } from '../cluster/cluster';
import { identityOf } from '../engine/object';
import { InputError } from '../manifest/input-error';
import type { Options } from '../options/options';
import { Gatherer, type Run } from '../planning/gather';
import { findersOf } from '../planning/holders';
import { planUnits } from '../planning/planner';
import { inputOn } from '../review/sides';
import { sourcesOf } from '../review/sources';
import { checkoutAround, isInside } from '../tree/boundary';
import { TO_DESTINATION } from '../units/destination';
import { Scene } from '../units/scene';
import { World } from '../world/world';
import { carryOut, namespaceNamed, type Objects, store } from './deployed';
import { NO_CONTEXT, offlineCluster } from './empty';
import { type Root, rootsIn, unreadableDefinition } from './roots';

/** What stands in for the clusters of one root. Flags can send the objects of a unit to several contexts. */
export interface StandIn {
  /** Absent if the flags and rules of each object choose. */
  context?: string;
  /** What it adds to the run's input. */
  input?: Options;
  open: (options: Options) => Promise<Cluster>;
  /** Those that the base has deployed to. */
  contexts: string[];
  /** The files that its units read at the base. */
  sources: ReadonlySet<string>;
}

/** What a stand-in starts from. `input` takes in the definitions which a person applies. */
type Start = Partial<Pick<Root, 'context' | 'objects'>> & { input?: Options };

/** What a first deploy refuses for want of a namespace or a CRD goes through in a later one. */
const MOST_DEPLOYS = 4;

export const OFFLINE_NOTE =
  'This was checked offline, against what the base revision deploys. Only a cluster can tell of changes made by hand or by controllers, and of the Secrets, classes, policies and webhooks that the repository does not hold.';
export const FIRST_INSTALL_NOTE =
  'This was checked offline, as a first install on an empty cluster. Add --base to see what a change does to what is deployed.';

/**
 * One stand-in for each cluster that the input deploys to: an empty cluster, with the base revision rehearsed on it.
 * `contexts` are for an input that is applied by hand.
 */
export async function standInsFor(run: Run, scene: Scene, contexts = contextsIn(run.options)): Promise<StandIn[]> {
  const { options } = run;
  const base = run.base === undefined ? undefined : await sceneAtBase(run.base, run, scene);
  const byHand = (): Promise<StandIn[]> => {
    const starts: Start[] = contexts.length > 0 ? contexts.map((context) => ({ context })) : [{}];
    return Promise.all(starts.map((start) => standIn(start, run, scene, base)));
  };
  const isNamed = [options.files, options.kustomize, options.chart, options.helmfile, options.gitops].some(Boolean);
  if (isNamed && !options.repo) return (base && (await deployersOfInput(run, scene, base))) ?? byHand();
  const { rules, tree, cwd } = scene.workspace;
  const top = options.repo ?? (await checkoutAround(tree, cwd)) ?? cwd;
  const covered = options.repo ? [] : await rules.covered(cwd);
  const roots = await rootsOf(top, scene, base);
  const wanted = contextsIn(options);
  const stray = wanted.find((name) => !roots.some(({ context }) => context === name));
  if (covered.length > 0 && (stray !== undefined || run.base === undefined)) return byHand();
  if (roots.length === 0) {
    if (!options.repo && (covered.length > 0 || (await hasOtherInput(run, scene)))) return byHand();
    const broken = await unreadableDefinition(top, scene);
    if (broken) {
      throw new InputError(`${scene.workspace.nameOf(broken.location)} cannot be read. ${broken.message}`);
    }
    throw new InputError(
      `No Flux Kustomization or Argo CD Application was found in ${top}. Name an input with -f, -k or --chart, or the first definition with --gitops.`,
    );
  }
  if (stray !== undefined) {
    throw new InputError(
      `Offline, a context is the folder of a cluster's root, and ${stray} is none. Choose from ${roots.map(({ context }) => context).join(', ')}.`,
    );
  }
  const starts = covered.length > 0 ? roots.map((root) => ({ ...root, input: { repo: top, ...root.input } })) : roots;
  const found = await standInsOfRoots(starts, run, scene, base);
  const isDeployed = (file: string): boolean => found.some(({ sources }) => sources.has(file));
  if (covered.length === 0 || run.base === undefined) return found;
  // Rules can cover what the controllers deploy, what a person applies, or both.
  if (!covered.some(isDeployed)) return byHand();
  const { changed } = (await sourcesOf(run.base, scene, run)).revision;
  const folders = new Set(found.flatMap(({ sources }) => [...sources].map((file) => dirname(file))));
  const coveredBefore = (await base?.workspace.rules.covered(cwd).catch(unlessInputError)) ?? [];
  const isByHand = (file: string): boolean => changed.has(file) && !folders.has(dirname(file));
  const hasMore = wanted.length === 0 && [...covered, ...coveredBefore].some(isByHand);
  return hasMore ? [...found, ...(await byHand())] : found;
}

/** The roots that deploy the files or the kustomization that a review names. Undefined if a person applies them. */
async function deployersOfInput(run: Run, scene: Scene, base: Scene): Promise<StandIn[] | undefined> {
  const { files = [], kustomize, chart, helmfile, gitops, applier, ...rest } = run.options;
  const { tree, cwd } = scene.workspace;
  const top = (chart ?? helmfile ?? gitops ?? applier) ? undefined : await checkoutAround(tree, cwd);
  const roots = top ? await rootsOf(top, scene, base) : [];
  const isAsked = (source: string): boolean =>
    [...files, ...(kustomize ? [kustomize] : [])].some((path) => isInside(source, path));
  const found = await standInsOfRoots(roots, { ...run, options: { ...rest, repo: top } }, scene, base);
  const deployers = found.filter(({ sources }) => [...sources].some(isAsked));
  return deployers.length > 0 ? deployers.map((each) => ({ ...each, input: undefined })) : undefined;
}

/** One for each root that the run names, or for all if it names none. */
async function standInsOfRoots(
  roots: readonly (Root & Start)[],
  run: Run,
  scene: Scene,
  base: Scene | undefined,
): Promise<StandIn[]> {
  const wanted = contextsIn(run.options);
  const found: StandIn[] = [];
  for (const root of roots.filter(({ context }) => wanted.length === 0 || wanted.includes(context))) {
    // A base that a root builds on can hold definitions too.
    const isBase = found.some(({ sources }) => root.files.some((file) => sources.has(file)));
    if (!isBase) found.push(await standIn(root, run, scene, base));
  }
  return found;
}

function contextsIn({ contexts, context }: Options): string[] {
  return contexts ?? (context ? [context] : []);
}

/** The editor's folder, or a helmfile. */
async function hasOtherInput({ options, folder }: Run, scene: Scene): Promise<boolean> {
  if (folder !== undefined) return true;
  const { cwd } = scene.workspace;
  const found = await Promise.all(findersOf(scene).map(async (finder) => finder.inFolder?.(cwd, options, scene)));
  return found.some(Boolean);
}

async function sceneAtBase(ref: string, run: Run, scene: Scene): Promise<Scene> {
  return new Scene((await sourcesOf(ref, scene, run)).then, scene.tools, scene.connect, scene.signal);
}

/** A root that the base has already starts as it is there. One whose folder is gone deploys nothing any more. */
async function rootsOf(top: string, scene: Scene, base: Scene | undefined): Promise<(Root & Start)[]> {
  const [now, then = []] = await Promise.all([rootsIn(top, scene), base && rootsIn(top, base)]);
  const kinds = await Promise.all(then.map(({ context }) => scene.workspace.tree.kind(join(top, context))));
  const kept = then.filter(({ byHand }, i) => kinds[i] !== undefined || byHand.length > 0 || now.length === 0);
  return [...kept, ...now.filter(({ context }) => !then.some((root) => root.context === context))].map((root) => {
    const byHand = [...then, ...now].flatMap((each) => (each.context === root.context ? each.byHand : []));
    return { ...root, input: byHand.length > 0 ? { repo: top, files: [...new Set(byHand)] } : {} };
  });
}

async function standIn(start: Start, run: Run, now: Scene, base: Scene | undefined): Promise<StandIn> {
  const stored = new Map<string, Objects>();
  const objectsOf = (context: string): Objects => {
    const known = stored.get(context);
    if (known) return known;
    const objects: Objects = new Map();
    for (const object of context === start.context ? (start.objects ?? []) : []) {
      const { namespace } = identityOf(object);
      for (const each of [...(namespace ? [namespaceNamed(namespace)] : []), object]) store(objects, each);
    }
    stored.set(context, objects);
    return objects;
  };
  const opener = (): StandIn['open'] => {
    const opened = new Map<string, Promise<Cluster>>();
    return (options) => {
      const isDestination = options.context?.includes(TO_DESTINATION);
      const context = (isDestination ? undefined : start.context) ?? options.context ?? NO_CONTEXT;
      if (!opened.has(context)) {
        opened.set(context, offlineCluster(context, [...objectsOf(context).values()], base !== undefined));
      }
      return opened.get(context) as Promise<Cluster>;
    };
  };
  let sources: string[] = [];
  const asked = { ...run.options, ...start.input, context: start.context };
  const options = base && (await inputOn(base.workspace.tree, asked, now.workspace.tree));
  for (let count = 1, stopped = 0; base && options && count <= MOST_DEPLOYS; count++) {
    const deployed = await deploy(base, { ...run, options }, opener(), objectsOf);
    sources = deployed.sources;
    if (deployed.stopped === 0 || deployed.stopped === stopped) break;
    ({ stopped } = deployed);
  }
  return {
    context: start.context,
    input: start.input,
    open: opener(),
    contexts: [...stored.keys()],
    sources: new Set(sources),
  };
}

/** Rehearses the base once, and stores what comes of it. An input that the base does not have yet gives nothing. */
async function deploy(
  base: Scene,
  run: Run,
  open: StandIn['open'],
  objectsOf: (context: string) => Objects,
): Promise<{ stopped: number; sources: string[] }> {
  const worlds = new Map<Cluster, World>();
  const connect = async (options: Options): Promise<World> => {
    const cluster = await open(options);
    if (!worlds.has(cluster)) worlds.set(cluster, new World(cluster, cluster.reader));
    return worlds.get(cluster) as World;
  };
  const scene = new Scene(base.workspace, base.tools, connect, base.signal);
  const gatherer = new Gatherer(scene, {
    ...run,
    options: { ...run.options, contexts: undefined, allContexts: undefined },
    onProgress: undefined,
  });
  const { units = [] } = (await gatherer.inputs().catch(unlessInputError)) ?? {};
  const plans = await planUnits(units, scene, gatherer.planning);
  return {
    stopped: carryOut(plans, scene.tools, objectsOf),
    sources: units.flatMap(({ contents }) => contents.sources),
  };
}

function unlessInputError(error: unknown): undefined {
  if (error instanceof InputError) return undefined;
  throw error;
}
