import { claimsOf } from '../engine/claims';
import { FieldSet } from '../engine/field-set';
import { entriesOf, type Entry } from '../engine/managed-fields';
import { annotation, identityOf, type KubeObject, label } from '../engine/object';
import { fieldPath } from '../engine/path';
import type { Schema } from '../engine/schema';
import { KUBECTL } from '../engine/writes/apply';
import { ARGO_MANAGER, ARGO_REPLACER } from '../tools/argocd/send/options';
import { labelledApplication, trackedApplication } from '../tools/argocd/send/tracking';
import { FLUX_MANAGER, FLUX_PREFIX } from '../tools/flux/send/reconcile';
import { type Holding, releaseAround, type StoredRelease } from '../tools/helm/records';
import { HELM_CONTROLLER, HELM_MANAGER, RELEASE_NAME, RELEASE_NAMESPACE } from '../tools/helm/send/upgrade';
import { clientSideEntry, recordedManifest } from '../tools/kubectl/record';
import type { ToolName } from '../tools/send/applier';

/** Someone who applies an object, as far as the cluster shows. Those with one name make one unit. */
export interface Claimant {
  tool: ToolName;
  /** Of its unit, for a sentence: "the Helm release shop/web". */
  name: string;
  /** As the subject of a clause. */
  who: string;
  /** Absent if it owns nothing. */
  entry?: Entry;
  /** What it applied last, if that is in last-applied. */
  record?: KubeObject;
  /** The same for a Helm release. A release without it is one whose record may not be read. */
  holding?: Holding;
}

/** Who applies an object now, who else lays claim to it, and the entries of those who applied it before. */
export interface Claims {
  applier?: Claimant;
  rivals: Claimant[];
  former: Entry[];
}

/** A release that holds an object, or is named by it. */
export interface ReleaseClaim {
  release: Pick<StoredRelease, 'name' | 'namespace'>;
  holding?: Holding;
}

export const TOOL_MANAGERS = [HELM_MANAGER, HELM_CONTROLLER, FLUX_MANAGER, ARGO_MANAGER, ARGO_REPLACER];
/** kubectl's commands, and the server's stand-ins for writers that it does not know. */
export const PLACEHOLDER = /^(kubectl(-.*)?|before-first-apply|ancient-changes)$/;
/** Kubernetes' own parts. Some of them apply server-side, and none is anyone's deploy. */
export const KUBERNETES =
  /^(kube-(apiserver|controller-manager|scheduler|aggregator)|kubelet|k3s|clusterrole-aggregation-controller|api-priority-and-fairness-.*|.*-(controller|publisher)\.k8s\.io)$/;

/** Helm adds these to what it sends, and they are most of a small object's entry. */
const HELM_MARKS = FieldSet.of([
  fieldPath('metadata', 'labels', 'app.kubernetes.io/managed-by'),
  ...[RELEASE_NAME, RELEASE_NAMESPACE].map((key) => fieldPath('metadata', 'annotations', key)),
]);
/** A manifest has these, and no entry does. */
const UNTRACKED = FieldSet.of(
  [['apiVersion'], ['kind'], ['status'], ['metadata', 'name'], ['metadata', 'namespace']].map((names) =>
    fieldPath(...names),
  ),
);

export function writersOf(live: KubeObject): Entry[] {
  return entriesOf(live).filter(({ subresource }) => !subresource);
}

/** Whether anyone may apply the object. It is quick, and needs no schema. */
export function mayBeApplied(live: KubeObject): boolean {
  return writersOf(live).some(isApply) || recordedManifest(live) !== undefined || gitOpsOf(live).length > 0;
}

export function claimsOn(live: KubeObject, releases: readonly ReleaseClaim[], schema: Schema): Claims {
  const record = recordedManifest(live);
  const footprintOf = ({ record, holding, entry }: Claimant): FieldSet | undefined => {
    // A client-side upgrade that adopts an object as it is leaves no entry.
    const isUnowned = holding?.identity.apiVersion === identityOf(live).apiVersion && !entry;
    const sent = record ?? (isUnowned ? releaseAround(holding).objects[0] : undefined);
    return sent && entry?.operation !== 'Apply' ? claimsOf(schema, sent) : entry?.fields;
  };
  const named = annotation(live, RELEASE_NAME);
  const helms = releases.toSorted((a, b) => Number(b.release.name === named) - Number(a.release.name === named));
  const tools = [...gitOpsOf(live, record), ...helms.map((claim) => helmOf(claim, live))];
  const people = peopleOf(live, record);
  const [tool] = tools.toSorted((a, b) => byLateness(a.entry, b.entry));
  // A mark that came with someone's manifest was not put there by the tool.
  const isCopied = tool && !tool.entry && tool.tool !== 'helm' && people.length > 0;
  const main =
    tool && !isCopied
      ? tool
      : (people.find((each) => each.record && each.entry?.operation !== 'Apply') ??
        people.toSorted((a, b) => sizeOf(b.entry?.fields) - sizeOf(a.entry?.fields))[0]);
  if (!main) return { rivals: [], former: [] };
  const others = people.filter(
    (other) =>
      other !== main &&
      other.entry &&
      ((main === tool && other.record) || coincide(footprintOf(other), footprintOf(main))),
  );
  const later = others.filter(({ entry }) => main.entry && byLateness(entry, main.entry) < 0);
  const entriesIn = (all: Claimant[]): Entry[] => all.flatMap(({ entry }) => entry ?? []);
  const earlier = others.filter((other) => !later.includes(other));
  if (main === tool) {
    return { applier: main, rivals: [...tools.filter((each) => each !== main), ...later], former: entriesIn(earlier) };
  }
  // The same manifest under a newer name, or by a newer method, has taken the place of the older.
  const [newest = main, ...rest] = [...later.toSorted((a, b) => byLateness(a.entry, b.entry)), main];
  if (newest.entry?.operation === 'Apply') {
    return { applier: newest, rivals: [], former: entriesIn([...rest, ...earlier]) };
  }
  // Few go back to client-side apply, so it is more likely to have been run beside the pipeline.
  return { applier: newest, rivals: earlier, former: [] };
}

