import type { Cluster } from '../cluster/cluster';
import { InputError } from '../manifest/input-error';
import type { Options } from '../options/options';
import { type Gathered, Gatherer, type Run, STDIN } from '../planning/gather';
import { type Planning, planUnits } from '../planning/planner';
import { findLines } from '../render/missed-lines';
import { TO_DESTINATION } from '../units/destination';
import type { Scene } from '../units/scene';
import { itemsOf, type Plan, type Planned, type Rendered } from '../units/unit';
import { Excerpts } from '../views/excerpts';
import { type Viewer, viewerOf } from '../views/findings';
import { ObjectView, withoutRepeats } from '../views/object';
import type { CheckReport, Report } from '../views/report';
import type { Task } from './task';

/** What a run finds for one cluster. */
interface ClusterReport extends Report {
  plans: readonly Plan[];
  /** Plans that were made only to compare with. */
  earlier?: readonly Plan[];
  /** For a review: the units of both sides. */
  units?: readonly Rendered[];
  stdin?: string;
}

/** The clusters of one run. With no context, each object's flags and rules choose. */
interface RunClusters {
  contexts: (string | undefined)[];
  /** What each adds to the run's input. */
  inputs?: (Options | undefined)[];
  /** Offline each has clusters of its own, since a rule's context can have the name of a root's folder. */
  openers?: ((options: Options) => Promise<Cluster>)[];
  notes: () => string[];
}

/** One report over all the clusters of a run. `known` gives the contexts of the kubeconfig or the snapshot. */
export async function checked(
  asked: Run,
  task: Task,
  known: (options: Options) => Promise<string[]>,
): Promise<CheckReport> {
  let input: Promise<Uint8Array> | undefined;
  const { stdin } = asked;
  const offline = asked.options.offline ?? (await task.scene.workspace.fallback()).offline;
  const run = {
    ...asked,
    options: { ...asked.options, offline },
    stdin: stdin && ((): Promise<Uint8Array> => (input ??= stdin())),
  };
  const { contexts, inputs, openers, notes } = offline
    ? await offlineTargets(run, task)
    : await liveTargets(run, task, known);
  const partFor = (context: string | undefined, i: number): Promise<ClusterReport> => {
    const options = { ...run.options, ...inputs?.[i], context, contexts: undefined, allContexts: undefined };
    return partOf({ ...run, options }, task.newScene(openers?.[i]), contexts.length > 1 ? context : undefined);
  };
  const parts = await task.scene.workspace.withLines(() => Promise.all(contexts.map(partFor)));
  const others = await leftOut(parts, run, task.scene);
  const named = contexts.filter((context) => context !== undefined);
  return joined(parts, task, { notes: [...others, ...notes()], contexts: named.length > 1 ? named : undefined });
}

/** The report on units that are gathered already. */
export async function reportOn(gathered: Gathered, task: Task, planning?: Planning): Promise<CheckReport> {
  return joined([await planned(gathered, task.scene, planning)], task, {});
}

async function liveTargets(run: Run, task: Task, known: (options: Options) => Promise<string[]>): Promise<RunClusters> {
  const { options, base } = run;
  const contexts = options.allContexts ? await known(options) : (options.contexts ?? [options.context]);
  if (contexts.length === 0) throw new InputError('--all-contexts finds no context. Set KUBECONFIG, or use --offline.');
  if (base === undefined) return { contexts, notes: () => [] };
  const { SnapshotGaps } = await import('../offline/snapshot-gaps');
  const gaps = new SnapshotGaps(async () => {
    const { standInsFor } = await import('../offline/offline');
    const { context, contexts: _, ...rest } = options;
    const standIns = await standInsFor({ ...run, options: rest }, task.scene, context ? [context] : []);
    const opened = standIns.flatMap(({ open, contexts: all }) =>
      (all.length > 0 ? all : [context]).map((each) => open({ context: each })),
    );
    return Promise.all(opened);
  });
  task.fillSnapshotsFrom(gaps);
  return { contexts, notes: () => gaps.notes };
}

async function offlineTargets(run: Run, task: Task): Promise<RunClusters> {
  const { options, base } = run;
  if (options.snapshot) {
    throw new InputError('--offline reads no cluster, so it has no use for --snapshot. Give one of them.');
  }
  const { FIRST_INSTALL_NOTE, OFFLINE_NOTE, standInsFor } = await import('../offline/offline');
  const standIns = await standInsFor(run, task.scene);
  task.readFrom((asked): Promise<Cluster> => {
    const standIn = standIns.find(
      ({ context }) => context === undefined || context === asked.context?.split(TO_DESTINATION)[0],
    );
    return standIn?.open(asked) ?? Promise.reject(new InputError(`Offline there is no cluster ${asked.context}.`));
  });
  return {
    contexts: standIns.map(({ context }) => context),
    inputs: standIns.map(({ input }) => input),
    openers: standIns.map(({ open }) => open),
    notes: () => [base === undefined ? FIRST_INSTALL_NOTE : OFFLINE_NOTE],
  };
}

