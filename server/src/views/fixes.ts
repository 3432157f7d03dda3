import { basename } from 'node:path';
import type { Pointer } from '../engine/json';
import type { Assessment } from '../findings/assessment';
import type { Finding, Fix } from '../findings/finding';
import { findingsOf } from '../findings/findings';
import { shellText } from '../findings/fixes/shell';
import { Trial } from '../findings/fixes/trial';
import { counted, fieldName, listed } from '../findings/wording';
import type { SourceChange } from '../manifest/manifest';
import type { Elsewhere } from '../planning/elsewhere';
import type { Planned } from '../units/unit';
import type { FixReport } from './report';

export interface FixQuery {
  finding: Finding;
  /** Its place among the object's findings. */
  index: number;
  pointer: Pointer;
  planned: Planned;
  elsewhere: Elsewhere | undefined;
}

/** Trying a fix finds all findings again. So of 100 all get fixes, of 1,000 the first ten, and of 10,000 the first. */
const MOST_TRIED = 10_000;

const trials = new WeakMap<Assessment, Trial>();

/** The fixes of one finding, as edits to the source text and as commands. */
export async function fixReports(query: FixQuery): Promise<FixReport[]> {
  const { finding, pointer, planned } = query;
  const reports: FixReport[] = [];
  for (const fix of fixesOf(query)) {
    const report = await inSource(fix, query);
    // An editor applies "the" preferred fix, so only the first lossless one is that.
    if (report) reports.push({ ...report, preferred: report.preferred && !reports.some(({ preferred }) => preferred) });
  }
  const { code } = finding;
  const ignoring =
    code === 'not-checked' ? undefined : planned.manifest?.comment(pointer, shellText(['--ignore', code]));
  return ignoring
    ? [...reports, { title: `Ignore ${code} here`, preferred: false, edits: ignoring.edits, ignores: true }]
    : reports;
}

function fixesOf({ finding: { fixes, advice = [] }, index, planned }: FixQuery): Fix[] {
  const { assessment, findings } = planned.step;
  if (!fixes || !assessment || index * findings.length >= MOST_TRIED) return advice;
  const trial = trials.get(assessment) ?? new Trial(assessment, findingsOf);
  trials.set(assessment, trial);
  return [...fixes(trial), ...advice];
}

/** Undefined if the source cannot be edited to that effect. */
async function inSource(fix: Fix, { pointer, planned, elsewhere }: FixQuery): Promise<FixReport | undefined> {
  const { manifest, governor } = planned;
  const isForGovernor = fix.governorEdits !== undefined && governor !== undefined;
  const change = await changeFor(fix, planned);
  if (!change) return undefined;
  const reaches = fix.edits?.length && elsewhere && !isForGovernor;
  const others = reaches ? await elsewhere(change.edits, planned) : { clauses: [], isHarmless: true };
  if (!others) return undefined;
  const home = manifest?.locate(pointer)[0].file;
  const away = change.edits.find(({ file }) => file !== home)?.file;
  const forced = fix.forcesAll ? alsoForced(planned) : undefined;
  const remarks = [away && `in ${basename(away)}`, change.alsoChanges, ...others.clauses, forced].filter(Boolean);
  return {
    title: remarks.length > 0 ? `${fix.title} (${remarks.join('; ')})` : fix.title,
    preferred: fix.preferred && !change.alsoChanges && others.isHarmless,
    edits: change.edits,
    ...(fix.command !== undefined && !isForGovernor && { command: fix.command }),
  };
}

async function changeFor(fix: Fix, { manifest, governor }: Planned): Promise<SourceChange | undefined> {
  if (fix.flags !== undefined) return manifest?.comment([], fix.flags);
  if (fix.governorEdits && governor) return governor.edit(fix.governorEdits);
  return fix.edits?.length ? manifest?.edit(fix.edits) : { edits: [] };
}

const conflictsOfPlan = new WeakMap<Planned['plan'], { item: Planned; names: string[] }[]>();

/** `--force-conflicts` holds for all that the command applies, so its title names what else it takes. */
function alsoForced(planned: Planned): string | undefined {
  const { plan } = planned;
  const all =
    conflictsOfPlan.get(plan) ??
    plan.items.map((item) => ({ item, names: takenFrom(item) })).filter(({ names }) => names.length > 0);
  conflictsOfPlan.set(plan, all);
  const count = all.length - Number(takenFrom(planned).length > 0);
  const some = all
    .slice(0, MOST_NAMED + 1)
    .filter(({ item }) => item.manifest !== planned.manifest)
    .slice(0, MOST_NAMED);
  const named = some.map(
    ({ item: { step }, names }) => `${listed(names)} of ${step.identity.kind} ${step.identity.name}`,
  );
  const rest = count > named.length ? [`fields of ${counted(count - named.length, 'more object')}`] : [];
  const unseen =
    plan.contents.manifests.length -
    plan.items.filter(({ manifest, step }) => manifest && step.outcome !== 'unknown').length;
  const clauses = [
    count > 0 && `also takes ${listed([...named, ...rest])}`,
    unseen > 0 && `also forces ${counted(unseen, 'object')} not checked here`,
  ];
  return clauses.filter(Boolean).join('; ') || undefined;
}

const MOST_NAMED = 3;

function takenFrom({ step }: Planned): string[] {
  return step.findings.filter(({ code }) => code === 'ssa-conflict').map(({ path }) => fieldName(path));
}
