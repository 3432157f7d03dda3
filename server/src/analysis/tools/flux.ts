import { flux, FLUX_PREFIX, mayTarget } from '../../appliers/flux';
import { at, isEmpty, listAt, stringAt } from '../../engine/json';
import { entriesOf } from '../../engine/managed-fields';
import { type KubeObject, label } from '../../engine/object';
import { notChecked } from '../../findings/not-checked';
import { governorIn, HELM_RELEASE, KUSTOMIZATION, releaseNameOf } from './gitops';
import { chooseHelm } from './helm';
import { type Choice, findObject, type Lookup } from './lookup';

export const HELM_PREFIX = 'helm.toolkit.fluxcd.io';

export async function chooseFlux(lookup: Lookup): Promise<Choice> {
  const { chart, gitops, target, manifest } = lookup;
  const byHelm =
    label(target.live, `${HELM_PREFIX}/name`) !== undefined ||
    entriesOf(target.live).some(({ manager }) => manager === 'helm-controller');
  if (chart || byHelm || (governorIn(gitops, HELM_RELEASE) && !governorIn(gitops, KUSTOMIZATION)))
    return chooseHelmController(lookup);
  const kustomization = await findGovernor(lookup, KUSTOMIZATION, FLUX_PREFIX);
  const unread =
    'The Flux Kustomization was not found, so what it patches or adds is not known. Name its file with --gitops.';
  const suspended =
    at(kustomization, 'spec', 'suspend') === true
      ? ['The Flux Kustomization is suspended: this happens once it resumes.']
      : [];
  const rewriting = rewritingSetting(kustomization, manifest);
  return {
    applier: flux(kustomization),
    inferred: false,
    notes: kustomization ? suspended : [unread],
    doubt: rewriting
      ? notChecked(
          'beyond-model',
          `The Flux Kustomization may change this object through spec.${rewriting} before it applies it. Check the output of \`flux build kustomization\` instead.`,
        )
      : undefined,
  };
}

function rewritingSetting(kustomization: KubeObject | undefined, manifest: KubeObject): string | undefined {
  if (listAt(kustomization, 'spec', 'patches').some((patch) => mayTarget(at(patch, 'target'), manifest)))
    return 'patches';
  const hasPods =
    at(manifest, 'spec', 'template') ?? at(manifest, 'spec', 'jobTemplate') ?? at(manifest, 'spec', 'containers');
  const settings = ['components', 'namePrefix', 'nameSuffix', ...(hasPods ? ['images'] : [])];
  return settings.find((name) => !isEmpty(at(kustomization, 'spec', name)));
}

async function chooseHelmController(lookup: Lookup): Promise<Choice> {
  const release = await findGovernor(lookup, HELM_RELEASE, HELM_PREFIX);
  const labels: Record<string, string> = {};
  for (const part of ['name', 'namespace']) {
    const value = stringAt(release, 'metadata', part) ?? label(lookup.target.live, `${HELM_PREFIX}/${part}`);
    if (value !== undefined) labels[`${HELM_PREFIX}/${part}`] = value;
  }
  const home = labels[`${HELM_PREFIX}/namespace`];
  const detects = stringAt(release, 'spec', 'driftDetection', 'mode') === 'enabled';
  const [install, upgrade] = ['install', 'upgrade'].map((action) => at(release, 'spec', action, 'serverSideApply'));
  return chooseHelm(lookup, {
    controller: {
      labels,
      takesOwnership: at(release, 'spec', 'upgrade', 'disableTakeOwnership') !== true,
      heals: detects ? 'The HelmRelease has drift detection on: Flux undoes a manual change to this field.' : undefined,
    },
    release: releaseNameOf(release),
    namespace: release && (stringAt(release, 'spec', 'targetNamespace') ?? home),
    storageNamespace: stringAt(release, 'spec', 'storageNamespace') ?? home,
    serverSide: {
      install: install === false ? false : undefined,
      upgrade:
        upgrade === 'enabled' || upgrade === true
          ? true
          : upgrade === 'disabled' || upgrade === false
            ? false
            : undefined,
    },
  });
}

async function findGovernor(
  { reader, gitops, target }: Lookup,
  kind: string,
  prefix: string,
): Promise<KubeObject | undefined> {
  const [name, namespace] = ['name', 'namespace'].map((part) => label(target.live, `${prefix}/${part}`));
  return (
    governorIn(gitops, kind, name)?.object ??
    (name && namespace ? findObject(reader, kind, namespace, name) : undefined)
  );
}
