import type { Kuberc } from '../cluster/kubeconfig/kuberc';
import type { Unverified } from '../engine/admission/unverified';
import type { Fact } from '../engine/fact';
import type { KubeObject } from '../engine/object';
import type { User } from '../engine/rights/access';
import type { Target } from '../engine/write';
import type { World } from '../world/world';
import type { Finding } from '../findings/finding';
import type { Manifest } from '../manifest/manifest';
import type { Options } from '../options/options';
import type { Step, Write } from '../plan/step';
import type { Candidate } from '../plan/write';
import type { Applier, ToolName } from '../tools/send/applier';
import type { Order } from './procedure';
import type { Auditing } from './records';
import type { Scene } from './scene';
import type { ChartRelease, Definition, Flags, Plan, PlanItem, Rendered, Unit } from './unit';

/** All that the rest of the product knows of kubectl, Helm, Argo CD or Flux. */
export interface Tool {
  name: ToolName;
  /** Whether a live object bears this tool's labels, annotations or manager. */
  hasMarked(live: KubeObject): boolean;
  /** How it applies one object. May reject with `Undecided`. */
  choose(lookup: Lookup): Promise<Choice>;
  /** The order in which it sends the objects of a unit that does not bring its own. */
  order: Order;
  /** The ways in which flags and files lead to its units. */
  finders?: Finder[];
  /** What an object of a `--gitops` file says of the objects that it deploys. Undefined if it is not this tool's. */
  defaultsOf?(object: KubeObject): DeployDefaults | undefined;
  /** The units for what one command prunes when it applies several files. `isWhole` if no file can be missing. */
  pruning?(units: readonly Rendered[], scene: Scene, isWhole: boolean): Rendered[];
  /** What it does with a live object that its sources no longer have. Undefined if the marks lead to no definition. */
  leaves?(live: KubeObject, options: Options, scene: Scene): Promise<Step[] | undefined>;
  gitops?: GitOps;
  bootstrap?: Bootstrap;
  /** For a cluster in memory: what it keeps in mind of a unit after these writes. Undefined if the unit is not its own. */
  recordOf?(plan: Plan, written: readonly PlanItem[]): KubeObject | undefined;
  auditing: Auditing;
}

/** What choosing an applier for one object may look at. */
export interface Lookup {
  world: World;
  options: Options;
  /** With its namespace filled in. */
  manifest: KubeObject;
  /** Set if that namespace is not the object's own, nor its unit's. */
  isUnplaced?: boolean;
  target: Target;
  /** The objects in the `--gitops` files. */
  givenDefinitions: readonly GivenDefinition[];
  /** Set if the object comes from a chart. */
  chart?: ChartRelease;
  /** How the objects beside it are applied, for one that does not show it itself. */
  style?: ApplyStyle;
  kuberc?: Kuberc;
}

export type ApplyStyle = Pick<Applier, 'serverSide' | 'manager'>;

export interface Choice {
  applier: Applier;
  /** Set if the object shows how it is applied, and others beside it are likely to be applied in the same way. */
  style?: ApplyStyle;
  /** `said` if absent. */
  basis?: Write['basis'];
  /** Set if the live object points to several appliers. */
  candidates?: Candidate[];
  notes?: string[];
  unverified?: Unverified[];
  /** The tool deletes the live object as a matter of course, as with a hook. It is predicted as a new one. */
  anew?: boolean;
  /** Set if a part of the answer cannot be known. The rest is still reported. */
  doubt?: Finding;
  /**
   * All that the applier was made from, besides the flags, the manifest and the live object. While this stays equal,
   * an open file keeps the object's prediction. Without it, the object is predicted again at every check.
   */
  madeFrom?: unknown[];
  /** Where the Flux or Argo CD object that applies it is written, if that is in a file. */
  definitionSource?: Manifest;
}

/** One way in which files are rendered into a unit. Each method gives undefined if the input is not of its kind. */
export interface Finder {
  /** The units that the command line names. */
  named(given: Options, scene: Scene): Promise<Unit[] | undefined>;
  /** The units that a folder stands for when the command line names no input. */
  inFolder?(folder: string, given: Options, scene: Scene): Promise<Unit[] | undefined>;
  /** The units that a comment or a rule puts a file in. */
  said(asked: FileToPlace, scene: Scene): Promise<Unit[] | undefined>;
  /** The units that the files around it put a file in. */
  around(asked: FileToPlace, scene: Scene): Promise<Unit[] | undefined>;
}

