import type { Json } from '../engine/json';
import type { Identity, KubeObject } from '../engine/object';
import type { Location, Manifest, Reading, SourceProblem } from '../manifest/manifest';
import type { Options } from '../options/options';
import type { Blocker, Step } from '../plan/step';
import type { Changes } from '../world/changes';
import type { FoundObject } from '../world/world';
import type { Procedure } from './procedure';
import type { Scene } from './scene';

/** The flags that hold for a whole unit. An object's own comments rank between the two. */
export interface Flags {
  /** The command line. */
  given: Options;
  /** Rules, then settings. */
  fallback: Options;
  /** Flux or Argo CD may deploy it, but their definitions cannot be listed. */
  mayBeDeployed?: boolean;
}

/** Which unit it is. */
export interface UnitInfo {
  /** Equal for the same unit, in any run and from any tree. */
  key: string;
  /** How a sentence names it: "the kustomization overlays/prod", "the Kustomization flux-system/apps". */
  name: string;
  /** What stands for it in a report if it cannot be rendered. */
  identity: Identity;
  /** The file that stands for it where a finding has no line: the manifest, Chart.yaml or the kustomization. */
  entry: string;
  /** Its line in that file, if the file holds several units. */
  home?: Location;
  /** The folder that is rendered. Absent for files that are applied as they stand. */
  folder?: string;
  flags: Flags;
  /** The Flux or Argo CD object that deploys it. */
  deployedBy?: Definition;
  /** The definitions of the units that are sure to have deployed a commit before this one starts on it. */
  follows?: readonly Identity[];
  /** Equal for the units that one command applies together, as `kubectl apply` does with its files. */
  command?: string;
}

/** The `command` of the files that `-f` names. */
export const NAMED_FILES = 'the named files';

/** What one command or controller applies at once. */
export interface Unit extends UnitInfo {
  /** It makes the first definitions of a cluster, which may in turn deploy its own. */
  isBootstrap?: boolean;
  /** The definitions of the units that must have been deployed before it starts. */
  waitsFor?: readonly Identity[];
  /**
   * Set for a unit that is costly to render and seldom defines others, such as a HelmRelease. It is rendered after
   * the rest of a repository, and for one file's sake only if this says that it may read that file.
   */
  mayRead?: (file: string) => boolean;
  /** Set if its chart comes from a registry or a chart repository, and making the unit has asked for all else that it reads. */
  isRemote?: boolean;
  /** Set if its controller has deployed it and has nothing left to do. Only then can a review skip it. */
  settled?: LastDeploy;
  /** Rejects with an InputError for a mistake in the sources, or with `Undecided` or `Unavailable`. */
  render: (scene: Scene) => Promise<UnitBuild>;
}

/** What a controller has noted of its last deploy. */
export interface LastDeploy {
  /** Absent if it keeps no list of them. */
  objects?: readonly Identity[];
  commit?: string;
  /** Set if its controller does not notice a change to its objects before it next deploys. */
  missesDrift?: true;
}

/** A Flux or Argo CD object as its controller will read it: the written one merged with the live one. */
export type Definition = FoundObject;

/** A definition that a unit makes with no step of ours. `isChanged` is set if it takes the place of another. */
export type Defined = Definition & { isChanged?: boolean };

/** The Helm release that a chart is rendered for. */
export interface ChartRelease {
  name: string;
  namespace: string;
  /** Where its records are, if that is another namespace, as it can be under Flux. */
  storage?: string;
  major: 3 | 4;
}

/** How rendering a unit has ended. */
export type RenderResult =
  | { is: 'built' }
  /** The absence of an object proves nothing. `releases` is for a chart whose release is not known: those that could be meant. */
  | { is: 'failed'; releases?: { release: string; namespace: string }[] }
  /** It has no objects, and only defines other units, as an ApplicationSet does. */
  | { is: 'generator' }
  /** It deploys to the cluster of this name or address. */
  | { is: 'elsewhere'; cluster: string }
  /** The change under review cannot reach it. */
  | { is: 'skipped' };

/** What a unit holds. */
export interface Contents extends Reading {
  result: RenderResult;
  /** Every file that rendering read. */
  sources: readonly string[];
  /** The words that name the unit to the applier's command. Empty if no person runs one. */
  input: string[];
  /** The files besides its entry that speak for all the objects, as a chart's values do. */
  inputs: readonly string[];
  /** Objects that the tool makes first if they are missing, and that are not checked: a namespace, a new release's `crds/`. */
  implied: readonly KubeObject[];
  /** Definitions that are followed, and that it does not apply here: an ApplicationSet's Applications. */
  defines: readonly Defined[];
  /** Said of each of its objects. */
  notes: readonly string[];
  /** Steps that belong to no manifest and are known already, such as why a part was not checked. */
  steps: readonly Step[];
  /** Beats the unit's `entry`, once rendering has shown which file that is. */
  entry?: string;
  /** For objects that name none. It beats `-n`. */
  namespace?: string;
  chart?: ChartRelease;
  /** Set if Helm keeps a record of the release. */
  recorded?: RecordedChart;
  /** Set if every commit starts its deploy, whatever that changes. All that it does then counts as the merge's. */
  runsOnAnyCommit?: boolean;
}

