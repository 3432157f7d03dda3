import { ifPresent } from '../../engine/fact';
import { at, type Json, listAt, type Pointer, stringAt } from '../../engine/json';
import { identityOf, type KubeObject, label } from '../../engine/object';
import type { Target } from '../../engine/write';
import { serverSideApply } from '../../engine/writes/apply';
import { replace } from '../../engine/writes/update';
import type { World } from '../../world/world';
import type { Lookup } from '../../units/tool';
import type { Controlled } from '../helm/choose';
import { HELM_CONTROLLER } from '../helm/send/upgrade';
import type { Applier, Prediction } from '../send/applier';
import { type Marks, withMarks } from '../send/marks';
import { HELM_PREFIX, releaseNameOf } from './helm-release-name';
import { isExempt } from './send/drift';
import { fluxMarks } from './send/reconcile';

export const HELM_UPGRADE = 'A Flux Helm upgrade';

const METHODS = new Map<unknown, boolean>([
  [true, true],
  ['enabled', true],
  [false, false],
  ['disabled', false],
]);

/** What differs between versions of helm-controller. */
export interface ControllerTraits {
  /** Up to 1.4 it has Helm 3, which has no server-side apply. */
  major: 3 | 4;
  /** From 1.6. */
  postRendersHooks: boolean;
  /** Whether the feature gate UseHelm3Defaults is on. */
  hasOldDefaults: boolean;
  /** Whether the feature gate DefaultToRetryOnFailure is on. */
  retriesOnFailure: boolean;
}

/** The version shows in the fields of the CRD, which any reader may see. Without the CRD it is taken to be 1.5. */
export async function traitsOf(release: KubeObject, world: World): Promise<ControllerTraits> {
  const [found, deployment] = await Promise.all([
    world.kind(identityOf(release)),
    world.get('Deployment.apps', 'flux-system', HELM_CONTROLLER),
  ]);
  const kind = ifPresent(found);
  const has = (...pointer: Pointer): boolean =>
    at(kind?.components[kind.root ?? ''], ...['spec', ...pointer].flatMap((key) => ['properties', key])) !== undefined;
  const words = listAt(ifPresent(deployment), 'spec', 'template', 'spec', 'containers', 0, 'args');
  return {
    major: has('install') && !has('install', 'serverSideApply') ? 3 : 4,
    postRendersHooks: has('postRenderStrategy'),
    hasOldDefaults: words.some((word) => stringAt(word)?.includes('UseHelm3Defaults=true')),
    retriesOnFailure: words.some((word) => stringAt(word)?.includes('DefaultToRetryOnFailure=true')),
  };
}

/** The part of the spec that governs this action. */
export function actionOf(release: KubeObject | undefined, installed: boolean): Json | undefined {
  return at(release, 'spec', installed ? 'upgrade' : 'install');
}

/** Whether it applies server-side. Undefined where Helm decides: yes for an install, and else as it did last time. */
export function methodOf(
  release: KubeObject | undefined,
  installed: boolean,
  traits: ControllerTraits | undefined,
): boolean | undefined {
  if (traits?.major === 3) return false;
  const said = METHODS.get(at(actionOf(release, installed), 'serverSideApply'));
  return said ?? (!installed && traits?.hasOldDefaults ? false : undefined);
}

export function postRendersHooks(release: KubeObject | undefined, traits: ControllerTraits | undefined): boolean {
  return traits?.postRendersHooks === true && at(release, 'spec', 'postRenderStrategy') !== 'nohooks';
}

export function detectsDrift(release: KubeObject | undefined): boolean {
  return stringAt(release, 'spec', 'driftDetection', 'mode') === 'enabled' && at(release, 'spec', 'suspend') !== true;
}

/** How a HelmRelease has Helm send one object. */
export function controlledBy(
  release: KubeObject | undefined,
  traits: ControllerTraits | undefined,
  { manifest, chart, target: { live } }: Lookup,
): Controlled {
  const named = release && releaseNameOf(release);
  const exceptions = at(release, 'spec', 'driftDetection', 'ignore')
    ? ', unless one of its ignore rules covers it'
    : '';
  const heals = `The HelmRelease has drift detection on: Flux undoes a manual change to this field${exceptions}.`;
  return {
    ...named,
    // A record that was found where it lies beats a guess from the label.
    storage: named?.storage ?? chart?.storage ?? label(live, `${HELM_PREFIX}/namespace`),
    serverSide: (installed) => methodOf(release, installed, traits),
    controller: (installed) => ({
      marks: fluxMarks(HELM_PREFIX, release, live),
      marksHooks: postRendersHooks(release, traits),
      takesOwnership: at(actionOf(release, installed), 'disableTakeOwnership') !== true,
      replaces: installed && at(release, 'spec', 'upgrade', 'force') === true,
      heals: detectsDrift(release) && !isExempt(manifest, live) ? heals : undefined,
    }),
  };
}

/** helm-controller sends a chart's crds/ itself, with its own labels and none of Helm's. */
export function definitionApplier(release: KubeObject, serverSide: boolean): Applier {
  const { labels } = fluxMarks(HELM_PREFIX, { metadata: release.metadata ?? {} }, undefined);
  return asideApplier({ labels }, serverSide);
}

/** For an object that is sent before the release, and is no part of it. */
export function asideApplier(marks: Marks, serverSide: boolean): Applier {
  const options = { manager: HELM_CONTROLLER, force: serverSide };
  const predict = (manifest: KubeObject, target: Target): Prediction => {
    const sent = withMarks(manifest, marks);
    const type = serverSide ? 'apply' : target.live ? 'replace' : 'create';
    return {
      sent,
      result: (serverSide ? serverSideApply : replace)(sent, target, options),
      request: { type, body: sent },
    };
  };
  return { ...options, tool: 'flux', subject: HELM_UPGRADE, serverSide, predict };
}
