import { Unavailable } from '../cluster/cluster';
import type { Unverified } from '../engine/admission/unverified';
import { withValue } from '../engine/json';
import { identityOf } from '../engine/object';
import { isSecret } from '../engine/secret';
import { chooseApplier, destinationOf, destinationsOf, idleFlags } from '../tools/choose';
import { UNLISTED_AUTOSCALERS } from '../world/autoscalers';
import { confirmed } from '../world/dry-run';
import { findingFor, type Moment } from '../world/world';
import { readSite, type Site } from '../world/site';
import type { Invocation, Situation } from '../findings/assessment';
import { notChecked, Undecided } from '../findings/not-checked';
import { type Address, fails, type Step, unchecked } from '../plan/step';
import { doubtsAbout, type Draft, draftOf, gravestDraft, writeStep } from '../plan/write';
import type { Scene } from '../units/scene';
import type { Choice, GivenDefinition, ApplyStyle } from '../units/tool';
import { earlierStep, keepStep, termsOfJob } from './earlier-answers';
import type { Job } from './jobs';
import { type KindLookup, lateKind } from './late-kind';

const NO_SECRETS = "A snapshot holds no Secret's values. Check Secrets against the live cluster.";
const SEVERAL_DESTINATIONS =
  'The objects in --gitops send this to different namespaces. Name one with -n, or give only the one that deploys it.';

const UNLISTED_DEPLOYERS: Unverified = {
  type: 'read',
  name: 'Kustomization or Application',
  message:
    'This user is not allowed to list what Flux and Argo CD deploy. If one of them deploys this file, it may do so to another namespace, or with other values.',
};

const UNKNOWN_SCHEMA: Unverified = {
  type: 'read',
  name: 'CustomResourceDefinition',
  message: 'The repository does not hold the CRDs of some kinds, so only a cluster can validate their objects.',
  reason: 'offline',
};

/** One object to send, and the moment of the deploy at which that happens. */
export interface ObjectRequest extends KindLookup {
  job: Job;
  scene: Scene;
  moment: Moment;
}

/** One object's step, and what it was worked out from. */
export interface ObjectAnswer {
  step: Step;
  site?: Site;
  choice?: Choice;
}

interface Help {
  style?: ApplyStyle;
  /** Lets other work run between the steps of a long check. Without it they run in one go, which takes less memory. */
  giveWay?: () => Promise<void>;
}

