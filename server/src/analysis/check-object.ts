import type { Prediction } from '../appliers/applier';
import { Unavailable } from '../cluster/cluster';
import { equal, withValue } from '../engine/json';
import type { Kind } from '../engine/kind';
import { groupOf, type Identity, identityOf } from '../engine/object';
import { fieldPath, isWithin } from '../engine/path';
import { isSecret } from '../engine/secret';
import type { Target } from '../engine/write';
import { wantsDefinition } from '../engine/writes/versions';
import { Assessment } from '../findings/assessment';
import type { Finding } from '../findings/finding';
import { findingsOf } from '../findings/findings';
import { notChecked } from '../findings/not-checked';
import type { Invocation, Situation } from '../findings/situation';
import type { Manifest } from '../manifest/manifest';
import type { Options } from '../options/options';
import type { Batch, Connect, Connection } from './batch';
import type { Companions } from './companions';
import { confirmed } from './dry-run';
import { autoscalersOf, definitionOf, lacksNamespace } from './surroundings';
import { chooseApplier } from './tools/choose';
import { destinationOf } from './tools/gitops';
import { ifReadable, Undecided } from './tools/lookup';
import { findingFor, unchecked, type Verdict } from './verdict';

export interface Job {
  manifest: Manifest;
  options: Options;
  batch: Batch;
}

export interface Services {
  connect: Connect;
  companions: Companions;
  gitops(paths: readonly string[]): Promise<Manifest[]>;
}

/** Reads what one object needs, and predicts its apply. It never rejects. `previous` is kept if nothing changed. */
export async function checkObject(job: Job, services: Services, previous?: Verdict): Promise<Verdict> {
  const known: Verdict = { identity: identityOf(job.manifest.object), outcome: 'unknown', findings: [], notes: [] };
  if (job.manifest.fragment) return unchecked(known, notChecked('fragment', job.manifest.fragment));
  try {
    return await check(job, services, known, previous);
  } catch (error) {
    return unchecked(known, findingFor(error));
  }
}

async function check(job: Job, services: Services, known: Verdict, previous: Verdict | undefined): Promise<Verdict> {
  const { options, batch } = job;
  const connection = await services.connect(options);
  const { cluster, reader } = connection;
  Object.assign(known, { context: cluster.context, recordedAt: cluster.recordedAt });
  const gitops = options.gitops ? await services.gitops(options.gitops) : [];
  const namespace = batch.chart?.namespace ?? options.namespace ?? destinationOf(gitops) ?? cluster.namespace;
  const target = await readTarget(job, services, connection, known, namespace);
  if (cluster.recordedAt && isSecret(target.live)) {
    throw new Unavailable(
      'not-recorded',
      "A snapshot holds no Secret's values. Check Secrets against the live cluster.",
    );
  }
  const manifest = withValue(job.manifest.object, ['metadata', 'namespace'], known.identity.namespace);
  const {
    applier,
    inferred,
    notes = [],
    doubt,
    governor,
  } = await chooseApplier({ reader, options, manifest, target, gitops, chart: batch.chart });
  const homeless =
    applier.tool === 'kubectl' && !target.live
      ? await missingNamespace(job, services, connection, known.identity)
      : undefined;
  if (
    previous?.assessment &&
    applier.tool === 'kubectl' &&
    target.live &&
    isStill(previous, known, applier.subject) &&
    !options.dryRun
  )
    return previous;

  const situation: Situation = {
    manifest,
    target,
    applier,
    autoscalers: known.autoscalers ?? [],
    plainText: (pointer) => job.manifest.plainText(pointer),
    invocation: invocationOf(job, connection, known.identity),
  };
  const local = new Assessment(situation, homeless && { sent: manifest, result: homeless });
  const { assessment, note } = options.dryRun ? await confirmed(local, reader) : { assessment: local, note: undefined };
  const verdict = {
    ...known,
    assessment,
    inferred,
    governor,
    outcome: assessment.outcome,
    findings: findingsOf(assessment),
  };
  verdict.notes.push(...notes, ...(note ? [note] : []));
  if (!known.autoscalers && assessment.setsReplicas)
    verdict.notes.push('Autoscalers could not be listed, so one that also sets replicas would be missed.');
  return withDoubts(verdict, doubt, job.manifest);
}

