import { identityKey } from '../engine/object';
import { withSharedQuotas } from '../plan/shared-quotas';
import { type Blocker, fails } from '../plan/step';
import type { Scene } from '../units/scene';
import { type Plan, type Rendered, withSteps } from '../units/unit';
import { type Change, Changes } from '../world/changes';
import type { Moment, World } from '../world/world';
import { type EditorOptions, withAfterwards } from './afterwards';
import { requireRoom } from './capacity';
import { withContainers } from './containers';
import { Deploy, type FinishedDeploy } from './deploy';
import { withDependents } from './dependents';
import { withLosses } from './effects';
import { withOutdatedResources } from './outdated-resources';
import { withOverlaps } from './overlaps';
import { Predictor } from './predictor';
import { ObjectCounter } from './progress';
import { type Reads, Rehearsal } from './rehearsal';
import type { Worlds } from './worlds';

/** It stops commands whose results keep changing each other. */
const MOST_ROUNDS = 10;

export interface Planning extends EditorOptions {
  /** One that has planned these units before predicts only what has changed. */
  predictor?: Predictor;
  progress?: ObjectCounter;
  /** Set if no unit is skipped, as one is in a review. The cluster can then be read ahead. */
  rendersAll?: boolean;
}

/** Rehearses the deploys of these units, and works out what follows from all of them together. */
export async function planUnits(
  units: readonly Rendered[],
  scene: Scene,
  planning: Planning = {},
): Promise<readonly Plan[]> {
  const { plans, worlds } = await rehearseUnits(units, scene, planning);
  const lossy = await withLosses(plans, worlds);
  return withAfterwards(await withOutdatedResources(lossy, worlds), units, scene, planning);
}

/** What happens to each object, without what follows from it. So it looks up no name that an object refers to. */
export async function rehearseUnits(
  units: readonly Rendered[],
  scene: Scene,
  planning: Planning = {},
): Promise<{ plans: readonly Plan[]; worlds: Worlds }> {
  const { predictor = new Predictor(), progress = new ObjectCounter() } = planning;
  const pending = units.filter(({ inRepository }) => !inRepository?.plan);
  const finished = await settle(commandsOf(pending), scene, { predictor, progress });
  const planned = new Map(
    [...finished].flatMap(([command, { plans }]) => command.units.map((unit, i) => [unit, plans[i]] as const)),
  );
  const each = units.map(async (unit) => {
    const { inRepository, only } = unit;
    const plan = planned.get(unit);
    // The harm of an order is about the whole unit, which a check of some of its objects does not show.
    return plan && inRepository && !only ? inRepository.inWorstOrder(plan) : (plan ?? inRepository?.plan ?? []);
  });
  const plans = (await Promise.all(each)).flat();
  const overlaid = withOverlaps(withContainers(sharingQuotas(plans)), (path) => scene.workspace.shorten(path));
  return { plans: await withDependents(overlaid, scene), worlds: worldsOf(units, finished, scene) };
}

/** The units that one command or controller applies together. */
interface Command {
  key: string;
  units: Rendered[];
}

function commandsOf(units: readonly Rendered[]): Command[] {
  const commands = new Map<string, Command>();
  for (const rendered of units) {
    const own = rendered.inRepository?.deploy ?? rendered.unit.key;
    // One unit can be in a run twice, under the flags of two rules.
    const key = rendered.unit.command ?? (commands.has(own) ? `${own} ${commands.size}` : own);
    if (!commands.get(key)?.units.push(rendered)) commands.set(key, { key, units: [rendered] });
  }
  return [...commands.values()];
}

/** Nothing says in which order separate commands are run, so each is taken to come after those that it needs. */
async function settle(
  commands: Command[],
  scene: Scene,
  { predictor, progress }: Required<Pick<Planning, 'predictor' | 'progress'>>,
): Promise<Map<Command, FinishedDeploy>> {
  const rehearsal = new Rehearsal();
  const finished = new Map<Command, FinishedDeploy>();
  const reads = new Map<Command, Reads>();
  const blockers = new Map<Command, Blocker | undefined>();
  const start = (command: Command): Promise<Deploy> => {
    const { key, units } = command;
    const { changes, blockedBy = blockerAmong(command, finished) } = units[0]?.inRepository ?? {};
    blockers.set(command, blockedBy);
    const others = changes?.() ?? rehearsal.changes;
    const own = rehearsal.reads(key);
    if (!units[0]?.inRepository) reads.set(command, own);
    return Deploy.of(units, { key, scene, predictor, others, blockedBy, onRead: own.note });
  };
  let due = commands;
  for (let round = 1; due.length > 0; round++) {
    const deploys = await Promise.all(due.map(start));
    if (round === 1) requireRoom(deploys.flatMap(({ jobs }) => jobs));
    const results = await Promise.all(deploys.map((deploy) => deploy.finish(progress.expect(deploy.jobs.length))));
    for (const [i, command] of due.entries()) finished.set(command, results[i] as FinishedDeploy);
    if (commands.length === 1 || round === MOST_ROUNDS) break;
    rehearsal.lay(new Map(due.map((command) => [command.key, finished.get(command)?.changes() ?? []])));
    due = [...reads]
      .filter(
        ([command, own]) =>
          rehearsal.isOutdated(own) || blockers.get(command)?.why !== blockerAmong(command, finished)?.why,
      )
      .map(([command]) => command);
  }
  return finished;
}

/** A unit does not start if one that it waits for is refused, or does not start either. */
function blockerAmong(
  { units: [first] }: Command,
  finished: ReadonlyMap<Command, FinishedDeploy>,
): Blocker | undefined {
  const awaited = first?.inRepository ? [] : (first?.unit.waitsFor ?? []).map(identityKey);
  if (!first || awaited.length === 0) return undefined;
  const failed = [...finished.values()]
    .flatMap(({ plans }) => plans)
    .filter(({ unit }) => awaited.includes(identityKey(unit.identity)))
    .find(({ items, problems }) => problems.length > 0 || items.some(({ step }) => step.blockedBy ?? fails(step)));
  return failed && { identity: failed.unit.identity, why: `${first.unit.name} needs ${failed.unit.name}, which fails` };
}

function worldsOf(units: readonly Rendered[], finished: ReadonlyMap<Command, FinishedDeploy>, scene: Scene): Worlds {
  let end: Moment | undefined;
  const changesAtEnd = (): Change[] => {
    const replaced = new Set([...finished.keys()].map(({ key }) => key));
    const repositories = new Set(units.flatMap(({ inRepository }) => inRepository?.changes ?? []));
    const others = [...repositories].flatMap((changes) => changes().all).filter(({ deploy }) => !replaced.has(deploy));
    return [...others, ...[...finished.values()].flatMap(({ changes }) => changes())];
  };
  const after: Worlds['after'] = async (options): Promise<World> =>
    (await scene.connect(options)).at((end ??= { others: new Changes(changesAtEnd()), memory: new Map() }));
  return { before: scene.connect, after };
}

function sharingQuotas(plans: readonly Plan[]): readonly Plan[] {
  const alone = plans.flatMap(({ items }) => items.map(({ step }) => step));
  const shared = withSharedQuotas(alone);
  if (shared === alone) return plans;
  const steps = new Map(alone.map((step, i) => [step, shared[i]]));
  return withSteps(plans, ({ step }) => steps.get(step));
}
