import { at, type Json, listAt, stringAt } from '../../engine/json';
import { groupKindOf, identityOf, type KubeObject } from '../../engine/object';
import { InputError } from '../../manifest/input-error';
import type { Manifest } from '../../manifest/manifest';
import { readManifests } from '../../manifest/reader';
import { readYaml } from '../../manifest/yaml-document';
import type { Tool } from '../../tools/send/applier';
import type { Tree } from '../../tree/tree';

export const APPLICATION = 'Application.argoproj.io';
export const KUSTOMIZATION = 'Kustomization.kustomize.toolkit.fluxcd.io';
export const HELM_RELEASE = 'HelmRelease.helm.toolkit.fluxcd.io';

export function isArgoSettings(object: KubeObject): boolean {
  return object.kind === 'ConfigMap' && identityOf(object).name === 'argocd-cm';
}

/** The objects in the `--gitops` files that can govern an apply. */
export async function readGitops(paths: readonly string[], tree: Tree): Promise<Manifest[]> {
  const read = paths.map(async (path) => {
    const { manifests, problems } = readManifests(await tree.read(path), path);
    const [problem] = problems;
    if (problem) throw new InputError(problem.message, problem.location);
    const known = manifests.filter(({ object }) => isArgoSettings(object) || toolOf(object));
    if (known.length > 0) return known;
    throw new InputError(
      `${path} has no Application, argocd-cm, Kustomization or HelmRelease. Name another file with --gitops.`,
    );
  });
  return (await Promise.all(read)).flat();
}

export function governingTool(gitops: readonly Manifest[]): Tool | undefined {
  return gitops.map(({ object }) => (isArgoSettings(object) ? 'argocd' : toolOf(object))).find(Boolean);
}

/** Of the governors of one kind, the one that the live object names, or else the only one. */
export function governorIn(gitops: readonly Manifest[], kind: string, name?: string): Manifest | undefined {
  const all = gitops.filter(({ object }) => groupKindOf(identityOf(object)) === kind);
  return all.find(({ object }) => identityOf(object).name === name) ?? (all.length === 1 ? all[0] : undefined);
}

/** Where the governors put objects that name no namespace. Undefined unless they agree. */
export function destinationOf(gitops: readonly Manifest[]): string | undefined {
  const [only, another] = destinationsOf(gitops);
  return another === undefined ? only : undefined;
}

export function destinationsOf(gitops: readonly Manifest[]): string[] {
  const all = gitops.map(({ object }) => {
    const home = groupKindOf(identityOf(object)) === HELM_RELEASE ? identityOf(object).namespace : undefined;
    return stringAt(object, 'spec', 'destination', 'namespace') ?? stringAt(object, 'spec', 'targetNamespace') ?? home;
  });
  return [...new Set(all.filter((namespace) => namespace !== undefined))];
}

/** The name of the Helm release that a governor renders a chart as. */
export function releaseNameOf(governor: KubeObject | undefined): string | undefined {
  const [name, target] = [stringAt(governor, 'metadata', 'name'), stringAt(governor, 'spec', 'targetNamespace')];
  const sources = [at(governor, 'spec', 'source'), ...listAt(governor, 'spec', 'sources')];
  const ofApplication = sources.map((source) => stringAt(source, 'helm', 'releaseName')).find(Boolean);
  const given = stringAt(governor, 'spec', 'releaseName') ?? ofApplication;
  return given ?? (name && target ? `${target}-${name}` : name);
}

/** The namespace in which a HelmRelease keeps Helm's records. */
export function storageOf(release: KubeObject | undefined): string | undefined {
  return stringAt(release, 'spec', 'storageNamespace') ?? stringAt(release, 'metadata', 'namespace');
}

/** The value of a setting that holds YAML as text. */
export function yamlIn(text: Json | undefined): Json {
  return typeof text === 'string' ? (readYaml(text, 'setting').documents[0]?.value ?? null) : (text ?? null);
}

function toolOf(object: KubeObject): Tool | undefined {
  const kind = groupKindOf(identityOf(object));
  if (kind === APPLICATION) return 'argocd';
  return kind === KUSTOMIZATION || kind === HELM_RELEASE ? 'flux' : undefined;
}
