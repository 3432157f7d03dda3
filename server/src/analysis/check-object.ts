import type { Applier, Prediction } from '../appliers/applier';
import { Unavailable } from '../cluster/cluster';
import { withValue } from '../engine/json';
import { type Identity, identityOf, type KubeObject } from '../engine/object';
import { fieldPath, isWithin } from '../engine/path';
import { isSecret } from '../engine/secret';
import { Assessment } from '../findings/assessment';
import type { Finding } from '../findings/finding';
import { findingsOf } from '../findings/findings';
import { notChecked } from '../findings/not-checked';
import type { Invocation, Situation } from '../findings/situation';
import type { Manifest } from '../manifest/manifest';
import type { Options } from '../options/options';
import type { Connect } from './batch';
import { type Companions, contextOf } from './companions';
import { type Confirmation, confirmed } from './dry-run';
import type { Job } from './jobs';
import { readTarget } from './target';
import { chooseApplier } from './tools/choose';
import { destinationOf, destinationsOf } from './tools/gitops';
import { Undecided } from './tools/lookup';
import { findingFor, unchecked, type Verdict } from './verdict';

const NO_SECRETS = "A snapshot holds no Secret's values. Check Secrets against the live cluster.";
const SEVERAL_DESTINATIONS = notChecked(
  'ambiguous',
  'The objects in --gitops send this to different namespaces. Name one with -n, or give only its governor.',
);
const NO_NAMESPACE = 'Its namespace does not exist. The tool is taken to create it.';
const NO_AUTOSCALERS = 'Autoscalers could not be listed, so one that also sets replicas would be missed.';

export interface Services {
  connect: Connect;
  companions: Companions;
  gitops(paths: readonly string[]): Promise<Manifest[]>;
  /** Lets other work run between the steps of a long check. Without it they run in one go, which takes less memory. */
  giveWay?: () => Promise<void>;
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
  const { cluster, reader } = await services.connect(options);
  Object.assign(known, { context: cluster.context, recordedAt: cluster.recordedAt });
  const gitops = options.gitops ? await services.gitops(options.gitops) : [];
  const namespace = batch.chart?.namespace ?? options.namespace ?? destinationOf(gitops) ?? cluster.namespace;
  const { companions } = services;
  const context = contextOf(cluster, options.context);
  const target = await readTarget(known, { cluster, reader, context, namespace, companions });
  const isDefaulted = known.identity.namespace && !identityOf(job.manifest.object).namespace && !options.namespace;
  if (isDefaulted && destinationsOf(gitops).length > 1) throw new Undecided(SEVERAL_DESTINATIONS);
  if (cluster.recordedAt && isSecret(target.live)) throw new Unavailable('not-recorded', NO_SECRETS);
  if (previous && !target.definition && gitops.length === 0 && stillHolds(previous, known)) return previous;

  const manifest = withValue(job.manifest.object, ['metadata', 'namespace'], known.identity.namespace);
  const choice = await chooseApplier({ reader, options, manifest, target, gitops, chart: batch.chart });
  const { applier, inferred, governor } = choice;
  const situation: Situation = {
    manifest,
    target,
    applier,
    autoscalers: known.autoscalers ?? [],
    plainText: (pointer) => job.manifest.plainText(pointer),
    invocation: invocationOf(job, cluster.context, known.identity),
  };
  const closed = known.namespaceIs === 'absent' && createsNamespace(applier, options) ? undefined : known.namespaceIs;
  if (services.giveWay) await services.giveWay();
  const local = new Assessment(situation, closed && withoutNamespace(manifest, closed, applier));
  const { assessment, note, doubt }: Confirmation = options.dryRun
    ? await confirmed(local, reader, companions.kind(context, known.identity, reader) !== undefined)
    : { assessment: local };
  const unlisted = !known.autoscalers && assessment.setsReplicas ? NO_AUTOSCALERS : undefined;
  const notes = [
    ...(choice.notes ?? []),
    note,
    unlisted,
    batch.note,
    known.namespaceIs && !closed ? NO_NAMESPACE : undefined,
  ].filter((each) => each !== undefined);
  if (services.giveWay) await services.giveWay();
  const findings = findingsOf(assessment);
  const verdict = Object.assign({}, known, {
    assessment,
    inferred,
    governor,
    notes,
    findings,
    outcome: assessment.outcome,
  });
  assessment.shrink();
  return withDoubts(verdict, choice.doubt ?? doubt, job.manifest);
}

/** kubectl depends on nothing but the target. The other tools also read records and settings. */
function stillHolds(previous: Verdict, now: Verdict): boolean {
  const same = (['context', 'kind', 'live', 'namespaceIs'] as const).every((key) => previous[key] === now[key]);
  const sameAutoscalers = previous.autoscalers?.join() === now.autoscalers?.join();
  const sameNamespace = previous.identity.namespace === now.identity.namespace;
  return same && sameAutoscalers && sameNamespace && previous.assessment?.applier.tool === 'kubectl';
}

/** Argo CD and Flux are commonly set up to, in ways that are not modelled. */
function createsNamespace({ tool }: Applier, { createNamespace = false }: Options): boolean {
  return tool === 'helm' ? createNamespace : tool !== 'kubectl';
}

function withoutNamespace(sent: KubeObject, state: 'absent' | 'terminating', { tool }: Applier): Prediction {
  const remedy =
    tool === 'helm' ? 'Check -n, or add --create-namespace' : 'Create it first, or put it in the same input';
  const { namespace = '' } = identityOf(sent);
  const detail =
    state === 'absent'
      ? `is ${namespace}, which does not exist. ${remedy}`
      : `is ${namespace}, which is being deleted and takes no new objects. Wait, and create it again`;
  const path = fieldPath('metadata', 'namespace');
  return { sent, result: { status: 'invalid', problems: [{ cause: 'invalid-value', path, detail }] } };
}

function invocationOf({ options, batch, manifest }: Job, context: string, { namespace }: Identity): Invocation {
  const implied = !batch.chart && namespace && !identityOf(manifest.object).namespace;
  const input = [...batch.input, ...(implied ? [`--namespace=${namespace}`] : [])];
  return { input, context, kubeconfig: options.kubeconfig };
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
