import type { LiveReferences } from '../consequences/live-references';
import type { Unverified } from '../engine/admission/unverified';
import { at, type JsonObject, objectAt } from '../engine/json';
import type { Kind } from '../engine/kind';
import { entriesOf } from '../engine/managed-fields';
import { type Identity, identityOf, type KubeObject } from '../engine/object';
import { owned } from '../engine/owned';
import { schemaOf } from '../engine/schema';
import { serverSideApply } from '../engine/writes/apply';
import { wantsDefinition } from '../engine/writes/versions';
import { refused } from '../findings/apply-rejected';
import { Assessment, type Invocation } from '../findings/assessment';
import { CONTROLLER_CONTENDS } from '../findings/controller-contends';
import { DRIFT_REVERTED } from '../findings/drift-reverted';
import { type Finding, findingOf } from '../findings/finding';
import { findingsOf } from '../findings/findings';
import { described } from '../findings/fixes/titles';
import { Trial } from '../findings/fixes/trial';
import { capitalised } from '../findings/wording';
import type { Options } from '../options/options';
import { type Step, unchecked, untouched } from '../plan/step';
import { withCurrentVersion } from '../tools/kubectl/record';
import type { Applier } from '../tools/send/applier';
import type { AuditScope, Deployer, DeployRecord } from '../units/records';
import { autoscalersOf } from '../world/autoscalers';
import { definitionOf, timestamp } from '../world/site';
import { findingFor, required } from '../world/world';
import { type Deployers, sortDeployers } from './deployers';
import { deployFindings, notesOnEdits, ownershipFindings } from './findings';
import { changesTool, type Redeploy } from './redeploy';

/** What auditing any object of one run needs. */
export interface Auditor extends AuditScope {
  options: Options;
  /** Whether one object was asked for by its name. */
  isNamed: boolean;
  invocation: Invocation;
  redeploy: Redeploy;
  references: LiveReferences;
}

export interface AuditedObject {
  step: Step;
  /** Absent if nobody applies it. */
  deployer?: Deployer;
  /** What its fixes are tried on. With no record, that is an apply of the fields that its deployer owns. */
  assessment?: Assessment;
}

const NO_RECORD: Unverified = {
  type: 'read',
  name: 'record',
  message:
    'A server-side applier keeps no record of its values, so it cannot be told what its next apply changes back. ' +
    'Only ownership was audited. Run `applylens check` on its sources for the rest.',
};

/** Undefined for an object that nobody applies, and that has nothing wrong with it. It never rejects. */
export async function auditObject(
  live: KubeObject,
  claims: readonly Deployer[],
  auditor: Auditor,
): Promise<AuditedObject | undefined> {
  const { world } = auditor;
  const identity = identityOf(live);
  const all = claims.length > 0 ? claims : toAdopt(live, auditor);
  if (all.length === 0 && entriesOf(live).every(({ apiVersion }) => apiVersion === identity.apiVersion)) {
    return undefined;
  }
  let [deployer] = all;
  try {
    const kind = await world.reader.kind(identity.apiVersion, identity.kind);
    const deployers = sortDeployers(all, schemaOf(kind));
    deployer = deployers.current;
    const record = deployer?.record;
    const audited =
      deployer && record && kind.resource.servedAt.includes(identityOf(record.manifest).apiVersion)
        ? await withRecord(live, { ...deployers, current: deployer }, record, auditor)
        : await withoutRecord(live, kind, deployers, auditor);
    if (!deployer && audited.step.findings.length === 0) return undefined;
    return { ...audited, deployer, step: await auditor.references.addTo(audited.step, live, kind) };
  } catch (error) {
    return { deployer, step: unchecked(world.addressOf(identity), findingFor(error)) };
  }
}

/** An object that a record has, and the cluster no longer does. */
export async function auditMissing(identity: Identity, deployer: Deployer, { world }: Auditor): Promise<AuditedObject> {
  const address = world.addressOf(identity);
  const kind = required(await world.kind(identity), 'It is not known whether the cluster has this object.');
  if (!kind) return { deployer, step: { ...unchecked(address, unserved(deployer, identity)), outcome: 'rejected' } };
  const message = `${capitalised(deployer.who)} has this object, and the cluster no longer does. The next upgrade will create it again.`;
  const advice = [{ title: `To keep it gone, remove it from ${deployer.source.name}`, preferred: false }];
  // A Job that removes itself is gone in the ordinary way.
  const expires = at(deployer.record?.manifest, 'spec', 'ttlSecondsAfterFinished') !== undefined;
  const severity = expires ? 'information' : undefined;
  const findings = [findingOf(DRIFT_REVERTED, { severity, path: [], message, managers: [], advice })];
  const step = untouched(address, { kind, live: undefined, autoscalers: [] });
  return { deployer, step: { ...step, outcome: 'create', findings } };
}

/** Of the objects that nobody applies, `--release` is meant for one that is named, and those that `kubectl create` made. */
function toAdopt(live: KubeObject, { options, isNamed }: Auditor): Deployer[] {
  const isCreated = entriesOf(live).some(({ manager }) => manager === 'kubectl-create');
  if (options.release === undefined || !(isNamed || isCreated)) return [];
  const { namespace } = identityOf(live);
  const unit = `what nobody applies ${namespace ? `in ${namespace}` : 'outside namespaces'}`;
  return [{ tool: 'kubectl', unit, who: unit, serverSide: false, source: { name: 'the manifest' } }];
}

