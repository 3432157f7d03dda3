import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type JsonObject, objectAt } from '../../engine/json';
import { MASK } from '../../engine/secret';
import { InputError } from '../../manifest/input-error';
import { startOf } from '../../manifest/manifest';
import { yamlIn } from '../../manifest/yaml-document';
import type { RenderEnvironment, Rendering } from '../environment';
import { failedRendering, redact } from '../problem';
import { ProgramNotFound, runIsolated } from '../program';
import type { Renderer } from '../renderer';
import { inCopy } from '../sources';
import { HelmfileFiles } from './files';
import { type HelmfileRelease, releasesOf } from './releases';

/** All that decides which releases helmfile deploys. */
export interface HelmfileRequest {
  /** A helmfile, or a folder of them. */
  path: string;
  environment?: string;
  /** A release must match one of them. */
  selectors?: readonly string[];
  namespace?: string;
  /** Lets helmfile clone the repositories that it names. */
  mayFetch?: boolean;
}

/** It has no manifests. Each release is a chart to render. */
export interface HelmfileRendering extends Rendering {
  releases: HelmfileRelease[];
}

export const HELMFILE: Renderer<HelmfileRequest, HelmfileRendering> = {
  keyOf: (request) => `helmfile ${JSON.stringify(request)}`,
  folderOf: ({ path }) => dirname(path),
  render: renderHelmfile,
};

/** Variables through which a program would find a cluster. */
const LEADS_TO_CLUSTER = /^(KUBECONFIG$|KUBERC$|KUBERNETES_SERVICE_|HELM_KUBE)/;

export async function renderHelmfile(
  request: HelmfileRequest,
  environment: RenderEnvironment,
): Promise<HelmfileRendering> {
  const { path } = request;
  let files: HelmfileFiles | undefined;
  try {
    if (!(await environment.tree.kind(path))) throw new InputError(`${path} does not exist. Check the path.`);
    const found = await HelmfileFiles.around(path, environment);
    files = found;
    // Only the first names the values files, and only the second has what their templates give.
    const [states, embedded] = await Promise.all([
      build(request, [], found, environment),
      build(request, ['--embed-values'], found, environment),
    ]);
    const name = request.environment ?? (environment.env.HELMFILE_ENVIRONMENT || 'default');
    const releases = states.flatMap(({ file, state }) => {
      const [twin] = embedded.splice(
        embedded.findIndex((other) => other.file === file),
        1,
      );
      return releasesOf({ file, state, embedded: twin?.state ?? {} }, name, found);
    });
    return { manifests: [], problems: [], sources: found.sources.files, releases };
  } catch (error) {
    return { ...failedRendering(error, path, [path, ...(files?.sources.files ?? [])], environment), releases: [] };
  }
}

/** `helmfile build` on a copy, with no cluster. It prints each helmfile with its templates filled in. */
async function build(
  request: HelmfileRequest,
  flags: string[],
  files: HelmfileFiles,
  environment: RenderEnvironment,
): Promise<{ file: string; state: JsonObject }[]> {
  const { path, selectors = [] } = request;
  let copy = '';
  const { ok, stdout, stderr } = await runIsolated(async (folder) => {
    copy = inCopy(folder, '');
    await files.copyTo(folder);
    // helmfile would download each release's chart, unless it is told to take this one instead.
    const chart = await smallChartIn(folder, 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: none\n');
    const words = [
      `--file=${inCopy(folder, path)}`,
      `--chart=${chart}`,
      ...(environment.helmPath ? [`--helm-binary=${environment.helmPath}`] : []),
      ...(request.environment ? [`--environment=${request.environment}`] : []),
      ...(request.namespace ? [`--namespace=${request.namespace}`] : []),
      ...selectors.map((selector) => `--selector=${selector}`),
      ...['--no-color', '--quiet', 'build', ...flags],
    ];
    return { program: 'helmfile', words, env: variablesFor(environment.env, request.mayFetch) };
  }, environment).catch((error: unknown) => {
    if (!(error instanceof ProgramNotFound)) throw error;
    throw new InputError(`${error.message} Install it and put it on PATH.`);
  });
  const real = (text: string): string => text.replaceAll(copy, '');
  if (!ok) throw new InputError(complaintIn(real(stderr), files), startOf(path));
  const [, ...parts] = real(stdout).split(/^---\n# +Source: (.*)\n/m);
  return parts.flatMap((file, i) => (i % 2 === 0 ? [{ file, state: stateIn(parts[i + 1]) }] : []));
}

/** Writes a chart with one template, and gives its folder. */
export async function smallChartIn(folder: string, template: string): Promise<string> {
  const chart = join(folder, 'chart');
  await mkdir(join(chart, 'templates'), { recursive: true });
  await writeFile(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: none\nversion: 0.0.0\n');
  await writeFile(join(chart, 'templates', 'all.yaml'), template);
  return chart;
}

function stateIn(text: string | undefined): JsonObject {
  const state = objectAt(yamlIn(text));
  if (!state) throw new InputError('What `helmfile build` prints cannot be read. Run it to see why.');
  return state;
}

/** Templates can read any variable, and an environment's secrets need the user's Helm plugins. */
export function variablesFor(env: NodeJS.ProcessEnv, mayFetch = false): NodeJS.ProcessEnv {
  const ofHelm = ['HELM_PLUGINS', 'HELM_CACHE_HOME', 'HELM_CONFIG_HOME', 'HELM_DATA_HOME'];
  return {
    ...Object.fromEntries(ofHelm.map((name) => [name, undefined])),
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !LEADS_TO_CLUSTER.test(name))),
    GIT_ALLOW_PROTOCOL: mayFetch ? 'https:http:ssh:git' : 'none',
    GIT_TERMINAL_PROMPT: '0',
    HELMFILE_UPGRADE_NOTICE_DISABLED: 'true',
  };
}

/** helmfile's last word. It can quote rendered text and what a program has printed, and both are left out. */
function complaintIn(stderr: string, files: HelmfileFiles): string {
  const lines = stderr.split('\n');
  const line = lines.findLast((each) => /^(in |err: |error)/i.test(each)) ?? lines.find(Boolean) ?? '';
  const cause = redact(line.replace(/^err: /, ''), []).replace(/(?<=["'])[^"'\s]+(?=["'])/g, (quoted) =>
    files.mayBeSecret(quoted) ? MASK : quoted,
  );
  return `helmfile fails: ${cause}. Run \`helmfile build\` to see more.`;
}
