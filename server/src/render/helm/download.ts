import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../manifest/input-error';
import { userFolder } from '../../programs/folders';
import { CacheEntry } from '../cache';
import { limitsOf, type RenderEnvironment } from '../environment';
import { redact } from '../problem';
import { packedChart, readArchive, readArchiveStart } from './archive';
import type { PackedChart } from './request';
import { runHelm } from './run';

/** A chart in a repository. */
export interface ChartAddress {
  /** `https://…`, `http://…`, or `oci://…` without the chart's name. */
  url: string;
  name: string;
  /** A version or a range of them. The newest if absent. */
  version?: string;
  /** For an OCI repository: `sha256:…`. It beats the version. */
  digest?: string;
  /** The OCI repository has no TLS. */
  plainHttp?: boolean;
}

/** A packed chart on disk. */
export interface Cached {
  path: string;
  version: string;
}

/** The text of Helm's list of repositories, if the user has one. */
export function helmRepositories(env: NodeJS.ProcessEnv): Promise<string> {
  const file = env.HELM_REPOSITORY_CONFIG || join(helmConfigFolder(env), 'repositories.yaml');
  return readFile(file, 'utf8').catch(() => '');
}

function helmConfigFolder(env: NodeJS.ProcessEnv): string {
  return env.HELM_CONFIG_HOME || join(userFolder('config', env), 'helm');
}

function entryOf({ url, name, digest }: ChartAddress, env: NodeJS.ProcessEnv): CacheEntry {
  return new CacheEntry('charts', [url.replace(/\/+$/, ''), name, digest], env);
}

/** What was downloaded from this address before, at any version. */
export async function downloaded(address: ChartAddress, env: NodeJS.ProcessEnv): Promise<Cached[]> {
  return (await entryOf(address, env).all()).map(({ path, name }) => ({ path, version: name.replace(/\.tgz$/, '') }));
}

/** The charts in the caches of Helm 3 and Helm 4. Neither says which repository a chart is from. */
export async function keptByHelm(env: NodeJS.ProcessEnv): Promise<(Cached & { name: string })[]> {
  const home = env.HELM_CACHE_HOME || join(userFolder('cache', env), 'helm');
  const folders = [
    env.HELM_REPOSITORY_CACHE || join(home, 'repository'),
    env.HELM_CONTENT_CACHE || join(home, 'content'),
  ];
  const charts = [];
  for (const folder of folders) {
    for (const file of await readdir(folder, { recursive: true }).catch(() => [])) {
      if (!/\.(tgz|chart)$/.test(file)) continue;
      const path = join(folder, file);
      // Helm 4 names a file by its digest, so only the archive says which chart it is.
      const chart = await readArchiveStart(path)
        .then(packedChart)
        .catch(() => undefined);
      if (chart) charts.push({ path, name: chart.name, version: chart.version });
    }
  }
  return charts;
}

/** Undefined if the file is gone or damaged. */
export async function unpacked(path: string, environment: RenderEnvironment): Promise<PackedChart | undefined> {
  try {
    return packedChart(readArchive(await readFile(path), limitsOf(environment).sourceBytes));
  } catch {
    return undefined;
  }
}

/** `helm pull`, into the cache. Helm has the user's registry logins and proxies, and none of its plugins. */
export async function download(address: ChartAddress, environment: RenderEnvironment): Promise<PackedChart> {
  const { env } = environment;
  const logins = {
    HELM_REGISTRY_CONFIG: env.HELM_REGISTRY_CONFIG || join(helmConfigFolder(env), 'registry', 'config.json'),
  };
  const readable = async (path: string): Promise<PackedChart> => {
    const chart = await unpacked(path, environment);
    if (!chart) throw new InputError('It is damaged, or too large once unpacked');
    return chart;
  };
  const saved = await entryOf(address, env).add(async (folder) => {
    const call = { words: ['pull', `--destination=${folder}`, ...wordsFor(address)], env: logins };
    const { ok, stderr } = await runHelm(() => Promise.resolve(call), environment);
    if (!ok) throw new InputError(redact(stderr.replace(/^[^]*?^Error: /m, '').replace(/\/\/[^/\s]*@/g, '//'), []));
    const [file = ''] = await readdir(folder);
    const path = join(folder, file);
    const { version } = await readable(path);
    return { path, name: `${version.replace(/[^\w.+-]/g, '-')}.tgz` };
  });
  return readable(saved);
}

function wordsFor({ url, name, version, digest, plainHttp }: ChartAddress): string[] {
  const wanted = version && !digest ? [`--version=${version}`] : [];
  if (!url.startsWith('oci://')) return [...wanted, `--repo=${url}`, '--', name];
  const reference = `${url.replace(/\/+$/, '')}/${name}${digest ? `@${digest}` : ''}`;
  return [...wanted, ...(plainHttp ? ['--plain-http'] : []), '--', reference];
}