/** A file whose units are looked for. */
export interface FileToPlace {
  file: string;
  /** It holds Kubernetes objects, and no `{{ }}` action. */
  isManifest: boolean;
  /** It was named with `-f`, is open in an editor, was found in a folder, or is about to be edited by a fix. */
  chosen: 'named' | 'open' | 'found' | 'edited';
  /** The command line's flags. */
  given: Options;
  /** The flags of its comments, rules and settings. */
  said: Options;
  /** The flags of a unit that holds it, with the rules of these files. The first file's win. */
  flagsWith(...files: string[]): Promise<Flags>;
}

/** A tool that deploys from a repository by itself. */
export interface GitOps {
  /** The kinds whose objects define its units, as `Kind.group`. */
  kinds: readonly string[];
  /** Those of them that need not be readable, since the definitions that they make are in the cluster too. */
  optionalKinds?: readonly string[];
  /** The Git sources that a definition reads. Empty if it reads none, or deploys to another cluster. */
  originsOf(definition: Definition, repository: Repository): Promise<Origin[]>;
  /** The unit that a definition stands for. Undefined if it deploys to another cluster. */
  unitOf(definition: Definition, repository: Repository): Promise<Unit | undefined>;
  /** The definition that deployed or generated a live object, if its marks name one of this tool's. */
  parentOf(live: KubeObject): { groupKind: string; namespace?: string; name: string } | undefined;
  /** What goes, or is left behind, when a live object of one of `kinds` is deleted. */
  takesAlong(live: KubeObject, world: World, scene: Scene): Promise<Step[]>;
}

/** How a tool is started in a new cluster, as far as the repository alone shows it. */
export interface Bootstrap {
  /** The kinds of the definitions that can come first, as `Kind.group`. */
  kinds: readonly string[];
  /** The folders that a definition deploys, from the top of the repository. Undefined if it cannot be a first one. */
  foldersOf(definition: KubeObject): string[] | undefined;
  /** What a person or an installer puts into the cluster for it. */
  objectsFor(definition: KubeObject, place: BootstrapPlace): KubeObject[];
}

export interface BootstrapPlace {
  /** All objects of the definition's file. */
  beside: readonly KubeObject[];
  /** The folder of that file, if it holds one cluster's definitions and nothing in the repository deploys it. */
  folder?: string;
  /** That of the repository. */
  url: string;
  /** The one that the change will be merged into, if that is known. */
  branch?: string;
}

/** An object of a `--gitops` file. */
export interface GivenDefinition extends DeployDefaults {
  manifest: Manifest;
  tool: ToolName;
}

export interface DeployDefaults {
  /** Where it puts objects that name no namespace. */
  namespace?: string;
  /** The release that it renders a chart as, and the namespace of that release's records. */
  release?: { name: string; storage?: string };
  /** Who it sends the requests as. */
  user?: User;
}

/** A folder of a Git repository. */
export interface Origin {
  /** The repository's URL. If that is not known, any text that is the same for one source. */
  url: string;
  /** From the top of the repository. */
  path: string;
  /** Set if the user says that it is this checkout, whatever its URL. */
  isCheckout?: boolean;
}

/** A checkout, as a tool sees it while it makes one unit. The unit is made again if an answer of `find` or `all` changes. */
export interface Repository {
  root: string;
  flags: Flags;
  /** The cluster as it is now, before anything is deployed. */
  world: World;
  /** Set for a unit whose objects go to another cluster. `flags` then name that. */
  target?: World;
  scene: Scene;
  /** Whole sentences for the report on the checkout. A tool may add to them. */
  notes: string[];
  /** Whether an origin's URL is this checkout, in any spelling. */
  isOurs(url: string): boolean;
  /** An object as the controller will find it: as the units so far leave it, else as a `--gitops` file or the cluster has it. */
  find(groupKind: string, namespace: string | undefined, name: string): Promise<Fact<Definition>>;
  /** Every object of a kind, from the same three places. */
  all(groupKind: string): Promise<Fact<Definition[]>>;
}
