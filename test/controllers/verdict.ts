import { isDeepStrictEqual } from 'node:util';
import type { ObjectReport, Report } from '../../server/src/analysis';
import type { Tool } from './tool';

type Fate = 'create' | 'change' | 'unchanged' | 'delete' | 'recreate';

/** Controllers write these by themselves, whatever is deployed. */
const OWN_ANNOTATIONS =
  /^(kubectl\.kubernetes\.io\/last-applied|deployment\.kubernetes\.io\/|reconcile\.fluxcd\.io\/|argocd\.argoproj\.io\/refresh)/;
const HOOK = /\/hook$/;

/** What really happened to one team in one merge. */
export interface Happening {
  edits: string[];
  /** Set if a definition changes together with something else, which its unit can meet before or after that change. */
  isMixed: boolean;
  before: any[];
  after: any[];
}

export interface Verdict {
  /** Where the product was wrong. */
  faults: string[];
  /** Set if the controllers' order decides the outcome. Then every loss must be foreseen, and nothing else is compared. */
  isRace: boolean;
  /** How many objects were created, changed or deleted, and how many of those were lost. */
  changes: number;
  losses: number;
}

/** Holds the part of a report that is about one team against what happened. */
export function verdictOn(report: Pick<Report, 'objects' | 'problems'>, happening: Happening, tool: Tool): Verdict {
  const [before, after] = [byName(happening.before), byName(happening.after)];
  const entries = new Map(report.objects.map((entry) => [nameOf(entry), entry]));
  const findings = report.objects.flatMap((entry) => entry.findings);
  const isRace = happening.isMixed || findings.some(({ code }) => String(code) === 'unsafe-order');
  const faults = entries.size < report.objects.length ? ['an object stands twice in the plan'] : [];
  const fates = [...new Set([...before.keys(), ...after.keys(), ...entries.keys()])].map((name) => {
    const [entry, result] = [entries.get(name), after.get(name)];
    const [real, said] = [fateOf(before.get(name), result), foreseen(entry)];
    // A hook that holds no data is made anew as a matter of course.
    const isHook = !name.startsWith('PersistentVolumeClaim ') && hasHook(entry ? entry.result() : result);
    const isWrong = isRace ? isLoss(real) && !isLoss(said) : real !== said;
    if (isWrong && !isHook) faults.push(`${name}: predicted ${said}, but it was ${real}`);
    else if (!isRace && !isHook && result && said !== 'unchanged') faults.push(...wrongValues(name, entry, result));
    return real;
  });
  const failure = happening.after
    .map((each) => (each.spec && each.status ? tool.failureOf(each) : undefined))
    .find(Boolean);
  const [refusal] = [...report.problems, ...findings.filter(({ severity }) => severity === 'error')];
  if (!isRace && failure && !refusal) faults.push(`the failure was not foreseen: ${failure}`);
  // For an Application that is synced by hand, a refusal is about that next sync.
  const isAwaited = report.objects.some(({ outcome, blockedBy }) => outcome === 'rejected' && blockedBy);
  if (!isRace && refusal && !failure && !isAwaited) faults.push(`invented a failure: ${refusal.message}`);
  const changes = fates.filter((fate) => fate !== 'unchanged').length;
  return { faults, isRace, changes, losses: fates.filter(isLoss).length };
}

/** An object without its status and all that the server and the controllers keep for themselves. */
export function valuesOf({ metadata, status, operation, ...rest }: any): any {
  const annotations = Object.entries(metadata.annotations ?? {}).filter(([key]) => !OWN_ANNOTATIONS.test(key));
  const values = {
    ...rest,
    name: metadata.name,
    labels: metadata.labels,
    annotations: Object.fromEntries(annotations),
  };
  return JSON.parse(JSON.stringify(values, (_, value) => (isBlank(value) ? undefined : value)));
}

function isBlank(value: unknown): boolean {
  return value === null || (typeof value === 'object' && Object.keys(value).length === 0);
}

function nameOf({ kind, name }: { kind: string; name: string }): string {
  return `${kind} ${name}`;
}

function byName(objects: any[]): Map<string, any> {
  const deployed = objects.filter(({ type }) => type !== 'helm.sh/release.v1');
  return new Map(deployed.map((object) => [nameOf({ kind: object.kind, name: object.metadata.name }), object]));
}

function fateOf(before: any, after: any): Fate {
  if (!after || after.metadata.deletionTimestamp) {
    return before && !before.metadata.deletionTimestamp ? 'delete' : 'unchanged';
  }
  if (before?.metadata.uid !== after.metadata.uid) return before ? 'recreate' : 'create';
  return isDeepStrictEqual(valuesOf(before), valuesOf(after)) ? 'unchanged' : 'change';
}

function foreseen(entry: ObjectReport | undefined): Fate | 'unknown' {
  if (!entry || entry.blockedBy || entry.outcome === 'rejected') return 'unchanged';
  return entry.effects.some(({ type }) => type === 'recreate') ? 'recreate' : entry.outcome;
}

function isLoss(fate: string): boolean {
  return fate === 'delete' || fate === 'recreate';
}

function hasHook(object: any): boolean {
  return Object.keys(object?.metadata.annotations ?? {}).some((key) => HOOK.test(key));
}

/** A report hides the values of a Secret, so there only the keys are compared. */
function wrongValues(name: string, entry: ObjectReport | undefined, real: any): string[] {
  const comparable = (object: any) =>
    object.kind === 'Secret' ? Object.keys(object.data ?? {}).sort() : valuesOf(object);
  const [said, is] = [entry?.result(), real].map((object) => object && comparable(object));
  return !said || isDeepStrictEqual(said, is)
    ? []
    : [`${name}: predicted ${JSON.stringify(said)}, but it is ${JSON.stringify(is)}`];
}
