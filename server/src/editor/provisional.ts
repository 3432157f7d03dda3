// What a file shows until its text has been checked in full: while it is half typed, or waits for a render.
import { grouped } from '../engine/maps';
import { identityKey } from '../engine/object';
import { rememberingFor } from '../engine/remembering';
import { descriptorOf } from '../findings/codes';
import type { Location } from '../manifest/manifest';
import type { FindingReport, ObjectReport, Preview } from '../views/report';
import type { FileReport } from './file';

/** The last published report, and the text that it was about. */
export interface Shown {
  report: FileReport;
  text: string;
  /** The report that is asked for is under other flags, so the old prediction is no answer to it. */
  hasOtherFlags?: true;
}

const UNREADABLE = 'Not checked: the text cannot be read.';
const OLD = 'This is from the last text that could be read.';
const UNCONFIRMED = 'This is from before the last edit, and is being checked again.';

/** For each object that is carried over, the one that was really checked. */
const originals = new WeakMap<ObjectReport, ObjectReport>();

/** While a document cannot be read, its last findings stay. */
export function withLastGood(report: FileReport, file: string, text: string, shown: Shown | undefined): FileReport {
  if (!shown || report.problems.length === 0) return report;
  const present = new Set(report.objects.map(keyOf));
  const lost = shown.report.objects.filter((object) => !present.has(keyOf(object)));
  const shift = lineShift(shown.text, text);
  const moved = (location: Location): Location => {
    if (location.file !== file) return location;
    const { start, end } = location.range;
    return { file, range: { start: { ...start, line: shift(start.line) }, end: { ...end, line: shift(end.line) } } };
  };
  // Broken text may have hidden a unit as well as its objects.
  const isGone = (key: string): boolean =>
    report.units.every((unit) => unit.key !== key) && lost.some(({ unit }) => unit.key === key);
  return {
    ...report,
    objects: [...report.objects, ...lost.map((object) => carriedOver(object, moved, shown))],
    units: [...report.units, ...shown.report.units.filter(({ key }) => isGone(key))],
  };
}

/** Its findings move with their lines, and have no fixes or hovers, since those would point into text that is gone. */
function carriedOver(object: ObjectReport, moved: (location: Location) => Location, shown: Shown): ObjectReport {
  const original = originals.get(object) ?? object;
  const { apiVersion, kind, namespace, name, context, recordedAt, applier, subject, renderedFrom, unit } = object;
  const carried: ObjectReport = {
    ...{ apiVersion, kind, namespace, name, context, recordedAt, applier, subject, renderedFrom, unit },
    deployedBy: object.deployedBy,
    notes: [],
    unverified: [],
    effects: [],
    values: () => ({ hidden: [] }),
    outcome: 'unknown',
    summary: 'not checked: the text cannot be read',
    locations: object.locations.map(moved),
    findings: object.findings.map((finding) => ({
      ...finding,
      message: object === original ? `${finding.message} (${OLD})` : finding.message,
      locations: finding.locations.map(moved),
      fixes: () => Promise.resolve([]),
    })),
    result: () => undefined,
    fieldAt: () => undefined,
    blame: () => [],
    preview: () => oldPreview(original.preview(), shown),
    ownership: () => original.ownership(),
  };
  originals.set(carried, original);
  return carried;
}

function oldPreview({ heading, live, predicted }: Preview, { hasOtherFlags }: Shown): Preview {
  if (hasOtherFlags) return { heading: [`${UNREADABLE} Below is the live object.`], live, predicted: live };
  return {
    heading: [`${UNREADABLE} What follows is old: it is for the last text that could be read.`, ...heading],
    live,
    predicted,
  };
}

/** Lines above the first difference stay, and lines below the last move by the number gained. */
function lineShift(before: string, after: string): (line: number) => number {
  const [old, now] = [before.split('\n'), after.split('\n')];
  let top = 0;
  while (top < old.length && old[top] === now[top]) top++;
  const gained = now.length - old.length;
  return (line) => (line < top ? line : Math.min(now.length - 1, Math.max(top, line + gained)));
}

/** The report to show while someone types: without the new findings and problems that the next key may undo. */
export function withoutPassing(report: FileReport, before: FileReport | undefined): FileReport {
  const nameOf = (object: ObjectReport, { code, path }: FindingReport): string => `${keyOf(object)} ${code} ${path}`;
  const known = new Set(before?.objects.flatMap((object) => passingIn(object).map((each) => nameOf(object, each))));
  const objects = report.objects.map((object) => {
    const fresh = new Set(passingIn(object).filter((finding) => !known.has(nameOf(object, finding))));
    if (fresh.size === 0) return object;
    return withFindings(
      object,
      object.findings.filter((finding) => !fresh.has(finding)),
    );
  });
  return { ...report, objects, problems: before?.problems.length ? report.problems : [] };
}

/** A report that no render has confirmed can add and reword findings. It never takes one away that is shown. */
export function withoutClearing(guess: FileReport, shown: FileReport): FileReport {
  const before = new Map(shown.objects.map((object) => [keyOf(object), object]));
  const objects = guess.objects.map((object) => {
    const old = before.get(keyOf(object));
    before.delete(keyOf(object));
    if (!old || old === object) return object;
    const isCleared = (finding: FindingReport): boolean => countLike(finding, object) < countLike(finding, old);
    const kept = old.findings.filter(isCleared).map(asUnconfirmed);
    if (kept.length === 0) return object;
    return withFindings(object, [...object.findings.filter((finding) => !isCleared(finding)), ...kept]);
  });
  return { ...guess, objects: [...objects, ...before.values()], problems: shown.problems };
}

/** The objects of a report, with newer ones in the place of some. */
export function replacing(objects: readonly ObjectReport[], newer: readonly ObjectReport[]): ObjectReport[] {
  const byKey = new Map(newer.map((object) => [keyOf(object), object]));
  return objects.map((object) => byKey.get(keyOf(object)) ?? object);
}

const findingsByKind = rememberingFor(({ findings }: ObjectReport) => grouped(findings, kindOf));

/** How many findings of the same kind an object has on the same field. */
function countLike(finding: FindingReport, object: ObjectReport): number {
  return findingsByKind(object).get(kindOf(finding))?.length ?? 0;
}

function kindOf({ code, severity, path }: FindingReport): string {
  return `${code} ${severity} ${path}`;
}

function withFindings(object: ObjectReport, findings: FindingReport[]): ObjectReport {
  return Object.create(object, { findings: { value: findings } }) as ObjectReport;
}

function asUnconfirmed(finding: FindingReport): FindingReport {
  const mark = ` (${UNCONFIRMED})`;
  const message = finding.message.endsWith(mark) ? finding.message : finding.message + mark;
  return { ...finding, message, fixes: () => Promise.resolve([]) };
}

function passingIn({ findings }: ObjectReport): FindingReport[] {
  return findings.filter((finding) => descriptorOf(finding).passing);
}

function keyOf(object: ObjectReport): string {
  return `${object.unit.key} ${identityKey(object)}`;
}