/** `context` is for the objects whose check ends before it gets to a cluster. */
async function partOf(run: Run, scene: Scene, context: string | undefined): Promise<ClusterReport> {
  if (run.base === undefined) {
    const gatherer = new Gatherer(scene, run);
    return planned(await gatherer.inputs(), scene, gatherer.planning, context);
  }
  const { reviewOf } = await import('../review/review');
  const { commit, plans, earlier, changed, others, notes, isIntroduced, units } = await reviewOf(run.base, scene, run);
  const viewer = { ...viewerOf(units, plans, scene), context, isIntroduced };
  const review = units.length > 0 ? { base: run.base, commit, others: await viewsOf(others, viewer) } : undefined;
  return {
    objects: await viewsOf(changed, viewer),
    problems: plans.flatMap(({ problems }) => problems),
    notes,
    review,
    plans,
    earlier,
    units,
  };
}

async function planned(
  { units, notes, stdin }: Gathered,
  scene: Scene,
  planning?: Planning,
  context?: string,
): Promise<ClusterReport> {
  const plans = await planUnits(units, scene, planning);
  const objects = await viewsOf(itemsOf(plans), { ...viewerOf(units, plans, scene), context });
  return { objects, problems: plans.flatMap(({ problems }) => problems), notes, plans, stdin };
}

async function viewsOf(items: Planned[], viewer: Viewer): Promise<ObjectView[]> {
  // A field's value can be written in the definition of its unit.
  const shown = items.filter(({ step, manifest }) => manifest && step.findings.length > 0);
  await findLines(shown.flatMap(({ manifest, plan }) => [manifest, plan.unit.deployedBy?.manifest]));
  return withoutRepeats(items).map((item) => new ObjectView(item, viewer));
}

/** Notes on what a change reaches, and no part has checked. */
async function leftOut(parts: readonly ClusterReport[], run: Run, scene: Scene): Promise<string[]> {
  const units = parts.flatMap((part) => part.units ?? []);
  if (run.base === undefined || !units.some(({ unit }) => unit.deployedBy)) return [];
  const [{ uncheckedClusters, uncheckedFiles }, { sourcesOf }] = await Promise.all([
    import('../offline/unchecked'),
    import('../review/sources'),
  ]);
  const sources = await sourcesOf(run.base, scene, run);
  return run.options.offline ? uncheckedFiles(units, sources) : uncheckedClusters(units, sources, scene, run);
}

/** Whether all that deploys to its cluster is a controller in another cluster of the run, whose part has those objects. */
function isSpoke(part: ClusterReport, parts: readonly ClusterReport[]): boolean {
  const [first] = part.objects;
  if (!first || !part.objects.every(({ findings }) => findings.some(({ reason }) => reason === 'no-units'))) {
    return false;
  }
  const reaches = ({ plans, units = [] }: ClusterReport): boolean =>
    [...plans, ...units].some(({ unit }) => unit.deployedBy && unit.flags.given.context === first.context);
  return parts.some((other) => other !== part && reaches(other));
}

function joined(
  parts: readonly ClusterReport[],
  task: Task,
  { notes = [], contexts }: Pick<Report, 'notes' | 'contexts'>,
): Promise<CheckReport> {
  const { workspace, signal } = task.scene;
  signal?.throwIfAborted();
  const plans = parts.flatMap((part) => part.plans);
  const problems = parts.flatMap((part) => part.problems);
  const review = parts.find((part) => part.review)?.review;
  let excerpts: Excerpts | undefined;
  const report: CheckReport = {
    objects: parts.flatMap((part) => (isSpoke(part, parts) ? [] : part.objects)),
    problems: parts.length > 1 ? [...new Map(problems.map((each) => [JSON.stringify(each), each])).values()] : problems,
    notes: [...new Set([...parts.flatMap((part) => part.notes ?? []), ...notes])],
    ...(contexts && { contexts }),
    ...(review && { review: { ...review, others: parts.flatMap((part) => part.review?.others ?? []) } }),
    sourceLines: (file, wanted) =>
      (excerpts ??= new Excerpts(plans, workspace.tree)).linesOf(
        file,
        file === STDIN ? (parts[0]?.stdin ?? '') : undefined,
        wanted,
      ),
  };
  return task.finish(report, [...plans, ...parts.flatMap(({ earlier = [] }) => earlier)]);
}
