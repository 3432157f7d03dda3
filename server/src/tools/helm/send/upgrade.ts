import { objectAt, withValue } from '../../../engine/json';
import type { Kind } from '../../../engine/kind';
import type { Entry } from '../../../engine/managed-fields';
import { groupOf, type KubeObject } from '../../../engine/object';
import type { Target } from '../../../engine/write';
import { adoptEntries } from '../../../engine/writes/adopt';
import { serverSideApply } from '../../../engine/writes/apply';
import { patchThreeWay, patchTwoWay } from '../../../engine/writes/patch';
import { replace } from '../../../engine/writes/update';
import type { Applier, Prediction } from '../../send/applier';
import { type Marks, missingMarks, withMarks } from '../../send/marks';

export const HELM_MANAGER = 'helm';
export const HELM_CONTROLLER = 'helm-controller';
export const RELEASE_NAME = 'meta.helm.sh/release-name';
export const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';

/** What moves a Flux HelmRelease to server-side apply. */
export const FLUX_SERVER_SIDE = '`spec.upgrade.serverSideApply: enabled`';

const SENDS_CHANGES_ONLY =
  'Helm sends only what changed in the chart for this kind, and never looks at the live object';

/** One `helm upgrade --install`, as it bears on one object. */
export interface HelmUpgrade {
  release: string;
  namespace: string;
  serverSide: boolean;
  force: boolean;
  /** False if this is an install. */
  installed: boolean;
  /** The object in the revision that the upgrade starts from, if that has it. */
  base?: KubeObject;
  /** Set if the record could not be read, and `base` is worked out from what Helm owns. */
  guessed?: boolean;
  /** Whether Helm first moves its client-side entry into its Apply entry. */
  migrates: boolean;
  /** Why Helm refuses to start, as a clause. */
  blocked?: string;
  /** The flags that the user gave, for the command's name. */
  flags: string[];
  takesOwnership?: boolean;
  /** Whether a client-side upgrade replaces objects whole. */
  replaces?: boolean;
  createsNamespace?: boolean;
  controller?: HelmController;
}

/** How Flux's helm-controller differs from the Helm CLI. It also forces every server-side apply. */
export interface HelmController {
  marks: Marks;
  /** Whether its hooks get those marks too. */
  marksHooks: boolean;
  takesOwnership: boolean;
  /** Whether a client-side upgrade replaces objects whole. */
  replaces: boolean;
  heals?: string;
}

type Sending = Pick<Prediction, 'result' | 'request' | 'adopted' | 'leavesAlone'>;

export function helm(upgrade: HelmUpgrade): Applier {
  const { serverSide, controller } = upgrade;
  const force = serverSide && (upgrade.force || controller !== undefined);
  const flags = upgrade.force ? [...upgrade.flags, '--force-conflicts'] : upgrade.flags;
  const common = {
    serverSide,
    force,
    manager: managerOf(upgrade),
    keepsRecord: true,
    guessesRecord: upgrade.guessed && !serverSide,
    serverSideMove: serverSide
      ? undefined
      : () => ({
          applier: helm({ ...upgrade, serverSide: true }),
          how: controller ? `sets ${FLUX_SERVER_SIDE}` : 'moves to --server-side=true',
        }),
    predict: (manifest: KubeObject, target: Target) => predict({ ...upgrade, force }, manifest, target),
  };
  if (controller) return { ...common, tool: 'flux', subject: 'A Flux Helm upgrade', heals: controller.heals };
  return {
    ...common,
    tool: 'helm',
    subject: `\`${['helm upgrade', ...flags].join(' ')}\``,
    words: ['helm', 'upgrade', '--install', ...flags],
    namespaceAdvice: upgrade.createsNamespace ? undefined : 'Check -n, or add --create-namespace',
    forced: serverSide && !force ? () => helm({ ...upgrade, force: true }) : undefined,
  };
}

/** For hooks and crds/, which Helm creates apart from the release. `exists` says why a client-side create fails. */
export function helmAside(upgrade: HelmUpgrade, exists: string): Applier {
  const options = { manager: managerOf(upgrade), force: false };
  const predict = (manifest: KubeObject, target: Target): Prediction => {
    const sent = upgrade.controller?.marksHooks ? withMarks(manifest, upgrade.controller.marks) : manifest;
    if (upgrade.blocked) return refusal(sent, upgrade.blocked);
    if (upgrade.serverSide) {
      return { sent, result: serverSideApply(sent, target, options), request: { type: 'apply', body: sent } };
    }
    if (target.live) return refusal(sent, exists);
    return { sent, result: replace(sent, target, options), request: { type: 'create', body: sent } };
  };
  return { ...helm(upgrade), force: false, forced: undefined, guessesRecord: false, predict };
}

