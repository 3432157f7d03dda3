import { dirname } from 'node:path';
import { at, isObject, type Json, type JsonObject, listAt, stringAt, withoutKeys } from '../../engine/json';
import { type Location, startOf } from '../../manifest/manifest';
import type { ValuesLayer } from '../helm/request';
import type { Setting } from '../kustomize/settings';
import { chartOf, type HelmfileChart } from './charts';
import type { HelmfileFiles } from './files';
import { releaseIn, templateDocuments } from './lines';
import { kustomizeSettings, PATCH_LISTS, patchesOf } from './patches';
import { filesIn, valuesOfRelease } from './values';

/** One helmfile as `helmfile build` prints it, without and with `--embed-values`. */
export interface PrintedState {
  file: string;
  state: JsonObject;
  embedded: JsonObject;
}

export interface HelmfileRelease {
  name: string;
  namespace?: string;
  context?: string;
  /** False if helmfile uninstalls it. */
  installed: boolean;
  chart: HelmfileChart;
  /** The charts that helmfile adds to it as subcharts. */
  dependencies: { chart: HelmfileChart; alias?: string }[];
  values: ValuesLayer[];
  /** They are applied to what the chart renders. */
  patches: Setting[];
  /** If the chart is a kustomization: what the values say of it. */
  kustomize: Setting[];
  /** The namespace of the objects that have none. */
  forceNamespace?: string;
  postRenderer?: { program: string; args: string[] };
  /** The files that its values and patches are written in. */
  files: string[];
  /** Those of the same helmfile that are deployed before it. */
  needs: HelmfileRelease[];
  /** What helmfile passes to `helm upgrade --install`. */
  flags: Record<
    'createNamespace' | 'forceReplace' | 'forceConflicts' | 'reuseValues' | 'skipSchemaValidation' | 'takeOwnership',
    boolean
  >;
  /** Set if helmfile changes the chart's output in a way that is not followed. It is a phrase. */
  unfollowed?: string;
  hasHooks: boolean;
  /** Where it is written. */
  home: Location;
  /** The line of `installed`, or else its home. */
  installedAt: Location;
}

/** The releases of one helmfile in the order of their deploy: what is uninstalled, and then each after what it needs. */
export function releasesOf(printed: PrintedState, environment: string, files: HelmfileFiles): HelmfileRelease[] {
  const { file, state } = printed;
  const documents = templateDocuments(files.sources.text(file), file);
  const specs = new Map<HelmfileRelease, JsonObject>();
  const dir = dirname(file);
  for (const [i, item] of listAt(state, 'releases').entries()) {
    const embedded = at(printed.embedded, 'releases', i);
    if (!isObject(item) || !isObject(embedded) || !isEnabled(item, state)) continue;
    const spec = withoutKeys(item, [files.dependenciesKey]);
    const dependencies = [...listAt(item, files.dependenciesKey), ...listAt(spec, 'dependencies')];
    const setting = (key: string): Json | undefined => spec[key] ?? at(state, 'helmDefaults', key);
    const [name = '', namespace] = [
      stringAt(spec, 'name'),
      stringAt(state, 'namespace') || stringAt(spec, 'namespace'),
    ];
    const written = releaseIn(documents, name, namespace);
    const locate = (key: string): Location => written?.manifest.locate([...written.pointer, key])[0] ?? startOf(file);
    const own = { spec, embedded, dir, written };
    const { patches, unfollowed } = patchesOf(own, files);
    const program = stringAt(setting('postRenderer'));
    const args = [listAt(spec, 'postRendererArgs'), listAt(state, 'helmDefaults', 'postRendererArgs')];
    const release: HelmfileRelease = {
      name,
      namespace,
      context: contextOf(spec, state, environment),
      installed: spec.installed !== false,
      chart: chartOf(spec, state, dir),
      dependencies: dependencies.map((each) => ({
        chart: chartOf(each, state, dir),
        alias: stringAt(each, 'alias') || undefined,
      })),
      values: valuesOfRelease(own, files),
      patches,
      kustomize: kustomizeSettings(embedded, namespace),
      forceNamespace: stringAt(spec, 'forceNamespace') || undefined,
      postRenderer: program ? { program, args: args.find(({ length }) => length > 0)?.map(String) ?? [] } : undefined,
      files: ['values', 'secrets', ...PATCH_LISTS].flatMap((list) => filesIn(spec, list, dir)),
      needs: [],
      flags: {
        createNamespace: setting('createNamespace') !== false,
        forceReplace: setting('force') === true,
        forceConflicts: setting('forceConflicts') === true,
        reuseValues: setting('reuseValues') === true,
        skipSchemaValidation: setting('skipSchemaValidation') === true,
        takeOwnership: setting('takeOwnership') === true,
      },
      unfollowed: listAt(spec, 'env').length > 0 ? '`env`' : unfollowed,
      hasHooks: [spec, state].some((each) => listAt(each, 'hooks').length > 0),
      home: locate('name'),
      installedAt: locate('installed'),
    };
    specs.set(release, spec);
  }
  const all = [...specs.keys()];
  for (const [release, spec] of specs) {
    release.needs = listAt(spec, 'needs').flatMap((id) => all.filter((other) => isMeant(other, stringAt(id) ?? '')));
  }
  const ordered = inOrderOfNeeds(all);
  return [...ordered.filter(({ installed }) => !installed).reverse(), ...ordered.filter(({ installed }) => installed)];
}

/** A release whose `condition` does not hold is neither deployed nor uninstalled. */
function isEnabled(spec: JsonObject, state: JsonObject): boolean {
  const condition = stringAt(spec, 'condition');
  return !condition || at(state, 'renderedvalues', ...condition.split('.')) === true;
}

function contextOf(spec: JsonObject, state: JsonObject, environment: string): string | undefined {
  const holders = [spec, at(state, 'environments', environment), state.helmDefaults];
  return stringAt(state, 'kubeContext') || holders.map((holder) => stringAt(holder, 'kubeContext')).find(Boolean);
}

/** helmfile writes a need as `[context/][namespace/]name`. */
function isMeant({ name, namespace = '' }: HelmfileRelease, id: string): boolean {
  const [wanted, wantedNamespace = namespace] = id.split('/').reverse();
  return wanted === name && wantedNamespace === namespace;
}

function inOrderOfNeeds(releases: HelmfileRelease[]): HelmfileRelease[] {
  const seen = new Set<HelmfileRelease>();
  const visit = (release: HelmfileRelease): HelmfileRelease[] => {
    if (seen.has(release)) return [];
    seen.add(release);
    return [...release.needs.flatMap(visit), release];
  };
  return releases.flatMap(visit);
}
