import { basename } from 'node:path';
import { at, type Pointer } from '../../engine/json';
import { follow, formatPath, type Path } from '../../engine/path';
import type { Assessment } from '../../findings/assessment';
import type { Finding, Fix } from '../../findings/finding';
import { findingsOf } from '../../findings/findings';
import { shellText } from '../../findings/fixes/commands';
import { Trial } from '../../findings/fixes/trial';
import type { Manifest, SourceChange } from '../../manifest/manifest';
import type { IgnoreRule } from '../../options/options';
import type { Checked } from '../checker';
import { flagsOf } from '../comments';
import { startOf } from '../inputs/rendered';
import type { FindingReport, FixReport } from '../report';

/** Trying a fix finds all findings again. So of 100 all get fixes, of 1,000 the first ten, and of 10,000 the first. */
const MOST_TRIED = 10_000;

const trials = new WeakMap<Assessment, Trial>();

/** The findings of one object on their lines, without those that are ignored. */
export function findingReports(checked: Checked, cwd: string): FindingReport[] {
  const { verdict, manifest, batch } = checked;
  const { assessment } = verdict;
  // A refused apply has no result, so there the value is the one that it asks for.
  const side = verdict.outcome === 'rejected' ? 'sent' : 'result';
  return verdict.findings.flatMap((finding, index): FindingReport[] => {
    const { code, severity, path, message, managers, reason } = finding;
    const pointer = manifest ? anchorOf(manifest, path, assessment) : [];
    if (isIgnored(finding, pointer, checked, cwd)) return [];
    const valued = path.length > 0 ? assessment : undefined;
    const isTried = index * verdict.findings.length < MOST_TRIED;
    return [
      {
        code,
        severity,
        path: formatPath(path),
        segments: path,
        locations: manifest?.locate(pointer) ?? [startOf(batch.entry)],
        message,
        managers,
        reason,
        live: valued?.shown('live', path),
        predicted: code === 'not-checked' ? undefined : valued?.shown(side, path),
        fixes: () => fixReports(isTried ? fixesOf(finding, assessment) : [], finding, pointer, checked),
      },
    ];
  });
}

/** The field's own place, or the nearest parent key that is still there. */
function anchorOf({ object }: Manifest, path: Path, assessment: Assessment | undefined): Pointer {
  const alias = assessment?.alias(path);
  const [own, other] = [follow(object, path), alias ? follow(object, alias) : []];
  const pointer = other.length > own.length ? other : own;
  // Of items that share a key, the last is the one too many.
  const list = at(object, ...pointer.slice(0, -1));
  if (pointer.length < path.length || !Array.isArray(list) || path.at(-1)?.[0] !== 'k') return pointer;
  const elements = list.map((item) => assessment?.schema.at(path.slice(0, -1)).elementOf(item));
  return [...pointer.slice(0, -1), Math.max(elements.lastIndexOf(path.at(-1)), Number(pointer.at(-1)))];
}

function isIgnored(
  { code, managers }: Finding,
  pointer: Pointer,
  { options, manifest }: Checked,
  cwd: string,
): boolean {
  if (!options.ignore && !manifest?.directives.length) return false;
  const onLine = (manifest?.directives ?? []).filter(({ scope, location, pointer: place = [] }) => {
    if (scope !== 'field') return false;
    const covers = place.length === pointer.length && place.every((step, i) => step === pointer[i]);
    return (
      covers ||
      manifest
        ?.locate(pointer)
        .some(({ file, range }) => file === location.file && range.start.line === location.range.start.line)
    );
  });
  // A comment that cannot be read is itself a cause of `not-checked`.
  const commented = code === 'not-checked' ? [] : onLine.flatMap((directive) => flagsOf(directive, cwd).ignore ?? []);
  const all: IgnoreRule[] = [...(options.ignore ?? []), ...commented];
  const rules = all.filter((rule) => rule.code === code);
  if (rules.some((rule) => rule.manager === undefined)) return true;
  return managers.length > 0 && managers.every(({ manager }) => rules.some((rule) => rule.manager === manager));
}

function fixesOf({ fixes, advice = [] }: Finding, assessment: Assessment | undefined): Fix[] {
  if (!fixes || !assessment) return advice;
  const trial = trials.get(assessment) ?? new Trial(assessment, findingsOf);
  trials.set(assessment, trial);
  return fixes(trial);
}

async function fixReports(fixes: Fix[], { code }: Finding, pointer: Pointer, checked: Checked): Promise<FixReport[]> {
  const reports: FixReport[] = [];
  for (const fix of fixes) {
    const report = await inSource(fix, checked, pointer);
    // An editor applies "the" preferred fix, so only the first lossless one is that.
    if (report) reports.push({ ...report, preferred: report.preferred && !reports.some(({ preferred }) => preferred) });
  }
  const ignoring =
    code === 'not-checked' ? undefined : checked.manifest?.comment(pointer, shellText(['--ignore', code]));
  return ignoring
    ? [...reports, { title: `Ignore ${code} here`, preferred: false, edits: ignoring.edits, ignores: true }]
    : reports;
}

/** Undefined if the source cannot be edited to that effect. */
async function inSource(
  { title, preferred, edits, governorEdits, flags, command }: Fix,
  { manifest, verdict }: Checked,
  pointer: Pointer,
): Promise<FixReport | undefined> {
  const report = (change: SourceChange | undefined, text?: string): FixReport | undefined => {
    if (!change) return undefined;
    const home = manifest?.locate(pointer)[0].file;
    const elsewhere = change.edits.find(({ file }) => file !== home)?.file;
    const remarks = [elsewhere && `in ${basename(elsewhere)}`, change.alsoChanges].filter(Boolean);
    return {
      title: remarks.length > 0 ? `${title} (${remarks.join('; ')})` : title,
      preferred: preferred && !change.alsoChanges,
      edits: change.edits,
      ...(text !== undefined && { command: text }),
    };
  };
  if (flags !== undefined) return report(manifest?.comment([], flags));
  if (governorEdits && verdict.governor) return report(await verdict.governor.edit(governorEdits));
  return report(edits?.length ? await manifest?.edit(edits) : { edits: [] }, command);
}