/** Fills in `known` on the way, so that a later failure still leaves the owners to show. */
async function readTarget(
  { options }: Job,
  { companions }: Services,
  { cluster, reader }: Connection,
  known: Verdict,
  usual: string,
): Promise<Target> {
  const { apiVersion, kind: kindName, name } = known.identity;
  const defined = companions.kind(options.context, known.identity, reader);
  const kind = await (defined ?? reader.kind(apiVersion, kindName));
  const namespace = kind.resource.namespaced ? (known.identity.namespace ?? usual) : undefined;
  Object.assign(known, { kind, identity: { ...known.identity, namespace } });
  const inInput = companions.autoscalers(options.context, namespace ?? '', cluster.namespace);
  const [live, autoscalers] = await Promise.all([
    defined && !(await isInstalled(reader, kind)) ? undefined : reader.get(kind.resource, namespace, name),
    autoscalersOf(reader, kind, known.identity, inInput),
  ]);
  Object.assign(known, { live: live ?? null, autoscalers });
  const definition = wantsDefinition({ kind, live }) ? await definitionOf(reader, kind) : undefined;
  return { kind, live, definition, now: timestamp() };
}

/** Whether the cluster has a kind that the input defines. If it has it at other versions only, objects may exist unseen. */
async function isInstalled(reader: Connection['reader'], { resource }: Kind): Promise<boolean> {
  const installed = await ifReadable(reader.resource(`${resource.plural}.${groupOf(resource.apiVersion)}`));
  if (!installed || installed.servedAt.includes(resource.apiVersion)) return installed !== undefined;
  throw new Undecided(
    notChecked('beyond-model', `The cluster does not serve ${resource.apiVersion} yet. Apply the CRD first.`),
  );
}

async function missingNamespace(
  { options }: Job,
  { companions }: Services,
  { reader }: Connection,
  { namespace }: Identity,
): Promise<Prediction['result'] | undefined> {
  if (!namespace || companions.hasNamespace(options.context, namespace) || !(await lacksNamespace(reader, namespace)))
    return undefined;
  const detail = `the namespace ${namespace} does not exist. Create it first, or put it in the same input`;
  return {
    status: 'invalid',
    problems: [{ cause: 'invalid-value', path: fieldPath('metadata', 'namespace'), detail }],
  };
}

function isStill(previous: Verdict, now: Verdict, subject: string): boolean {
  const sameAutoscalers = equal(previous.autoscalers?.slice(), now.autoscalers?.slice());
  return (
    previous.live === now.live &&
    previous.kind === now.kind &&
    sameAutoscalers &&
    previous.assessment?.applier.subject === subject
  );
}

function invocationOf({ options, batch, manifest }: Job, { cluster }: Connection, { namespace }: Identity): Invocation {
  const implied = !batch.chart && namespace && !identityOf(manifest.object).namespace;
  return {
    input: [...batch.input, ...(implied ? [`--namespace=${namespace}`] : [])],
    context: cluster.context,
    kubeconfig: options.kubeconfig,
  };
}

/** What is known stays in the report, but an answer with a hole in it is `unknown`. */
function withDoubts(verdict: Verdict, doubt: Finding | undefined, { object, uncertain = [] }: Manifest): Verdict {
  const { assessment } = verdict;
  const unsure = uncertain.flatMap(({ pointer, why }) => {
    const path = assessment?.schema.pathOf(object, pointer) ?? [];
    return verdict.live || path.length === 0 ? [notChecked('beyond-model', why, path)] : [];
  });
  if (!doubt && unsure.length === 0) return verdict;
  const sure = verdict.findings.filter(
    ({ path }) => !unsure.some((hole) => hole.path.length > 0 && isWithin(path, hole.path)),
  );
  const refused =
    verdict.outcome === 'rejected' &&
    !doubt &&
    unsure.every(({ path }) => path.length > 0) &&
    sure.some(({ severity }) => severity === 'error');
  return {
    ...verdict,
    outcome: refused ? 'rejected' : 'unknown',
    findings: [...sure, ...unsure, ...(doubt ? [doubt] : [])],
  };
}

export function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+/, '');
}
