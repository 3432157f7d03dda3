import { claimsOf } from '../engine/claims';
import { applyEdits } from '../engine/edit';
import { FieldSet } from '../engine/field-set';
import { isEmpty } from '../engine/json';
import { entriesOf, type Entry } from '../engine/managed-fields';
import type { KubeObject } from '../engine/object';
import { isWithin, type Path, valueAt } from '../engine/path';
import { assignment } from '../engine/path-edits';
import { schemaOf } from '../engine/schema';
import type { LiveTarget } from '../engine/writes/patch';
import { Assessment, REPLICAS } from '../findings/assessment';
import { changesValue } from '../findings/changes';
import type { Code } from '../findings/codes';
import { CONTROLLER_CONTENDS } from '../findings/controller-contends';
import { DRIFT_REVERTED } from '../findings/drift-reverted';
import { type Finding, findingOf, isLoud } from '../findings/finding';
import { findingsOf } from '../findings/findings';
import { lastAppliedLarge } from '../findings/last-applied-large';
import { isOneOff, relationOf } from '../findings/managers';
import { staleManager, unservedEntry } from '../findings/stale-manager';
import { twoAppliers } from '../findings/two-appliers';
import { capitalised, fieldName, listed, showValue } from '../findings/wording';
import {
  byLateness,
  type Claims,
  claimsOn,
  KUBERNETES,
  PLACEHOLDER,
  type ReleaseClaim,
  sizeOf,
  TOOL_MANAGERS,
} from './claimants';
import type { Deploy } from './deploy';

/** One live object, with all that was read for it. */
export interface Case {
  target: LiveTarget;
  autoscalers: readonly string[];
  releases: readonly ReleaseClaim[];
  /** The next deploy: the object's own record, applied again. Absent if there is no record. */
  deploy?: Deploy;
}

/** An entry that no longer writes. With nothing `shared`, it is at a version that is not served. */
export interface Stale {
  entry: Entry;
  shared: Path[];
}

export interface Examined extends Case {
  claims: Claims;
  assessment?: Assessment;
  findings: Finding[];
  stale: Map<Finding, Stale>;
  /** The entries that are the applier's, or that the deploy makes so. */
  own: Entry[];
  /** The fields at which the record and the cluster disagree. */
  contested: FieldSet;
}

/** A client-side deploy of an unchanged record drops nothing, so it leaves nothing behind. */
const SERVER_SIDE_ONLY: readonly Code[] = ['field-left-behind'];
/** A manifest has an apiVersion, a kind, a name and a namespace, which nobody owns. */
const IDENTITY_FIELDS = 4;

/** All findings of one object. It is pure, so a remedy is tried by examining the copy that it makes. */
export function examine(subject: Case, known?: Claims): Examined {
  const { target, autoscalers, releases, deploy } = subject;
  const { live, kind } = target;
  const claims = known ?? claimsOn(live, releases, schemaOf(kind));
  const assessment = deploy && new Assessment({ ...deploy, target, autoscalers });
  const predicted = assessment ? deployFindings(assessment) : contention(claims, autoscalers);
  const contested = FieldSet.of(predicted.filter(isContest).map(({ path }) => path));
  const own = entriesOf(live).filter((entry) => isOwn(entry, claims, assessment, deploy));
  const examined: Examined = { ...subject, claims, assessment, findings: predicted, stale: new Map(), own, contested };
  const { applier, rivals } = claims;
  if (applier && rivals.length > 0) {
    const managers = rivals.flatMap(({ entry }) =>
      entry ? { manager: entry.manager, operation: entry.operation } : [],
    );
    predicted.push(
      twoAppliers(
        [applier, ...rivals].map(({ who }) => who),
        managers,
      ),
    );
  }
  for (const stale of staleEntries(examined)) {
    const who = deploy?.changesTool ? lowered(deploy.applier.subject) : (applier?.who ?? '');
    const { entry, shared } = stale;
    examined.stale.set(
      shared.length > 0 ? staleManager(entry, shared, who) : unservedEntry(entry, kind.builtIn),
      stale,
    );
  }
  predicted.push(...examined.stale.keys());
  if (applier?.record && !deploy?.applier.serverSide) predicted.push(...lastAppliedLarge(live));
  return examined;
}

function lowered(subject: string): string {
  return subject.charAt(0).toLowerCase() + subject.slice(1);
}

function isContest(finding: Finding): boolean {
  return finding.path.length > 0 && isLoud(finding) && finding.code !== 'field-left-behind';
}

function deployFindings(assessment: Assessment): Finding[] {
  const { forced, applier } = assessment;
  const direct = findingsOf(assessment);
  // A conflict hides what the move deletes once it is settled.
  const behind = forced === assessment ? [] : findingsOf(assessment.with({ manifest: withoutConflicts(assessment) }));
  const isNew = ({ path }: Finding): boolean =>
    !direct.some((other) => isWithin(path, other.path) || isWithin(other.path, path));
  // `stale-manager` says more of what is shared.
  const found = [...direct, ...behind.filter(isNew)].filter(
    ({ code }) => code !== 'co-owned' && (applier.serverSide || !SERVER_SIDE_ONLY.includes(code)),
  );
  return [...found, ...unexplained(assessment, found)];
}

