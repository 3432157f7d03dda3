import { claimsOf } from '../engine/claims';
import { applyEdits } from '../engine/edit';
import { FieldSet } from '../engine/field-set';
import { entriesOf, type Entry, managerKey } from '../engine/managed-fields';
import type { KubeObject } from '../engine/object';
import { isWithin, type Path, samePath, valueAt } from '../engine/path';
import { assignment } from '../engine/path-edits';
import { KUBECTL } from '../engine/writes/apply';
import { LAST_APPLIED_PATH } from '../engine/writes/last-applied';
import { REPLICAS } from '../findings/assessment';
import { isBulky } from '../findings/difference';
import type { Finding } from '../findings/finding';
import { isAutoscaler, isOneOff, managersOf, nameManager } from '../findings/managers';
import { fieldName, listed, showValue } from '../findings/wording';
import { forgettingWords } from '../tools/helm/records';
import { clientSideEntry } from '../tools/kubectl/record';
import { kubectl } from '../tools/kubectl/send/apply';
import type { Applier } from '../tools/send/applier';
import { marksIn, withMarks } from '../tools/send/marks';
import { type Claimant, KUBERNETES, sizeOf } from './claimants';
import { type Examined, isRetired, type Stale } from './examine';
import { disown, dropLastApplied, forget, grant, inTurn, narrow, type Rewrite, without } from './rewrites';

/** One way out of a finding, not yet tried. */
export interface Remedy {
  title: string;
  /** What its command does to the live object. */
  rewrite?: Rewrite;
  /** What the user does to the source afterwards. */
  edit?: Rewrite;
  /** The deploy that must come next, if that is not the audited one. */
  applier?: Applier;
  /** `safe` loses nothing, `planned` belongs in the script though it takes a decision, and `other` does not. */
  rank: 'safe' | 'planned' | 'other';
  /** Set if its command is meant to change values. */
  writes?: true;
  /** Set if it is about whole units, so that there is nothing to try on this object. */
  isAdvice?: true;
  /** The words after `kubectl` of such a remedy. */
  words?: string[];
  /** The field that the next deploy must leave as it is. */
  keeps?: Path;
}

/** Any other name is taken for a person's tool, such as a dashboard. */
const CONTROLLER = /controller|operator|manager|inject|webhook|certgen|enforcer|discovery|scaler|keda/i;
const NO_CHANGE = '(no value changes)';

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

function sourceOf({ claims }: Examined): string {
  return claims.applier?.tool === 'helm' ? 'the chart' : 'the manifest';
}

function ownersAt(path: Path, { target }: Examined): Entry[] {
  return entriesOf(target.live).filter(({ fields }) => !fields.at(path).isEmpty);
}

/** The entry in which the applier keeps its fields until the next deploy. Absent if another tool is to take over. */
function heirOf({ own, claims, deploy, target }: Examined): Omit<Entry, 'fields'> | undefined {
  const { apiVersion } = target.kind.resource;
  const existing = own.find((entry) => entry === claims.applier?.entry) ?? own[0];
  if (existing?.apiVersion === apiVersion) return existing;
  if (existing || !deploy || deploy.changesTool || claims.applier?.tool !== 'helm') return undefined;
  const wasServerSide = claims.applier.holding?.release.baseIsServerSide;
  return {
    manager: deploy.applier.manager,
    operation: wasServerSide ? 'Apply' : 'Update',
    apiVersion,
    time: target.now,
  };
}

function forStale({ entry, shared }: Stale, examined: Examined): Remedy[] {
  const { assessment, contested, claims, deploy, target } = examined;
  const sets = assessment ? claimsOf(assessment.schema, assessment.prediction.sent) : claims.applier?.entry?.fields;
  const common = (sets ?? FieldSet.EMPTY).intersect(entry.fields).minusSubtrees(contested);
  // An object must keep one entry, or the server stops tracking it. The next tool's is as good as any.
  const next =
    deploy && ({ manager: deploy.applier.manager, operation: deploy.applier.serverSide ? 'Apply' : 'Update' } as const);
  const heir =
    heirOf(examined) ??
    (next && deploy.changesTool ? { ...entry, ...next, subresource: undefined, time: target.now } : undefined);
  const granting = (fields: FieldSet): Rewrite[] => (heir ? [grant(heir, fields)] : []);
  const to = heir ? `to ${heir.manager}` : 'to the next deploy';
  // What else someone set by hand stays theirs. What else a creator or an old tool has is mostly defaults.
  if (isOneOff(entry) && entry.manager !== 'kubectl-create') {
    const title = `Hand ${listed(shared.map(fieldName))} from ${entry.manager} ${to} ${NO_CHANGE}`;
    return [
      {
        title,
        rank: 'safe',
        rewrite: inTurn([narrow([entry], (fields) => fields.minus(common)), ...granting(common)]),
      },
    ];
  }
  const isRecordOld = entry === clientSideEntry(target.live) && entry !== claims.applier?.entry;
  // Until another tool has taken over, last-applied is how the next audit knows the applier.
  const kept = isRecordOld ? contested : contested.union(FieldSet.of([LAST_APPLIED_PATH]));
  const retire = [
    narrow([entry], (fields) => fields.minus(fields.minusSubtrees(kept))),
    ...(isRecordOld ? [dropLastApplied] : []),
  ];
  const remedies: Remedy[] = [
    {
      title: `Remove the entry of ${entry.manager}${isRecordOld ? ' and its last-applied' : ''}, and hand the shared fields ${to} ${NO_CHANGE}`,
      rank: 'safe',
      rewrite: inTurn([...retire, ...granting(common)]),
    },
  ];
  const all = entry.fields.minusSubtrees(contested).minus(FieldSet.of([LAST_APPLIED_PATH]));
  if (!heir || sizeOf(all) === sizeOf(common)) return remedies;
  const title = `Merge the entry of ${entry.manager} into that of ${heir.manager}. A server-side apply then deletes those of its fields that ${sourceOf(examined)} lacks`;
  return [...remedies, { title, rank: 'other', rewrite: inTurn([...retire, ...granting(all)]) }];
}