function isApply({ manager, operation }: Entry): boolean {
  return operation === 'Apply' && manager !== 'kubectl-last-applied' && !KUBERNETES.test(manager);
}

/** A tool's Apply entry speaks for it, if it has one. */
function entryOf(live: KubeObject, managers: readonly string[]): Entry | undefined {
  const own = writersOf(live).filter(({ manager }) => managers.includes(manager));
  const [latest] = own.toSorted(byLateness);
  return own.find(({ manager, operation }) => operation === 'Apply' && manager === latest?.manager) ?? latest;
}

export function releaseName({ namespace, name }: ReleaseClaim['release']): string {
  return `the Helm release ${namespace}/${name}`;
}

function helmOf({ release, holding }: ReleaseClaim, live: KubeObject): Claimant {
  const name = releaseName(release);
  // A program that has Helm built in writes under its own name.
  const marker = fieldPath('metadata', 'annotations', RELEASE_NAME);
  const embedder = writersOf(live).find(({ manager, fields }) => fields.has(marker) && /helm/i.test(manager));
  const entry = entryOf(live, [HELM_MANAGER, HELM_CONTROLLER]) ?? embedder;
  return { tool: 'helm', name, who: name, entry, holding };
}

function gitOpsOf(live: KubeObject, record?: KubeObject): Claimant[] {
  const found: Claimant[] = [];
  const [kustomization, home] = ['name', 'namespace'].map((part) => label(live, `${FLUX_PREFIX}/${part}`));
  const applied = kustomization ? entryOf(live, [FLUX_MANAGER]) : undefined;
  if (kustomization && applied) {
    const name = `the Flux Kustomization ${home ? `${home}/` : ''}${kustomization}`;
    found.push({ tool: 'flux', name, who: name, entry: applied });
  }
  const application = trackedApplication(live) ?? labelledApplication(live);
  if (application) {
    const name = `the Argo CD Application ${application}`;
    const entry = entryOf(live, [ARGO_MANAGER, ARGO_REPLACER]);
    const isRecorded = entry !== undefined && entry === clientSideEntry(live);
    found.push({ tool: 'argocd', name, who: name, entry, record: isRecorded ? record : undefined });
  }
  return found;
}

/** Those who apply with kubectl, or like it. */
function peopleOf(live: KubeObject, record: KubeObject | undefined): Claimant[] {
  const { namespace } = identityOf(live);
  const where = namespace ? `in ${namespace}` : 'outside namespaces';
  const applies = writersOf(live).filter((entry) => isApply(entry) && !TOOL_MANAGERS.includes(entry.manager));
  const people = applies.map((entry): Claimant => {
    // The server keeps last-applied up to date for this one manager.
    const isKubectl = entry.manager === KUBECTL;
    const who = isKubectl ? '`kubectl apply --server-side`' : `the applier ${entry.manager}`;
    const isCurrent = isKubectl && !clientSideEntry(live);
    return {
      tool: 'kubectl',
      name: `what ${entry.manager} applies ${where}`,
      who,
      entry,
      record: isCurrent ? record : undefined,
    };
  });
  const entry = clientSideEntry(live);
  const isUntracked = !entry && entriesOf(live).every(({ operation }) => operation === 'Update');
  if (record && (entry ? !TOOL_MANAGERS.includes(entry.manager) : isUntracked)) {
    people.unshift({ tool: 'kubectl', name: `what kubectl applies ${where}`, who: '`kubectl apply`', entry, record });
  }
  return people;
}

/** Negative if `a` wrote after `b`. One that owns nothing comes last. */
export function byLateness(a: Entry | undefined, b: Entry | undefined): number {
  if (!a || !b) return Number(!a) - Number(!b);
  // An apply has no time if it found all its values there already.
  const [left = '~', right = '~'] = [a, b].map(
    ({ time, operation }) => time ?? (operation === 'Apply' ? undefined : ''),
  );
  if (left !== right) return left > right ? -1 : 1;
  // Within one second: a later apply has all its fields, and a later update only those that it changed.
  const larger = sizeOf(b.fields) - sizeOf(a.fields);
  return a.operation === 'Apply' && b.operation === 'Apply' ? larger : -larger;
}

export function sizeOf(fields: FieldSet | undefined): number {
  let size = Number(fields?.member === true && fields.children.size === 0);
  for (const child of fields?.children.values() ?? []) size += sizeOf(child);
  return size;
}

/** Whether two sets are much the same manifest. An operator that applies a few fields is no rival. */
function coincide(a: FieldSet | undefined, b: FieldSet | undefined): boolean {
  if (!a || !b) return false;
  const [left, right] = [a, b].map((set) => set.minusSubtrees(UNTRACKED).minus(HELM_MARKS));
  const shared = sizeOf(a.intersect(b).minus(HELM_MARKS));
  return shared > 0 && 2 * shared >= Math.max(sizeOf(left), sizeOf(right));
}
