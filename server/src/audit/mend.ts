import { equal } from '../engine/json';
import { managerKey } from '../engine/managed-fields';
import type { KubeObject } from '../engine/object';
import { isWithin, pathKey, valueAt } from '../engine/path';
import { Assessment } from '../findings/assessment';
import { changesValue, valuesOf } from '../findings/changes';
import { type Finding, type Fix, isLoud } from '../findings/finding';
import { fieldName, showValue } from '../findings/wording';
import { effectsOf } from '../plan/effects';
import { clientSideEntry } from '../tools/kubectl/record';
import { examine, type Examined } from './examine';
import { guardedPatch, unownedPatch } from './patch';
import { remediesOf } from './remedies';
import type { Remedy } from './remedy';
import { inTurn } from './rewrites';

/** One object's part of the plan. */
export interface Mending {
  /** The titles of the remedies that the plan takes. */
  steps: string[];
  /** The words after `kubectl` of the patches that do them all together, since each patch ends the guard of any other. */
  commands?: string[][];
  /** What the next deploy still does afterwards, as clauses. */
  outlook: string[];
}

interface Tried {
  commands?: string[][];
  after: Examined;
}

/** Trying a remedy examines the object again, so its cost grows with the square of the findings. */
const MOST_MENDED = 50;

/** Tries each finding's remedies on a copy. `command` makes shell text of the words after `kubectl`. */
export function mend(
  examined: Examined,
  command: (words: string[]) => string,
  isWanted: (finding: Finding) => boolean,
): { findings: Finding[]; mending: Mending } {
  const chosen: (Tried & { remedy: Remedy })[] = [];
  const findings = examined.findings.map(({ fixes, ...finding }, i): Finding => {
    const original = examined.findings[i] as Finding;
    const working = (i < MOST_MENDED ? remediesOf(original, examined) : []).flatMap((remedy) => {
      if (remedy.isAdvice) return [{ remedy, commands: remedy.words && [remedy.words], after: examined }];
      const tried = attempt([remedy], examined);
      return tried && helps(remedy, original, tried.after, examined) ? [{ remedy, ...tried }] : [];
    });
    const planned = working.find(({ remedy }) => remedy.rank !== 'other');
    if (planned && isWanted(original)) chosen.push(planned);
    const advice = working.map(({ remedy, commands, after }): Fix => {
      const effects = remedy.writes ? effectsNow(examined, after.target.live) : [];
      const title = effects.length > 0 ? `${remedy.title} (${effects.join(', ')})` : remedy.title;
      const text = commands?.map(command).join('\n');
      return { title, preferred: remedy.rank === 'safe' && text !== undefined, command: text };
    });
    return { ...finding, advice };
  });
  const remedies = chosen.map(({ remedy }) => remedy);
  const all = chosen.length === 1 ? chosen[0] : attempt(remedies, examined);
  const steps = all ? remedies.map(({ title }) => title) : [];
  return { findings, mending: { steps, commands: all?.commands, outlook: outlookOf(all?.after ?? examined) } };
}

/** Undefined if the server would refuse the patch, or if it changes a value that it should not. */
function attempt(remedies: readonly Remedy[], examined: Examined): Tried | undefined {
  const { target, deploy } = examined;
  if (remedies.length === 0) return { after: examined };
  const rewrites = remedies.flatMap(({ rewrite }) => rewrite ?? []);
  const writes = remedies.some((remedy) => remedy.writes);
  // Whoever owns last-applied is taken for its applier, so that must not change hands.
  const manager =
    ((writes ? deploy?.applier : clientSideEntry(target.live)) ?? deploy?.applier)?.manager ?? 'kubectl-patch';
  // Under a server-side applier's name, a patch would leave a second entry of that name.
  const patch = writes && deploy?.applier.serverSide ? unownedPatch : guardedPatch;
  const patched = rewrites.length > 0 ? patch(target, inTurn(rewrites)(target.live), manager) : undefined;
  if (rewrites.length > 0 && !patched) return undefined;
  const live = patched?.live ?? target.live;
  if (!writes && !equal(valuesOf(live, true), valuesOf(target.live, true))) return undefined;
  const next = deploy && {
    ...deploy,
    manifest: inTurn(remedies.flatMap(({ edit }) => edit ?? []))(deploy.manifest),
    applier: remedies.find(({ applier }) => applier)?.applier ?? deploy.applier,
  };
  return { commands: patched?.commands, after: examine({ ...examined, target: { ...target, live }, deploy: next }) };
}

/** Whether the finding is gone, with nothing as grave in its place. */
function helps(remedy: Remedy, finding: Finding, after: Examined, before: Examined): boolean {
  const keyOf = ({ code, path, managers }: Finding): string =>
    code === 'stale-manager' ? `${code} ${managers.map(managerKey).join()}` : `${code} ${pathKey(path)}`;
  const count = ({ findings }: Examined): number => findings.filter((each) => keyOf(each) === keyOf(finding)).length;
  if (count(after) >= count(before)) return false;
  const { keeps } = remedy;
  const result = after.assessment?.forced.result;
  if (keeps && after.assessment && !(result && equal(valueAt(result, keeps), valueAt(before.target.live, keeps)))) {
    return false;
  }
  if (remedy.edit && !creates(after) && creates(before)) return false;
  // Another deploy has findings of its own, and a refusal hides those that lie behind it.
  if (remedy.applier || remedy.rank === 'other' || finding.code === 'apply-rejected') return true;
  const known = before.findings.filter(isLoud);
  const isKnown = (each: Finding): boolean =>
    known.some((other) => keyOf(other) === keyOf(each) || (other.path.length > 0 && isWithin(each.path, other.path)));
  return after.findings.filter(isLoud).every(isKnown);
}

/** Whether the source could make the object anew. One without its image could not. */
function creates({ assessment }: Examined): boolean {
  return assessment?.with({ target: { ...assessment.situation.target, live: undefined } }).result !== undefined;
}

/** What a patch that writes values sets off. */
function effectsNow({ assessment }: Examined, live: KubeObject): string[] {
  if (!assessment) return [];
  const patched = new Assessment(assessment.situation, { sent: live, result: { status: 'stored', object: live } });
  return effectsOf(patched, []).map(({ brief }) => brief);
}

function outlookOf({ assessment }: Examined): string[] {
  if (!assessment) return [];
  if (assessment.outcome === 'unknown') return ['cannot be predicted'];
  if (assessment.outcome === 'rejected') return ['is still refused'];
  const changes = assessment.changes.filter(changesValue).map(({ type, path }) => {
    const name = fieldName(path);
    if (type === 'removed') return `deletes ${name}`;
    if (type === 'reordered') return `reorders ${name}`;
    if (assessment.isSecretAt(path)) return `sets ${name}`;
    const [from, to] = [assessment.shown('live', path), assessment.shown('result', path)].map(showValue);
    return type === 'added' ? `sets ${name} to ${to}` : `changes ${name} from ${from} to ${to}`;
  });
  return [...changes, ...effectsOf(assessment, []).map(({ brief }) => brief)];
}
