import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { type Json, stringifyJson } from '../../engine/json';
import { addTo } from '../../engine/maps';
import type { ChartRequest } from './request';

/** One call of a chart's `lookup`. With no name it is a list, and with no namespace it is of them all. */
export interface LookupQuestion {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name?: string;
}

const PATH = /^\/(?:api|apis\/([^/]+))\/([^/]+)(?:\/namespaces\/([^/]+))?(?:\/([^/]+)(?:\/([^/]+))?)?$/;
const NOT_FOUND = { apiVersion: 'v1', kind: 'Status', status: 'Failure', reason: 'NotFound', code: 404 };

export function questionKey({ apiVersion, kind, namespace = '', name = '' }: LookupQuestion): string {
  return [apiVersion, kind, namespace, name].join(' ');
}

/**
 * Helm never gets the user's kubeconfig. It asks this server on loopback, which knows only the request's answers.
 * What it does not know goes into `asked`, for the caller to read and to render again.
 */
export async function withLookups<T>(
  request: ChartRequest,
  asked: Map<string, LookupQuestion>,
  work: (writeKubeconfig: (folder: string) => Promise<void>) => Promise<T>,
): Promise<T> {
  const { createServer } = await import('node:http');
  // Other users of this machine can reach the port.
  const prefix = `/${randomUUID()}`;
  const server = createServer(({ method, url = '' }, response) => {
    const [path = ''] = url.split('?');
    const body = method === 'GET' && path.startsWith(prefix) ? answer(path.slice(prefix.length), request, asked) : null;
    response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' }).end(stringifyJson(body ?? NOT_FOUND));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const kubeconfig = {
    clusters: [
      { name: 'lookup', cluster: { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}` } },
    ],
    contexts: [{ name: 'lookup', context: { cluster: 'lookup' } }],
    'current-context': 'lookup',
  };
  try {
    return await work((folder) => writeFile(join(folder, 'kubeconfig'), JSON.stringify(kubeconfig)));
  } finally {
    server.close().closeAllConnections();
  }
}

/** Each kind is served under its own name, and as if it had namespaces, so that the path says what the chart wrote. */
function answer(
  path: string,
  { found, apiVersions = [], kubeVersion }: ChartRequest,
  asked: Map<string, LookupQuestion>,
): Json {
  if (['/version', '/api', '/apis'].includes(path)) return overview(path, apiVersions, kubeVersion);
  const [, group, version, namespace, kind, name] = (PATH.exec(path) ?? []).map(
    (part) => part && decodeURIComponent(part),
  );
  const apiVersion = group ? `${group}/${version}` : (version ?? '');
  if (!apiVersions.includes(apiVersion)) return null;
  if (kind === undefined) {
    const kinds = apiVersions
      .filter((each) => each.startsWith(`${apiVersion}/`))
      .map((each) => each.slice(apiVersion.length + 1));
    const resources = kinds.map((kind) => ({ kind, name: kind, namespaced: true, verbs: ['get', 'list'] }));
    return { apiVersion: 'v1', kind: 'APIResourceList', groupVersion: apiVersion, resources };
  }
  // Before an install, Helm 4 itself asks whether each object exists. It spells the kind in lower case.
  if (kind === kind.toLowerCase()) return null;
  const question = { apiVersion, kind, namespace, name };
  const known = found?.[questionKey(question)];
  if (known === undefined) asked.set(questionKey(question), question);
  return known ?? null;
}

/** Helm 4 takes `.Capabilities` from the server that it may ask. */
function overview(path: string, apiVersions: readonly string[], gitVersion = ''): Json {
  const [major = '', minor = ''] = gitVersion.match(/\d+/g) ?? [];
  if (path === '/version') return { major, minor, gitVersion };
  if (path === '/api') return { kind: 'APIVersions', versions: ['v1'] };
  const groups = new Map<string, Json[]>();
  for (const groupVersion of apiVersions) {
    const [, name, version] = /^([^/]+)\/([a-z][^/]*)$/.exec(groupVersion) ?? [];
    if (name && version) addTo(groups, name, { groupVersion, version });
  }
  return {
    apiVersion: 'v1',
    kind: 'APIGroupList',
    groups: [...groups].map(([name, versions]) => ({ name, versions })),
  };
}
