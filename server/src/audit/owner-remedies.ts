import { claimsOf } from '../engine/claims';
import { FieldSet } from '../engine/field-set';
import type { Entry } from '../engine/managed-fields';
import { KUBECTL } from '../engine/writes/apply';
import { LAST_APPLIED_PATH } from '../engine/writes/last-applied';
import { isOneOff } from '../findings/managers';
import { fieldName, listed } from '../findings/wording';
import { forgettingWords } from '../tools/helm/records';
import { clientSideEntry } from '../tools/kubectl/record';
import { kubectl } from '../tools/kubectl/send/apply';
import { type Claimant, sizeOf } from './claimants';
import type { Examined, Stale } from './examine';
import { NO_CHANGE, type Remedy, sourceOf } from './remedy';
import { dropLastApplied, grant, inTurn, narrow, type Rewrite, undate } from './rewrites';

/** The entry in which the applier keeps its fields until the next deploy. Absent if another tool is to take over. */
function heirOf({ own, claims, deploy, target }: Examined): Omit<Entry, 'fields'> | undefined {
  const { apiVersion } = target.kind.resource;
  // The entries that a new tool will take over, such as that of `kubectl edit`, are not its own until it has.
  const heirs = deploy?.changesTool ? own.filter(({ manager }) => manager === deploy.applier.manager) : own;
  const existing = heirs.find((entry) => entry === claims.applier?.entry) ?? heirs[0];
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

export function forStale({ entry, shared }: Stale, examined: Examined): Remedy[] {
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
    // Times are in whole seconds, and what is left of it must not look like a rival of the tool that follows.
    ...(deploy?.changesTool ? [undate(entry)] : []),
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

export function forUnserved(entry: Entry, { target }: Examined): Remedy[] {
  const { apiVersion } = target.kind.resource;
  const rewrite = inTurn([narrow([entry], () => FieldSet.EMPTY), grant({ ...entry, apiVersion }, entry.fields)]);
  return [{ title: `Move the entry of ${entry.manager} to ${apiVersion} ${NO_CHANGE}`, rank: 'safe', rewrite }];
}

/** A person's claim is ended by a patch, and a release's by deleting its records. Flux and Argo CD renew theirs. */
export function forRivals(examined: Examined): Remedy[] {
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

export function forLargeRecord({ claims, assessment, target }: Examined): Remedy[] {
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
