import { basename } from 'node:path';
import type { Pointer } from '../engine/json';
import type { Identity } from '../engine/object';
import { rememberingFor } from '../engine/remembering';
import type { Assessment } from '../findings/assessment';
import type { Finding, Fix } from '../findings/finding';
import { findingsOf } from '../findings/findings';
import { shellText } from '../findings/fixes/shell';
import { described } from '../findings/fixes/titles';
import { Trial } from '../findings/fixes/trial';
import { counted, fieldName, listed } from '../findings/wording';
import type { SourceChange } from '../manifest/manifest';
import { keyOf } from '../plan/step';
import { HARMLESS, jointVerdict, type MaySpend } from '../trials/verdict';
import type { Plan, Planned } from '../units/unit';
import type { Viewer } from './findings';
import type { FixBudget } from './fix-budget';
import type { FixReport } from './report';

export interface FixQuery {
  finding: Finding;
  /** Its place among the object's findings. */
  index: number;
  pointer: Pointer;
  planned: Planned;
  viewer: Pick<Viewer, 'elsewhere' | 'deploy'>;
}

/** Trying a command finds all findings again. So of 100 each gets its own, of 1,000 the first ten, and of 10,000 the first. */
const MOST_TRIED = 10_000;

const trialOf = rememberingFor((assessment: Assessment) => new Trial(assessment, findingsOf, true));
/** A report may have any number of findings past its budget, so only one object's trial of commands is kept. */
const commandTrials = new WeakMap<FixBudget, { assessment: Assessment; trial: Trial }>();

/** The fixes of one finding, as edits to the source text and as commands. With no budget, every one is tried. */
export async function fixReports(query: FixQuery, budget?: FixBudget): Promise<FixReport[]> {
  const { finding, pointer, planned } = query;
  // They are asked for in one turn, so that a renderer can prove them with one render.
  const tried = await Promise.all(fixesOf(query, budget).map((fix) => inSource(fix, query, budget)));
  const reports = tried.filter((report) => report !== undefined);
  // An editor applies "the" preferred fix, so only the first lossless one is that.
  for (const report of reports.slice(reports.findIndex(({ preferred }) => preferred) + 1)) report.preferred = false;
  const { code } = finding;
  const ignoring =
    code === 'not-checked' ? undefined : planned.manifest?.comment(pointer, shellText(['--ignore', code]));
  return ignoring
    ? [...reports, { title: `Ignore ${code} here`, preferred: false, edits: ignoring.edits, ignores: true }]
    : reports;
}

function fixesOf({ finding, index, planned }: FixQuery, budget: FixBudget | undefined): Fix[] {
  const { fixes, advice = [] } = finding;
  const { assessment, findings } = planned.step;
  if (!fixes || !assessment) return advice;
  if (!budget || budget.allowsEdits(planned.manifest?.proofSize ?? 0, findings.length)) {
    return [...described(fixes(trialOf(assessment)), assessment), ...advice];
  }
  const last = commandTrials.get(budget);
  const isBegun = last?.assessment === assessment;
  if (!isBegun) last?.assessment.shrink();
  const trial = isBegun ? last.trial : new Trial(assessment, findingsOf, false);
  commandTrials.set(budget, { assessment, trial });
  // The first call makes the commands that the findings share.
  const isOwn = index * findings.length < MOST_TRIED || !isBegun;
  const commands = isOwn ? fixes(trial) : finding.code === findings[0]?.code ? trial.sharedCommands : [];
  return [...commands.filter(({ command }) => command !== undefined), ...advice];
}