/** Reads what one object needs, and predicts its apply. It never rejects. */
export async function planObject(request: ObjectRequest, { style, giveWay }: Help = {}): Promise<ObjectAnswer> {
  const { job, scene } = request;
  const { manifest, options } = job;
  // These two grow as the check goes on, so that a late failure still leaves owners to show.
  let address: Address = { identity: identityOf(manifest.object) };
  let site: Site | undefined;
  if (manifest.fragment) return { step: unchecked(address, notChecked('fragment', manifest.fragment)) };
  try {
    const live = await scene.connect(options);
    const world = live.at(request.moment);
    address = world.addressOf(address.identity);
    const givenDefinitions = options.gitops && !job.choose ? await scene.givenDefinitions(options.gitops) : [];
    const usual = (): string => namespaceOf(job, givenDefinitions) ?? world.cluster.namespace;
    const tooEarly = await lateKind(address, usual, world, request);
    if (tooEarly) return { step: tooEarly };
    const kind = await world.requireKind(address.identity);
    const namespace = kind.resource.namespaced ? usual() : undefined;
    address = world.addressOf({ ...address.identity, namespace });
    const object = withValue(manifest.object, ['metadata', 'namespace'], namespace);
    // Of several definitions it is not known yet which one deploys this object.
    const user = (givenDefinitions.length === 1 ? givenDefinitions[0]?.user : undefined) ?? job.user;
    site = await readSite(object, kind, world, user);
    if (address.recordedAt && isSecret(site.live)) throw new Unavailable('not-recorded', NO_SECRETS);
    const { host } = scene.workspace;
    const kuberc = await host.kuberc?.();
    const lookup = {
      world: live,
      options,
      givenDefinitions,
      style,
      kuberc,
      manifest: object,
      isUnplaced:
        namespace !== undefined &&
        !kind.isAssumed &&
        !(identityOf(manifest.object).namespace ?? job.contents.namespace),
      target: site.target,
      chart: job.contents.chart,
    };
    const choice = await (job.choose?.(lookup) ?? chooseApplier(lookup, scene.tools));
    const isRepeatable = job.terms !== '' && givenDefinitions.length === 0 && !options.dryRun;
    const premises = isRepeatable
      ? { object: manifest.object, terms: termsOfJob(job, address, [style, host.shell]), site, choice }
      : undefined;
    const earlier = premises && earlierStep(premises);
    if (earlier) return { step: earlier, site, choice };
    const situation: Situation = {
      manifest: object,
      target: choice.anew ? { ...site.target, live: undefined } : site.target,
      secrets: manifest.secrets,
      random: manifest.uncertain?.filter(({ isRandom }) => isRandom).map(({ pointer }) => pointer),
      applier: choice.applier,
      autoscalers: site.autoscalers,
      plainText: (pointer) => manifest.plainText(pointer),
      invocation: { ...invocationOf(job, address), shell: host.shell },
    };
    if (giveWay) await giveWay();
    let draft = choice.candidates
      ? gravestDraft(situation, choice.candidates)
      : draftOf(situation, site.namespaceState);
    if (options.dryRun) {
      draft = await confirmed(draft, world.reader, (await world.definedKind(address.identity)) !== undefined);
    }
    if (giveWay) await giveWay();
    const step = writeStep(address, withRemarks(draft, choice, site, job), choice.basis ?? 'said');
    // A refusal can quote a line that has not been found yet.
    if (premises && !(fails(step) && manifest.findLines)) keepStep(premises, step);
    return { step, site, choice };
  } catch (error) {
    return { step: unchecked(address, findingFor(error), site) };
  }
}

/** Undefined if nothing but the context says. */
function namespaceOf(
  { manifest, contents, options }: Job,
  givenDefinitions: readonly GivenDefinition[],
): string | undefined {
  const said = identityOf(manifest.object).namespace ?? contents.namespace ?? options.namespace;
  if (said === undefined && destinationsOf(givenDefinitions).length > 1) {
    throw new Undecided('ambiguous', SEVERAL_DESTINATIONS);
  }
  return said ?? destinationOf(givenDefinitions);
}

function withRemarks(draft: Draft, choice: Choice, site: Site, job: Job): Draft {
  const { manifest, contents, options, mayBeDeployed } = job;
  const { assessment } = draft;
  const unlisted = !site.knowsAutoscalers && assessment.setsReplicas ? [UNLISTED_AUTOSCALERS] : [];
  if (site.kind.isAssumed) unlisted.push(UNKNOWN_SCHEMA);
  if (mayBeDeployed && choice.basis === 'guessed') unlisted.push(UNLISTED_DEPLOYERS);
  return {
    ...draft,
    notes: [
      ...(choice.notes ?? []),
      ...idleFlags(options, assessment.applier),
      ...draft.notes,
      ...(manifest.notes ?? []),
      ...contents.notes,
    ],
    unverified: [...(choice.unverified ?? []), ...site.unverified, ...unlisted, ...draft.unverified],
    doubts: [
      ...doubtsAbout(
        assessment,
        manifest.uncertain?.filter(({ isRandom }) => !isRandom),
      ),
      ...(choice.doubt ? [choice.doubt] : draft.doubts),
    ],
  };
}

function invocationOf({ options, contents, manifest }: Job, { identity, context, aim }: Address): Invocation {
  const { namespace } = identity;
  const isImplied = !contents.chart && namespace && !identityOf(manifest.object).namespace;
  const input = [...contents.input, ...(isImplied ? [`--namespace=${namespace}`] : [])];
  return { input, context, aim, kubeconfig: options.kubeconfig };
}
