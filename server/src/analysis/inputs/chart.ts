import { basename } from 'node:path';
import { annotation, identityKey, identityOf, type KubeObject } from '../../engine/object';
import { clusterFlags, resourceName, shellText } from '../../findings/fixes/commands';
import { notChecked } from '../../findings/not-checked';
import { objectDeleted } from '../../findings/object-deleted';
import { mergeOptions } from '../../options/merge';
import type { Options } from '../../options/options';
import type { Rendering } from '../../render/environment';
import { chartOf } from '../../render/helm/chart';
import { renderChart } from '../../render/helm/render';
import { helmMajor } from '../../render/helm/version';
import type { Batch, Connect, Connection } from '../batch';
import {
  APPLICATION,
  destinationOf,
  governingTool,
  governorIn,
  HELM_RELEASE,
  readGitops,
  releaseNameOf,
} from '../tools/gitops';
import { readRelease, type Release, releasesOf } from '../tools/helm-release';
import { ifReadable, Undecided } from '../tools/lookup';
import { findingFor, unchecked, type Verdict } from '../verdict';
import { chartFile, type Flags, type Renderer, withFailure, withRendering } from './rendered';

export interface Candidate {
  release: string;
  namespace: string;
}

/** No rule names the chart's release, and the cluster does not have exactly one. */
class UnknownRelease extends Undecided {
  constructor(
    chart: string,
    readonly candidates: Candidate[] | undefined,
  ) {
    const found = candidates
      ? `this context has ${candidates.length || 'no'} releases of it`
      : "Helm's records cannot be read";
    super(
      notChecked(
        'ambiguous',
        `The release of the chart ${chart} is not named, and ${found}. Name it with --release and -n, or in a rule of .applylens.yaml.`,
      ),
    );
  }
}

export type ChartBatch = Batch & { candidates?: Candidate[] };

export async function chartBatch(dir: string, flags: Flags, renderer: Renderer, connect: Connect): Promise<ChartBatch> {
  const empty: Batch = { ...flags, manifests: [], problems: [], input: [], entry: chartFile(dir), renderedFrom: dir };
  try {
    return await render(dir, empty, renderer, connect);
  } catch (error) {
    return {
      ...withFailure(empty, 'Chart', error),
      candidates: error instanceof UnknownRelease ? (error.candidates ?? []) : undefined,
    };
  }
}

async function render(dir: string, empty: Batch, renderer: Renderer, connect: Connect): Promise<Batch> {
  const { workspace } = renderer;
  const options = mergeOptions([empty.given, empty.fallback]);
  const gitops = await readGitops(options.gitops ?? [], workspace.files);
  const [major, connection] = await Promise.all([renderer.run('version', helmMajor), connect(options)]);
  const { cluster, reader } = connection;
  const named =
    options.release ?? releaseNameOf((governorIn(gitops, HELM_RELEASE) ?? governorIn(gitops, APPLICATION))?.object);
  const usual = options.namespace ?? destinationOf(gitops);
  const { release: name, namespace } = named
    ? { release: named, namespace: usual ?? cluster.namespace }
    : await inferRelease(dir, usual, renderer, connection);

  // Argo CD only renders a chart: it keeps no release.
  const tool = options.applier ?? governingTool(gitops);
  const [release, version, apiVersions] = await Promise.all([
    tool === 'argocd' ? undefined : readRelease(reader, name, namespace),
    reader.version(),
    reader.apiVersions(),
  ]);
  const { values = [], set = [] } = options;
  const request = {
    chart: dir,
    release: name,
    namespace,
    values,
    set,
    isUpgrade: release?.installed ?? tool !== 'argocd',
    previousValues: tool === 'flux' ? undefined : release?.values,
    kubeVersion: `v${version.major}.${version.minor}.${version.patch}`,
    apiVersions,
  };
  const rendering = await renderer.run(request, (environment) => renderChart(request, environment));
  const overrides = [
    ...values.map((file) => `--values=${workspace.shorten(file)}`),
    ...set.map((pair) => `--set=${pair}`),
  ];
  const input = [name, workspace.shorten(dir), `--namespace=${namespace}`, ...overrides];
  const batch = withRendering({ ...empty, input, chart: { name, namespace, major } }, rendering);
  if (tool === 'argocd' || rendering.problems.length > 0) return batch;
  if (!release) return withFailure(batch, 'Chart', new Undecided(UNREAD));
  return { ...batch, extras: await pruned(release, rendering, namespace, options, connection) };
}

const UNREAD = notChecked(
  'forbidden',
  "Helm's release record cannot be read, so neither the objects that the upgrade deletes nor the values that it reuses are known. It takes the right to list Secrets, on a live cluster.",
);

async function inferRelease(
  dir: string,
  namespace: string | undefined,
  { workspace }: Renderer,
  { cluster, reader }: Connection,
): Promise<Candidate> {
  const chart = (await chartOf(chartFile(dir), workspace.environment))?.name ?? basename(dir);
  const candidates = await releasesOf(reader, chart, namespace ?? cluster.namespace, namespace === undefined);
  const [only, another] = candidates ?? [];
  if (!only || another) throw new UnknownRelease(chart, candidates);
  return only;
}

/** The objects that the release has and the chart no longer does. */
async function pruned(
  release: Release,
  rendering: Rendering,
  usual: string,
  options: Options,
  { cluster, reader }: Connection,
): Promise<Verdict[]> {
  const keyOf = (object: KubeObject): string =>
    identityKey({ ...identityOf(object), namespace: identityOf(object).namespace ?? usual });
  const kept = new Set(rendering.manifests.map(({ object }) => keyOf(object)));
  const verdicts = release.objects
    .filter((object) => !kept.has(keyOf(object)))
    .map(async (object): Promise<Verdict[]> => {
      const known = { identity: identityOf(object), context: cluster.context, notes: [] };
      try {
        const kind = await ifReadable(reader.kind(known.identity.apiVersion, known.identity.kind));
        const identity = {
          ...known.identity,
          namespace: kind?.resource.namespaced ? (known.identity.namespace ?? usual) : undefined,
        };
        const live = kind && (await reader.get(kind.resource, identity.namespace, identity.name));
        if (!live || annotation(live, 'helm.sh/resource-policy') === 'keep') return [];
        if (rendering.incomplete) return [unchecked(known, notChecked('beyond-model', rendering.incomplete))];
        const where = [
          ...(identity.namespace ? [`--namespace=${identity.namespace}`] : []),
          ...clusterFlags({ ...options, context: cluster.context }),
        ];
        const keep = shellText([
          'kubectl',
          'annotate',
          resourceName(kind.resource, identity.name),
          ...where,
          '--overwrite',
          'helm.sh/resource-policy=keep',
        ]);
        return [
          {
            ...known,
            identity,
            kind,
            live,
            outcome: 'delete',
            findings: [objectDeleted('`helm upgrade`', identity, keep)],
          },
        ];
      } catch (error) {
        return [unchecked(known, findingFor(error))];
      }
    });
  return (await Promise.all(verdicts)).flat();
}