/** Undefined if the source cannot be edited to that effect. */
async function inSource(
  fix: Fix,
  { finding, pointer, planned, viewer: { elsewhere, deploy } }: FixQuery,
  budget?: FixBudget,
): Promise<FixReport | undefined> {
  const { manifest, definitionSource } = planned;
  const isForDefinition = fix.definitionEdits !== undefined && definitionSource !== undefined;
  const edited = fix.object ? siblingOf(planned, fix.object, deploy?.plans) : planned;
  const change = edited && (await changeFor(fix, edited));
  if (!change) return undefined;
  const maySpend: MaySpend = (runs, fixes) => budget?.allowsRuns(runs, fixes) ?? true;
  const editsObject = Boolean(fix.edits?.length) && !isForDefinition;
  const others = jointVerdict(
    await Promise.all([
      elsewhere && editsObject ? elsewhere(change.edits, edited, maySpend) : HARMLESS,
      deploy?.verdictOn({ fix, finding, planned: edited, maySpend }) ?? HARMLESS,
    ]),
  );
  if (!others) return undefined;
  const home = manifest?.locate(pointer)[0].file;
  const away = change.edits.find(({ file }) => file !== home)?.file;
  const forced = fix.forcesAll ? alsoForced(planned) : undefined;
  // A unit can take new files before its parent has updated its definition.
  const order = isForDefinition && planned.plan.unit.deployedBy && 'merge it first, by itself';
  const remarks = [away && `in ${basename(away)}`, order, change.alsoChanges, ...others.clauses, forced].filter(
    Boolean,
  );
  const title = remarks.length > 0 ? `${fix.title} (${remarks.join('; ')})` : fix.title;
  return {
    title: planned.step.assessment?.withoutHidden(title) ?? title,
    preferred: fix.preferred && !change.alsoChanges && others.isHarmless,
    edits: change.edits,
    ...(fix.command !== undefined && !isForDefinition && { command: fix.command }),
  };
}

/** Another object that the run writes to the same cluster. Its own unit comes first, since overlays can share a name. */
function siblingOf({ plan, step }: Planned, identity: Identity, plans: readonly Plan[] = []): Planned | undefined {
  const key = keyOf({ context: step.context, identity });
  for (const each of [plan, ...plans]) {
    const item = each.items.find((other) => other.manifest && keyOf(other.step) === key);
    if (item) return { ...item, plan: each };
  }
  return undefined;
}

async function changeFor(fix: Fix, { manifest, definitionSource }: Planned): Promise<SourceChange | undefined> {
  if (fix.flags !== undefined) return manifest?.comment([], fix.flags);
  if (fix.definitionEdits && definitionSource) return definitionSource.edit(fix.definitionEdits);
  return fix.edits?.length ? manifest?.edit(fix.edits) : { edits: [] };
}

/** What forcing a whole unit takes: the conflicts of each object, and how many objects were not looked at. */
interface Forcing {
  conflicts: Map<Planned['manifest'], string>;
  unseen: number;
}

const MOST_NAMED = 3;
const forcingOf = rememberingFor(forcingIn);

/** `--force-conflicts` holds for all that the command applies, so its title names what else it takes. */
function alsoForced({ plan, manifest }: Planned): string | undefined {
  const { conflicts, unseen } = forcingOf(plan);
  const named: string[] = [];
  for (const [other, fields] of conflicts) if (other !== manifest && named.push(fields) === MOST_NAMED) break;
  const rest = conflicts.size - Number(conflicts.has(manifest)) - named.length;
  const clauses = [
    named.length > 0 &&
      `also takes ${listed([...named, ...(rest > 0 ? [`fields of ${counted(rest, 'more object')}`] : [])])}`,
    unseen > 0 && `also forces ${counted(unseen, 'object')} not checked here`,
  ];
  return clauses.filter(Boolean).join('; ') || undefined;
}

function forcingIn({ items, contents }: Plan): Forcing {
  const conflicts: Forcing['conflicts'] = new Map();
  for (const { manifest, step } of items) {
    const names = step.findings.filter(({ code }) => code === 'ssa-conflict').map(({ path }) => fieldName(path));
    if (names.length > 0) conflicts.set(manifest, `${listed(names)} of ${step.identity.kind} ${step.identity.name}`);
  }
  const seen = items.filter(({ manifest, step }) => manifest && step.outcome !== 'unknown');
  return { conflicts, unseen: contents.manifests.length - seen.length };
}