/** The record with the live value in each field that conflicts. */
function withoutConflicts({ prediction: { result }, situation, live }: Assessment): KubeObject {
  const paths = result.status === 'conflict' ? result.conflicts.map(({ path }) => path) : [];
  return paths.reduce((manifest, path) => {
    const value = valueAt(live, path);
    return value === undefined ? manifest : applyEdits(manifest, [assignment(manifest, path, value)]);
  }, situation.manifest);
}

/** In a check, a change to the applier's own field is the user's edit. Here nobody has edited anything. */
function unexplained(assessment: Assessment, found: readonly Finding[]): Finding[] {
  const isTold = (path: Path): boolean =>
    found.some((each) => each.path.length > 0 && (isWithin(path, each.path) || isWithin(each.path, path)));
  const changes = assessment.changes.filter(
    (change) => change.type === 'modified' && changesValue(change) && !isTold(change.path),
  );
  return changes.map(({ path }) => {
    const [before, after] = [assessment.shown('live', path), assessment.shown('result', path)].map(showValue);
    const values = assessment.isSecretAt(path) ? '' : ` from ${before} to ${after}`;
    const cause = 'It was changed under the same name, or by a webhook that may do so again.';
    const message = `${assessment.applier.subject} will change ${fieldName(path)}${values}. ${cause}`;
    return findingOf(DRIFT_REVERTED, { severity: 'information', path, message, managers: [] });
  });
}

/** With no record, an Apply entry still shows which fields its manifest has. */
function contention({ applier }: Claims, autoscalers: readonly string[]): Finding[] {
  if (applier?.entry?.operation !== 'Apply' || autoscalers.length === 0 || !applier.entry.fields.has(REPLICAS)) {
    return [];
  }
  const names = listed(autoscalers.map((name) => `\`${name}\``));
  const message = `${capitalised(applier.who)} sets replicas, and so does the autoscaler ${names}. Once that has scaled, the next apply conflicts or undoes its work.`;
  return [findingOf(CONTROLLER_CONTENDS, { path: REPLICAS, message, managers: [] })];
}

function isOwn(entry: Entry, { applier }: Claims, assessment?: Assessment, deploy?: Deploy): boolean {
  if (entry.subresource) return false;
  const isClaimed = entry === applier?.entry;
  if (!assessment || !deploy) return isClaimed;
  if (relationOf(entry, deploy.applier) === 'self' || assessment.forced.prediction.adopted?.includes(entry.manager)) {
    return true;
  }
  return isClaimed && !deploy.changesTool && (entry.operation === 'Update' || entry.manager === deploy.applier.manager);
}

function staleEntries(examined: Examined): Stale[] {
  const { target, claims, own, assessment, contested } = examined;
  const { kind, live } = target;
  const entries = entriesOf(live);
  // The server drops such an entry of a built-in kind unaided, which matters only for an applier's.
  const unserved = entries.filter(
    (entry) =>
      !kind.resource.servedAt.includes(entry.apiVersion) &&
      (!kind.builtIn || (claims.applier !== undefined && !entry.subresource && !KUBERNETES.test(entry.manager))),
  );
  const isRival = (entry: Entry): boolean => claims.rivals.some((rival) => rival.entry === entry);
  const others = entries.filter(
    (entry) => entry.subresource !== 'status' && !own.includes(entry) && !unserved.includes(entry) && !isRival(entry),
  );
  const applied = claims.applier?.entry;
  const sets =
    others.length === 0
      ? undefined
      : assessment
        ? claimsOf(assessment.schema, assessment.prediction.sent)
        : applied?.fields;
  const sharing = others.flatMap((entry): Stale[] => {
    const both = sets?.intersect(entry.fields).minusSubtrees(contested);
    const isValue = (path: Path): boolean => entry.fields.at(path).children.size === 0 && !isEmpty(valueAt(live, path));
    const shared = both?.paths().filter(isValue) ?? [];
    const wroteMost = 2 * shared.length >= sizeOf(sets) - IDENTITY_FIELDS && byLateness(applied ?? entry, entry) <= 0;
    const isOldTool =
      entry.operation === 'Update' && !entry.subresource && !KUBERNETES.test(entry.manager) && wroteMost;
    return shared.length > 0 && (isRetired(entry, examined) || (isOldTool && shared.length > 1))
      ? [{ entry, shared }]
      : [];
  });
  return [...unserved.map((entry) => ({ entry, shared: [] })), ...sharing];
}

/** Whether an entry that is not the applier's is of a person or a deploy tool, and not of something that writes back. */
export function isRetired(entry: Entry, { claims, deploy }: Examined): boolean {
  const { manager, subresource } = entry;
  if (subresource) return isOneOff(entry);
  const isEarlierName =
    manager === (deploy?.applier ?? claims.applier?.entry)?.manager || entry === claims.applier?.entry;
  return isEarlierName || PLACEHOLDER.test(manager) || TOOL_MANAGERS.includes(manager) || claims.former.includes(entry);
}
