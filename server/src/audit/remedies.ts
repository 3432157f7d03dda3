import { applyEdits } from '../engine/edit';
import { entriesOf, type Entry, managerKey } from '../engine/managed-fields';
import type { KubeObject } from '../engine/object';
import { isWithin, type Path, samePath, valueAt } from '../engine/path';
import { assignment } from '../engine/path-edits';
import { REPLICAS } from '../findings/assessment';
import { isBulky } from '../findings/difference';
import type { Finding } from '../findings/finding';
import { isAutoscaler, managersOf, nameManager } from '../findings/managers';
import { fieldName, listed, showValue } from '../findings/wording';
import { marksIn, withMarks } from '../tools/send/marks';
import { KUBERNETES } from './claimants';
import { type Examined, isRetired } from './examine';
import { forLargeRecord, forRivals, forStale, forUnserved } from './owner-remedies';
import { FLUX_SERVER_SIDE, MARKING, NO_CHANGE, type Remedy, sourceOf } from './remedy';
import { disown, forget, inTurn, type Rewrite, without } from './rewrites';

/** Any other name is taken for a person's tool, such as a dashboard. */
const CONTROLLER = /controller|operator|manager|inject|webhook|certgen|enforcer|discovery|scaler|keda/i;

/** The ways out of one finding, the best first. */
export function remediesOf(finding: Finding, examined: Examined): Remedy[] {
  const { code, path } = finding;
  const stale = examined.stale.get(finding);
  if (stale) return stale.shared.length > 0 ? forStale(stale, examined) : forUnserved(stale.entry, examined);
  if (code === 'two-appliers') return forRivals(examined);
  if (code === 'last-applied-large') return forLargeRecord(examined);
  if (code === 'apply-rejected') return forAdoption(examined);
  if (path.length === 0 || code === 'not-checked' || code === 'pods-refused') return [];
  if (code === 'field-left-behind') return forLeftover(path, examined);
  return examined.assessment?.sets(path) === false ? forPruned(path, examined) : forContested(finding, examined);
}

function ownersAt(path: Path, { target }: Examined): Entry[] {
  return entriesOf(target.live).filter(({ fields }) => !fields.at(path).isEmpty);
}

function forAdoption({ assessment }: Examined): Remedy[] {
  const marks = assessment?.prediction.marks;
  if (!marks) return [];
  const rewrite: Rewrite = (object) => withMarks(object, marksIn(marks.metadata));
  return [{ title: MARKING, rank: 'planned', rewrite, writes: true }];
}

function forLeftover(path: Path, { assessment }: Examined): Remedy[] {
  const rewrite: Rewrite = (object) => without(object, path);
  return assessment
    ? [{ title: `Remove ${fieldName(path)} from the live object`, rank: 'other', rewrite, writes: true }]
    : [];
}

/** A field that nobody owns is one that no apply prunes. */
function forPruned(path: Path, examined: Examined): Remedy[] {
  const pruners = ownersAt(path, examined).filter((entry) => examined.own.includes(entry));
  const title = `Keep ${fieldName(path)}: take it out of the entry of ${listed(pruners.map(({ manager }) => manager))} ${NO_CHANGE}`;
  // It would go with the outermost parent that the manifest lacks.
  const depth = path.findIndex((_, i) => !examined.assessment?.sets(path.slice(0, i + 1)));
  const keep: Remedy = { title, rank: 'safe', rewrite: disown(pruners, [path.slice(0, depth + 1)]), keeps: path };
  return [...(pruners.length > 0 ? [keep] : []), ...takeUp(path, examined)];
}

function forContested({ code, path, managers }: Finding, examined: Examined): Remedy[] {
  const { own, autoscalers } = examined;
  const others = ownersAt(path, examined).filter((entry) => !own.includes(entry));
  const isScaled = samePath(path, REPLICAS) && (autoscalers.length > 0 || others.some(isAutoscaler));
  const writesBack = (entry: Entry): boolean =>
    !isRetired(entry, examined) &&
    (entry.operation === 'Apply' || KUBERNETES.test(entry.manager) || CONTROLLER.test(entry.manager));
  if (isScaled) return handOver(path, others, examined);
  if (others.some(writesBack)) return [...handOver(path, others, examined), ...takeUp(path, examined)];
  // A value that is stored in another spelling conflicts even with the applier's own client-side entry.
  const opponents = ownersAt(path, examined).filter((entry) => managers.map(managerKey).includes(managerKey(entry)));
  const giveBack = code === 'ssa-conflict' ? letGo(path, opponents, examined) : undo(path, examined);
  return [...takeUp(path, examined), ...giveBack];
}

