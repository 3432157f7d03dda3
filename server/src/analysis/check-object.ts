import { Unavailable } from '../cluster/cluster';
import { withValue } from '../engine/json';
import { type Identity, identityOf } from '../engine/object';
import { isSecret } from '../engine/secret';
import { Assessment } from '../findings/assessment';
import { findingsOf } from '../findings/findings';
import { notChecked } from '../findings/not-checked';
import type { Invocation, Situation } from '../findings/situation';
import type { Manifest } from '../manifest/manifest';
import type { Connect } from './batch';
import { type Companions, contextOf } from './companions';
import { withDoubts } from './doubts';
import { type Confirmation, confirmed } from './dry-run';
import type { Job } from './jobs';
import { namespaceEffect } from './namespace';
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
  const home = namespaceEffect(known.namespaceIs, manifest, applier, options);
  if (services.giveWay) await services.giveWay();
  const local = new Assessment(situation, home.refusal);
  const { assessment, note, doubt }: Confirmation = options.dryRun
    ? await confirmed(local, reader, companions.kind(context, known.identity, reader) !== undefined)
    : { assessment: local };
  const unlisted = !known.autoscalers && assessment.setsReplicas ? NO_AUTOSCALERS : undefined;
  const notes = [...(choice.notes ?? []), note, unlisted, batch.note, home.note].filter((each) => each !== undefined);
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

function invocationOf({ options, batch, manifest }: Job, context: string, { namespace }: Identity): Invocation {
  const implied = !batch.chart && namespace && !identityOf(manifest.object).namespace;
  const input = [...batch.input, ...(implied ? [`--namespace=${namespace}`] : [])];
  return { input, context, kubeconfig: options.kubeconfig };
}
