import { at, type JsonObject, stringAt } from '../../engine/json';
import { entriesOf } from '../../engine/managed-fields';
import { annotation, type KubeObject, label } from '../../engine/object';
import { notChecked } from '../../findings/not-checked';
import { flux, FLUX_PREFIX, fluxMarks } from '../../tools/flux/send/reconcile';
import { HELM_CONTROLLER } from '../../tools/helm/send/upgrade';
import { governorIn, HELM_RELEASE, KUSTOMIZATION, releaseNameOf, storageOf } from './gitops';
import { chooseHelm, type Controlled } from './helm';
import { readRelease } from './helm-release';
import { type Choice, findObject, type Lookup, Undecided } from './lookup';
import { helmReleaseOverride, kustomizationOverride } from './overrides';

export const HELM_PREFIX = 'helm.toolkit.fluxcd.io';

const METHODS = new Map<unknown, boolean>([
  [true, true],
  ['enabled', true],
  [false, false],
  ['disabled', false],
]);

export function chooseFlux(lookup: Lookup): Promise<Choice> {
  return isHelmRelease(lookup) ? chooseHelmController(lookup) : chooseKustomizeController(lookup);
}

function isHelmRelease({ chart, gitops, target: { live } }: Lookup): boolean {
  if (chart || isMarked(live, HELM_PREFIX)) return true;
  if (entriesOf(live).some(({ manager }) => manager === HELM_CONTROLLER)) return true;
  return governorIn(gitops, HELM_RELEASE) !== undefined && !governorIn(gitops, KUSTOMIZATION);
}

async function chooseKustomizeController(lookup: Lookup): Promise<Choice> {
  const { manifest } = lookup;
  const kustomization = await findGovernor(lookup, KUSTOMIZATION, FLUX_PREFIX);
  // Only Flux's own output has its labels already.
  const setting = kustomization && !isMarked(manifest, FLUX_PREFIX) && kustomizationOverride(kustomization, manifest);
  if (setting) throw overridden('Kustomization', setting, 'Check the output of `flux build kustomization` instead.');
  return { applier: flux(kustomization), inferred: false, notes: notesOn('Kustomization', kustomization) };
}

async function chooseHelmController(lookup: Lookup): Promise<Choice> {
  const release = await findGovernor(lookup, HELM_RELEASE, HELM_PREFIX);
  if (release && !isMarked(lookup.manifest, HELM_PREFIX)) {
    const setting = helmReleaseOverride(release, lookup.manifest, await reusedValues(lookup));
    if (setting) throw overridden('HelmRelease', setting, 'To check the chart without that, pass --applier=helm.');
  }
  return { ...(await chooseHelm(lookup, controlledBy(release, lookup))), notes: notesOn('HelmRelease', release) };
}

function controlledBy(release: KubeObject | undefined, { manifest, chart, target: { live } }: Lookup): Controlled {
  const spec = at(release, 'spec');
  const action = (installed: boolean): string => (installed ? 'upgrade' : 'install');
  const driftKey = `${HELM_PREFIX}/driftDetection`;
  const exempt = [annotation(manifest, driftKey), label(manifest, driftKey)].includes('disabled');
  const heals = stringAt(spec, 'driftDetection', 'mode') === 'enabled' && !exempt && at(spec, 'suspend') !== true;
  const exceptions = at(spec, 'driftDetection', 'ignore') ? ', unless one of its ignore rules covers it' : '';
  return {
    name: releaseNameOf(release),
    namespace: stringAt(spec, 'targetNamespace') ?? stringAt(release, 'metadata', 'namespace'),
    // A record that was found where it lies beats a guess from the label.
    storage: storageOf(release) ?? chart?.storage ?? label(live, `${HELM_PREFIX}/namespace`),
    serverSide: (installed) => METHODS.get(at(spec, action(installed), 'serverSideApply')),
    controller: (installed) => ({
      marks: fluxMarks(HELM_PREFIX, release, live),
      takesOwnership: at(spec, action(installed), 'disableTakeOwnership') !== true,
      replaces: installed && at(spec, 'upgrade', 'force') === true,
      heals: heals
        ? `The HelmRelease has drift detection on: Flux undoes a manual change to this field${exceptions}.`
        : undefined,
    }),
  };
}

/** The stored values that the chart was rendered with, as it is when no others are given. */
async function reusedValues({ reader, options, chart }: Lookup): Promise<JsonObject | undefined> {
  if (!chart || options.values?.length || options.set?.length) return undefined;
  return (await readRelease(reader, chart.name, chart.storage ?? chart.namespace))?.values;
}

function isMarked(object: KubeObject | undefined, prefix: string): boolean {
  return label(object, `${prefix}/name`) !== undefined;
}

function overridden(kind: string, setting: string, advice: string): Undecided {
  return new Undecided(
    notChecked('beyond-model', `The Flux ${kind} may change this object through ${setting}. ${advice}`),
  );
}

function notesOn(kind: string, governor: KubeObject | undefined): string[] {
  if (!governor) {
    return [`The Flux ${kind} was not found, so what it changes or adds is not known. Name its file with --gitops.`];
  }
  return at(governor, 'spec', 'suspend') === true
    ? [`The Flux ${kind} is suspended: this happens once it resumes.`]
    : [];
}

async function findGovernor(lookup: Lookup, kind: string, prefix: string): Promise<KubeObject | undefined> {
  const [name, namespace] = ['name', 'namespace'].map((part) => label(lookup.target.live, `${prefix}/${part}`));
  const given = governorIn(lookup.gitops, kind, name);
  return given?.object ?? (name && namespace ? findObject(lookup.reader, kind, namespace, name) : undefined);
}