/** Applies the record again, as a check would apply a file. */
async function withRecord(
  live: KubeObject,
  deployers: Deployers & { current: Deployer },
  record: DeployRecord,
  auditor: Auditor,
): Promise<AuditedObject> {
  const { options, toolManagers, invocation } = auditor;
  const { current } = deployers;
  const manifest = withCurrentVersion(record.manifest, live, options.serverSide === true || current.serverSide);
  const step = await auditor.redeploy(manifest, live, current);
  if (!step.assessment) return { step };
  const found = deployFindings(step.assessment, step.findings);
  const move = { changesTool: changesTool(current, options), toolManagers };
  const findings = [...found, ...ownershipFindings(step.assessment, deployers, found, move)];
  step.assessment.shrink();
  const { situation, prediction } = step.assessment;
  const assessment = new Assessment({ ...situation, invocation, source: current.source }, prediction);
  return { step: { ...step, assessment, findings, basis: 'read' }, assessment };
}

/** Nothing can be said of the values, but the deployer's entry still shows which fields its manifest has. */
async function withoutRecord(
  live: KubeObject,
  kind: Kind,
  deployers: Deployers,
  auditor: Auditor,
): Promise<AuditedObject> {
  const { world, options, toolManagers, invocation } = auditor;
  const { current } = deployers;
  const identity = identityOf(live);
  const autoscalers = current ? (await autoscalersOf(world, kind, identity)).names : [];
  const definition = wantsDefinition({ kind, live }) ? await definitionOf(world, kind) : undefined;
  const target = { kind, live, definition, now: timestamp() };
  const manifest = ownedPart(live, kind, current);
  const situation = { manifest, target, applier: applierOf(current), autoscalers, invocation, source: current?.source };
  const assessment = new Assessment(situation, { sent: manifest, result: { status: 'stored', object: live } });
  const contends = assessment.applier.serverSide ? (CONTROLLER_CONTENDS.find?.(assessment, new Set()) ?? []) : [];
  const found = contends.map((each) => findingOf(CONTROLLER_CONTENDS, each));
  const ownership = ownershipFindings(assessment, deployers, found, { changesTool: false, toolManagers });
  const findings = withFixes([...found, ...ownership], assessment);
  const step = { ...untouched(world.addressOf(identity), { kind, live, autoscalers }), findings };
  if (!current) return { step, assessment };
  if (current.unread) {
    return { step: { ...step, outcome: 'unknown', findings: [...findings, current.unread] }, assessment };
  }
  const refusals = current.record
    ? [unserved(current, identityOf(current.record.manifest))]
    : options.release === undefined
      ? []
      : await adoptionRefusals(manifest, live, current, auditor);
  const outcome = refusals.length > 0 ? 'rejected' : 'unchanged';
  const notes = notesOnEdits(live, current.entry);
  const unverified = current.record ? [] : [NO_RECORD];
  return {
    step: { ...step, outcome, findings: [...refusals, ...findings], notes, unverified },
    assessment,
  };
}

/** Whatever the chart will say, a release refuses an object that lacks its marks. */
async function adoptionRefusals(
  manifest: KubeObject,
  live: KubeObject,
  deployer: Deployer,
  { redeploy, invocation }: Auditor,
): Promise<Finding[]> {
  const { assessment, findings } = await redeploy(manifest, live, deployer);
  if (!assessment?.prediction.marks) return [];
  const refusals = findings.filter(({ code }) => code === 'apply-rejected');
  return withFixes(refusals, assessment.with({ invocation }));
}

/** For a step that has no prediction, on which a report could try the fixes later. */
function withFixes(findings: readonly Finding[], assessment: Assessment): Finding[] {
  const trial = new Trial(assessment, findingsOf);
  return findings.map(({ fixes, ...finding }) => ({ ...finding, advice: described(fixes?.(trial) ?? [], assessment) }));
}

/** The live values of the fields that a deployer owns. */
function ownedPart(live: KubeObject, kind: Kind, deployer: Deployer | undefined): KubeObject {
  const part = deployer?.entry ? (owned(schemaOf(kind), live, deployer.entry.fields) as JsonObject) : {};
  const { apiVersion, namespace, name } = identityOf(live);
  const metadata = { ...objectAt(part, 'metadata'), name, ...(namespace ? { namespace } : {}) };
  return { ...part, apiVersion, kind: kind.resource.kind, metadata };
}

/** All that an entry shows of how its manager applies. Flux and Argo CD force, and a person usually does not. */
function applierOf(deployer: Deployer | undefined): Applier {
  const serverSide = deployer?.entry?.operation === 'Apply';
  const [manager, force] = [deployer?.entry?.manager ?? 'kubectl-patch', serverSide && !deployer?.isByHand];
  const predict: Applier['predict'] = (sent, target) => ({
    sent,
    result: serverSide
      ? serverSideApply(sent, target, { manager, force })
      : { status: 'stored', object: target.live ?? sent },
  });
  return {
    tool: deployer?.tool ?? 'kubectl',
    serverSide,
    manager,
    force,
    subject: capitalised(deployer?.who ?? ''),
    predict,
  };
}

function unserved({ who, record }: Deployer, { apiVersion, kind }: Identity): Finding {
  const why = `Its record has ${kind} at ${apiVersion}, which the cluster no longer serves.`;
  return {
    ...refused(`The next deploy by ${who}`, why),
    advice: record && [{ title: record.whenUnserved, preferred: false }],
  };
}