function handOver(path: Path, others: Entry[], examined: Examined): Remedy[] {
  const { own, autoscalers, deploy, claims } = examined;
  const [autoscaler] = samePath(path, REPLICAS) ? autoscalers : [];
  const names = managersOf(others).map((owner) => nameManager(owner, []));
  const heir = autoscaler ? `the autoscaler \`${autoscaler}\`` : listed(names);
  const isRecorded = claims.applier?.record !== undefined && claims.applier.entry?.operation !== 'Apply';
  const rewrite = inTurn([disown(own, [path]), ...(isRecorded ? [forget(path)] : [])]);
  const needsCommand = isRecorded || ownersAt(path, examined).some((entry) => own.includes(entry));
  const title = `Hand ${fieldName(path)} over to ${heir}: ${needsCommand ? `run the command ${NO_CHANGE}, then ` : ''}remove it from ${sourceOf(examined)}${needsCommand ? pause(examined) : ''}`;
  const remedy: Remedy = {
    title,
    rank: 'safe',
    edit: (object) => without(object, path),
    keeps: path,
    rewrite: needsCommand ? rewrite : undefined,
  };
  // Client-side, Helm deletes what its record has and the chart lacks.
  const move = deploy?.moved?.tool === 'flux' ? `sets ${FLUX_SERVER_SIDE}` : 'moves to --server-side=true';
  const withMove = `${title} in the upgrade that ${move}, and not before`;
  return [deploy?.moved ? { ...remedy, title: withMove, applier: deploy.moved } : remedy];
}

/** A controller that applies the old source once more owns the field again, and then deletes it. */
function pause({ claims }: Examined): string {
  const tool = claims.applier?.tool;
  if (tool === 'flux') return '. Suspend the Kustomization from before the command until that is merged';
  return tool === 'argocd' ? '. Let no sync run between the two' : '';
}

/** Puts the live value into the source. */
function takeUp(path: Path, examined: Examined): Remedy[] {
  const { assessment, target } = examined;
  if (!assessment) return [];
  const value = valueAt(target.live, path);
  const isShown = !assessment.isSecretAt(path) && !isBulky(value);
  const source = sourceOf(examined);
  const title =
    value === undefined
      ? `To keep it as it is, remove ${fieldName(path)} from ${source}`
      : `To keep it, set ${fieldName(path)} to ${isShown ? showValue(assessment.shown('live', path)) : 'the live value'} in ${source}`;
  const edit = (object: KubeObject): KubeObject =>
    value === undefined ? without(object, path) : applyEdits(object, [assignment(object, path, value)]);
  return [{ title, rank: 'other', edit, keeps: path }];
}

/** Ends a conflict without forcing. It is needed whether the source takes the value up or not. */
function letGo(path: Path, others: Entry[], examined: Examined): Remedy[] {
  const { assessment } = examined;
  if (!assessment || others.length === 0) return [];
  const { forced } = assessment;
  const isSame =
    forced.result !== undefined &&
    !forced.changes.some((change) => isWithin(change.path, path) || isWithin(path, change.path));
  const value = forced.shown('result', path);
  const back = assessment.isSecretAt(path) || isBulky(value) || value === undefined ? '' : ` to ${showValue(value)}`;
  const then = isSame
    ? ''
    : `. The next deploy then sets it back${back}, unless ${sourceOf(examined)} has the live value by then`;
  const title = `Take ${fieldName(path)} from ${listed(others.map(({ manager }) => manager))} ${NO_CHANGE}${then}`;
  return [{ title, rank: isSame ? 'safe' : 'planned', rewrite: disown(others, [path]) }];
}

/** Under a server-side applier's name, a patch would leave one more entry. There the deploy itself is the way. */
function undo(path: Path, { assessment }: Examined): Remedy[] {
  const value = valueAt(assessment?.result, path) ?? valueAt(assessment?.prediction.sent, path);
  const wanted = assessment?.prediction.leavesAlone ? valueAt(assessment.prediction.sent, path) : value;
  if (!assessment || assessment.applier.serverSide || wanted === undefined || assessment.isSecretAt(path)) return [];
  const rewrite: Rewrite = (object) => applyEdits(object, [assignment(object, path, wanted)]);
  return [{ title: `Set ${fieldName(path)} back now`, rank: 'other', rewrite, writes: true }];
}