function forUnserved(entry: Entry, { target }: Examined): Remedy[] {
  const { apiVersion } = target.kind.resource;
  const rewrite = inTurn([narrow([entry], () => FieldSet.EMPTY), grant({ ...entry, apiVersion }, entry.fields)]);
  return [{ title: `Move the entry of ${entry.manager} to ${apiVersion} ${NO_CHANGE}`, rank: 'safe', rewrite }];
}

/** A person's claim is ended by a patch, and a release's by deleting its records. Flux and Argo CD renew theirs. */
function forRivals(examined: Examined): Remedy[] {
  const { claims, target, contested } = examined;
  const { applier, rivals } = claims;
  const stays = applier?.tool === 'kubectl' && applier.entry?.operation === 'Update' ? rivals[0] : applier;
  const leaving = [applier, ...rivals].filter((each) => each !== stays).flatMap((each) => each ?? []);
  if (!stays) return [];
  if (leaving.some(({ tool }) => tool !== 'kubectl')) return forTools([stays, ...leaving]);
  const entries = leaving.flatMap(({ entry }) => entry ?? []);
  const keep = (fields: FieldSet): FieldSet => fields.minus(fields.minusSubtrees(contested));
  const hasRecord = entries.some((entry) => entry === clientSideEntry(target.live));
  const title = `Leave it to ${stays.who}: stop running ${listed(leaving.map(({ who }) => who))} on it, and remove what that left ${NO_CHANGE}`;
  return [
    { title, rank: 'planned', rewrite: inTurn([narrow(entries, keep), ...(hasRecord ? [dropLastApplied] : [])]) },
  ];
}

function forTools(all: Claimant[]): Remedy[] {
  const other = all.find(({ tool }) => tool === 'flux' || tool === 'argocd');
  const release = all.find(({ holding }) => holding)?.holding?.release;
  const choose: Remedy = {
    title: 'Keep it in the sources of one. Turn off pruning for it before the other drops it',
    rank: 'other',
    isAdvice: true,
  };
  if (!other || !release) return [choose];
  const title = `If ${other.who} has taken over the whole release, delete Helm's records of it. Do not uninstall it, which would delete its objects`;
  return [{ title, rank: 'other', isAdvice: true, words: forgettingWords(release) }, choose];
}

function forLargeRecord({ claims, assessment, target }: Examined): Remedy[] {
  const entry = claims.applier?.entry;
  if (!entry || !assessment || claims.applier?.tool !== 'kubectl') return [];
  const sets = claimsOf(assessment.schema, assessment.prediction.sent).intersect(entry.fields);
  const heir = { ...entry, manager: KUBECTL, operation: 'Apply', time: target.now } as const;
  return [
    {
      title: `Remove last-applied ${NO_CHANGE}, and use \`kubectl apply --server-side\` from then on`,
      rank: 'other',
      rewrite: inTurn([narrow([entry], () => FieldSet.EMPTY), grant(heir, sets), dropLastApplied]),
      applier: kubectl({ serverSide: true }),
    },
  ];
}

function forAdoption({ assessment }: Examined): Remedy[] {
  const marks = assessment?.prediction.marks;
  if (!marks) return [];
  const rewrite: Rewrite = (object) => withMarks(object, marksIn(marks.metadata));
  return [{ title: 'Mark the object as part of the release', rank: 'planned', rewrite, writes: true }];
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
  const title = `Hand ${fieldName(path)} over to ${heir}: ${needsCommand ? `run the command ${NO_CHANGE}, then ` : ''}remove it from ${sourceOf(examined)}`;
  const remedy: Remedy = {
    title,
    rank: 'safe',
    edit: (object) => without(object, path),
    keeps: path,
    rewrite: needsCommand ? rewrite : undefined,
  };
  // Client-side, Helm deletes what its record has and the chart lacks.
  const withMove = `${title} in the upgrade that moves to --server-side=true, and not before`;
  return [deploy?.moved ? { ...remedy, title: withMove, applier: deploy.moved } : remedy];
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