/** Client-side, Helm looks at the live object only for Kubernetes' own types. It does not know OpenShift's. */
export function mergesThreeWays({ builtIn, resource }: Kind): boolean {
  const group = groupOf(resource.apiVersion);
  return builtIn && resource.kind !== 'APIService' && (!group.includes('.') || group.endsWith('.k8s.io'));
}

function takesOwnership(upgrade: HelmUpgrade): boolean {
  return (upgrade.controller ?? upgrade).takesOwnership === true;
}

function managerOf({ controller }: HelmUpgrade): string {
  return controller ? HELM_CONTROLLER : HELM_MANAGER;
}

export function releaseMarks(release: string, namespace: string): Required<Marks> {
  return {
    labels: { 'app.kubernetes.io/managed-by': 'Helm' },
    annotations: { [RELEASE_NAME]: release, [RELEASE_NAMESPACE]: namespace },
  };
}

/** Undefined if the object has the marks by which a release adopts it. */
export function whyNotAdopted(live: KubeObject, release: string, namespace: string): string | undefined {
  const faults = missingMarks(live, releaseMarks(release, namespace));
  if (faults.length === 0) return undefined;
  return `The object exists and is not part of the release ${release}: ${faults.join('; ')}`;
}

function predict(upgrade: HelmUpgrade, manifest: KubeObject, target: Target): Prediction {
  const { release, namespace, base, blocked, controller } = upgrade;
  const marks = releaseMarks(release, namespace);
  const sent = withMarks(withMarks(withNullsAsText(manifest), controller?.marks ?? {}), marks);
  if (blocked) return refusal(sent, blocked);
  // At another apiVersion Helm takes the object for a new one here, though it then merges from the old one.
  const isNew = !base || base.apiVersion !== manifest.apiVersion;
  const why = target.live && isNew && !takesOwnership(upgrade) && whyNotAdopted(target.live, release, namespace);
  if (why) return { ...refusal(sent, why), marks: { metadata: marks } };
  return { sent, base, ...(upgrade.serverSide ? sendServerSide : sendClientSide)(upgrade, sent, target) };
}

function refusal(sent: KubeObject, detail: string): Prediction {
  return { sent, result: { status: 'invalid', problems: [{ cause: 'tool', path: [], detail }] } };
}

/** Helm reads labels and annotations as maps of strings to add its own, which turns a null into "". */
function withNullsAsText(manifest: KubeObject): KubeObject {
  const nulls = ['labels', 'annotations'].flatMap((map) =>
    Object.entries(objectAt(manifest, 'metadata', map) ?? {})
      .filter(([, value]) => value === null)
      .map(([key]) => ['metadata', map, key]),
  );
  return nulls.reduce((object, pointer) => withValue(object, pointer, ''), manifest);
}

function sendServerSide(upgrade: HelmUpgrade, sent: KubeObject, target: Target): Sending {
  const manager = managerOf(upgrade);
  const isClientSide = (entry: Entry): boolean => entry.manager === manager && entry.operation === 'Update';
  const migrated = target.live && upgrade.migrates ? adoptEntries(target.live, manager, isClientSide) : undefined;
  const live = migrated?.object ?? target.live;
  const result = serverSideApply(sent, { ...target, live }, { manager, force: upgrade.force });
  return { result, adopted: migrated?.adopted, request: { type: 'apply', body: sent } };
}

function sendClientSide(upgrade: HelmUpgrade, sent: KubeObject, target: Target): Sending {
  const { base, installed, controller } = upgrade;
  const { kind, live } = target;
  const options = { manager: managerOf(upgrade) };
  if (!live || (controller ?? upgrade).replaces) {
    return { result: replace(sent, target, options), request: { type: live ? 'replace' : 'create', body: sent } };
  }
  // An install that takes ownership is the one time that Helm merges a custom resource three ways.
  const threeWays = mergesThreeWays(kind) || (!installed && takesOwnership(upgrade));
  const patch = threeWays ? patchThreeWay : patchTwoWay;
  const { result, request } = patch(base ?? sent, sent, { ...target, live }, options);
  return {
    result,
    request: request && { type: request.type, body: request.patch },
    leavesAlone: threeWays ? undefined : SENDS_CHANGES_ONLY,
  };
}