/** What a release's record says of the chart, and of the values that it was given. */
export interface RecordedChart {
  name?: string;
  version?: string;
  values?: Json;
}

/** What a unit holds, and how its tool goes about deploying that. */
export type UnitBuild = Contents & { procedure?: Procedure };

export interface Rendered {
  unit: Unit;
  contents: Contents;
  procedure: Procedure;
  /** If set, only these of its manifests were asked about, and nothing that the unit prunes. */
  only?: ReadonlySet<Manifest>;
  /** Set if it was found by following a repository. */
  inRepository?: InRepository;
}

/** What following a repository has shown about one of its units. */
export interface InRepository {
  /** The top folder of the checkout. */
  root: string;
  /** The topics on which making and rendering the unit has asked the world. */
  topics: readonly string[];
  /** The key of its deploy among `changes`. */
  deploy: string;
  /** What all the units of the repository do, as far as they have been rendered. */
  changes: () => Changes;
  /** Whether making or rendering any unit has asked the world on this topic. */
  isRead: (topic: string) => boolean;
  /** What the units are rendered in. */
  scene: Scene;
  /** Rehearses these deploys again in another scene. It gives their units, and those that then read something else. */
  again: (deploys: ReadonlySet<string>, scene: Scene) => Promise<Rendered[]>;
  /** Set if the unit does not get to run. */
  blockedBy?: Blocker;
  /** Set if all its steps have been predicted already. */
  plan?: Plan;
  /** Adds to a plan that is made later what harm the unit can do by running early. */
  inWorstOrder: (plan: Plan) => Promise<Plan>;
}

/** What the deploy of one unit does. Nothing changes a plan in place. */
export interface Plan {
  readonly unit: UnitInfo;
  readonly contents: Contents;
  /** Those of its manifests in their order, and then the others. */
  readonly items: readonly PlanItem[];
  /** Text that could not be read or rendered, and comments that could not be used. */
  readonly problems: readonly SourceProblem[];
  /** Set if the unit can run before a change to its definition or its values has reached the cluster. */
  readonly canRunEarly?: boolean;
}

/** A step, with the text and the flags that it is about. */
export interface PlanItem {
  readonly step: Step;
  readonly options: Options;
  readonly manifest?: Manifest;
  /** Where the Flux or Argo CD object that applies it is written, if that is in a file. */
  readonly definitionSource?: Manifest;
}

/** An item together with its plan, for code that goes through the items of many plans. */
export interface Planned extends PlanItem {
  readonly plan: Plan;
}

export function itemsOf(plans: readonly Plan[]): Planned[] {
  return plans.flatMap((plan) =>
    plan.items.map(({ step, options, manifest, definitionSource }) => ({
      step,
      options,
      manifest,
      definitionSource,
      plan,
    })),
  );
}

/** The plans with another step in the place of some. A plan in which none changes stays the same instance. */
export function withSteps(plans: readonly Plan[], stepOf: (item: PlanItem, plan: Plan) => Step | undefined): Plan[] {
  return plans.map((plan) => {
    const steps = plan.items.map((item) => stepOf(item, plan));
    if (steps.every((step, i) => step === plan.items[i]?.step)) return plan;
    return { ...plan, items: plan.items.flatMap((item, i) => (steps[i] ? [{ ...item, step: steps[i] }] : [])) };
  });
}

export const EMPTY: Contents = {
  result: { is: 'built' },
  manifests: [],
  problems: [],
  sources: [],
  input: [],
  inputs: [],
  implied: [],
  defines: [],
  notes: [],
  steps: [],
};

export const FAILED: Contents = { ...EMPTY, result: { is: 'failed' } };

export function hasFailed({ result }: Contents): boolean {
  return result.is === 'failed';
}

/** A unit that needs no rendering. */
export function readyUnit(info: UnitInfo, build: UnitBuild): Rendered {
  const { procedure = {}, ...contents } = build;
  return { unit: { ...info, render: () => Promise.resolve(build) }, contents, procedure };
}

export function entryOf({ unit, contents }: Pick<Plan, 'unit' | 'contents'>): string {
  return contents.entry ?? unit.entry;
}

/** Whether a file stands for the whole unit, and not only for the objects that have a line in it. */
export function speaksForAll(file: string, rendered: Pick<Plan, 'unit' | 'contents'>): boolean {
  const { inputs, sources } = rendered.contents;
  return file === entryOf(rendered) || inputs.includes(file) || !sources.includes(file);
}
