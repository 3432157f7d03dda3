import { givenAmong } from '../choose';
import { type Fact, ifPresent, known } from '../../engine/fact';
import { at, type JsonObject, stringAt } from '../../engine/json';
import { entriesOf } from '../../engine/managed-fields';
import { groupKindOf, identityOf, type KubeObject, label } from '../../engine/object';
import { unread } from '../../world/world';
import { Undecided } from '../../findings/not-checked';
import type { Choice, GitOps, DeployDefaults, Lookup, Tool } from '../../units/tool';
import { chooseHelm } from '../helm/choose';
import { givesValues } from '../helm/flags';
import { readRelease } from '../helm/release';
import { HELM_CONTROLLER } from '../helm/send/upgrade';
import { wasWrittenBy } from '../send/marks';
import { accountOf } from './account';
import { FLUX_AUDITING } from './auditing';
import { FLUX_BOOTSTRAP, newInventory } from './bootstrap';
import { HELM_RELEASES } from './helm-release';
import { controlledBy, traitsOf } from './helm-release-applier';
import { HELM_PREFIX, HELM_RELEASE, releaseNameOf } from './helm-release-name';
import { KUSTOMIZATION, leftSteps } from './inventory';
import { KUSTOMIZATIONS } from './kustomization';
import { FLUX_INSTANCE, FLUX_INSTANCES } from './operator/instance';
import { RESOURCE_SET, RESOURCE_SETS } from './operator/resource-set';
import { KUSTOMIZATION_ORDER } from './order';
import { helmReleaseOverride, kustomizationOverride } from './overrides';
import { flux, FLUX_MANAGER, FLUX_PREFIX } from './send/reconcile';

export const FLUX: Tool = {
  name: 'flux',
  bootstrap: FLUX_BOOTSTRAP,
  recordOf: newInventory,
  auditing: FLUX_AUDITING,
  hasMarked: (live) =>
    isMarked(live, FLUX_PREFIX) || isMarked(live, HELM_PREFIX) || wasWrittenBy(live, [FLUX_MANAGER, HELM_CONTROLLER]),
  choose: (lookup) => (isHelmRelease(lookup) ? chooseHelmController(lookup) : chooseKustomizeController(lookup)),
  defaultsOf,
  order: KUSTOMIZATION_ORDER,
  leaves: leftSteps,
  gitops: together([KUSTOMIZATIONS, HELM_RELEASES, FLUX_INSTANCES, RESOURCE_SETS]),
};

/** Flux's controllers as one. Each answers for its own kinds. */
function together(controllers: [GitOps, ...GitOps[]]): GitOps {
  const of = (object: KubeObject): GitOps =>
    controllers.find(({ kinds }) => kinds.includes(groupKindOf(identityOf(object)))) ?? controllers[0];
  return {
    kinds: controllers.flatMap(({ kinds }) => kinds),
    optionalKinds: controllers.flatMap(({ optionalKinds = [] }) => optionalKinds),
    originsOf: (definition, repository) => of(definition.object).originsOf(definition, repository),
    async unitOf(definition, repository) {
      await definition.manifest?.findLines?.();
      return of(definition.object).unitOf(definition, repository);
    },
    parentOf: (live) => controllers.map((controller) => controller.parentOf(live)).find(Boolean),
    takesAlong: (live, world, scene) => of(live).takesAlong(live, world, scene),
  };
}

function defaultsOf(object: KubeObject): DeployDefaults | undefined {
  const identity = identityOf(object);
  const target = stringAt(object, 'spec', 'targetNamespace');
  if (groupKindOf(identity) === KUSTOMIZATION) return { namespace: target, user: accountOf(object) };
  if ([FLUX_INSTANCE, RESOURCE_SET].includes(groupKindOf(identity))) return {};
  if (groupKindOf(identity) !== HELM_RELEASE) return undefined;
  const { namespace, ...release } = releaseNameOf(object);
  return { namespace, release, user: accountOf(object) };
}

function isHelmRelease({ chart, givenDefinitions, target: { live } }: Lookup): boolean {
  if (chart || isMarked(live, HELM_PREFIX)) return true;
  if (entriesOf(live).some(({ manager }) => manager === HELM_CONTROLLER)) return true;
  return givenAmong(givenDefinitions, HELM_RELEASE) !== undefined && !givenAmong(givenDefinitions, KUSTOMIZATION);
}

async function chooseKustomizeController(lookup: Lookup): Promise<Choice> {
  const { manifest } = lookup;
  const found = await findDefinition(lookup, KUSTOMIZATION, FLUX_PREFIX);
  const kustomization = ifPresent(found);
  // Only Flux's own output has its labels already.
  const setting = kustomization && !isMarked(manifest, FLUX_PREFIX) && kustomizationOverride(kustomization, manifest);
  if (setting) throw overridden('Kustomization', setting, 'Check the output of `flux build kustomization` instead.');
  // With -n, the user says that something on the way gives it that namespace.
  const isPlaced = lookup.options.namespace ?? stringAt(kustomization, 'spec', 'targetNamespace');
  const lacksNamespace = lookup.isUnplaced && kustomization !== undefined && !isPlaced;
  return { applier: flux(kustomization, lacksNamespace), ...remarksOn('Kustomization', found) };
}

async function chooseHelmController(lookup: Lookup): Promise<Choice> {
  const found = await findDefinition(lookup, HELM_RELEASE, HELM_PREFIX);
  const release = ifPresent(found);
  if (release && (lookup.chart || !isMarked(lookup.manifest, HELM_PREFIX))) {
    const setting = helmReleaseOverride(release, lookup.manifest, await reusedValues(lookup));
    if (setting) throw overridden('HelmRelease', setting, 'To check the chart without that, pass --applier=helm.');
  }
  const controlled = controlledBy(release, release && (await traitsOf(release, lookup.world)), lookup);
  return { ...(await chooseHelm(lookup, controlled)), ...remarksOn('HelmRelease', found) };
}

/** The stored values that the chart was rendered with, as it is when no others are given. */
async function reusedValues({ world, options, chart }: Lookup): Promise<JsonObject | undefined> {
  if (!chart || givesValues(options)) return undefined;
  return ifPresent(await readRelease(world, chart.name, chart.storage ?? chart.namespace))?.values;
}

function isMarked(object: KubeObject | undefined, prefix: string): boolean {
  return label(object, `${prefix}/name`) !== undefined;
}

function overridden(kind: string, setting: string, advice: string): Undecided {
  return new Undecided('beyond-model', `The Flux ${kind} may change this object through ${setting}. ${advice}`);
}

function remarksOn(kind: string, definition: Fact<KubeObject>): Pick<Choice, 'notes' | 'doubt'> {
  const unknown = 'so what it changes or adds is not known. Name its file with --gitops.';
  if (definition.is === 'unreadable') {
    return { doubt: unread(definition, `The Flux ${kind} cannot be read, ${unknown}`) };
  }
  if (definition.is === 'absent') return { notes: [`The Flux ${kind} was not found, ${unknown}`] };
  const isSuspended = at(definition.value, 'spec', 'suspend') === true;
  return { notes: isSuspended ? [`The Flux ${kind} is suspended: this happens once it resumes.`] : [] };
}

async function findDefinition(lookup: Lookup, kind: string, prefix: string): Promise<Fact<KubeObject>> {
  const [name, namespace] = ['name', 'namespace'].map((part) => label(lookup.target.live, `${prefix}/${part}`));
  const given = givenAmong(lookup.givenDefinitions, kind, name)?.manifest.object;
  return given || !name || !namespace ? known(given) : lookup.world.get(kind, namespace, name);
}
