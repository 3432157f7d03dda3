import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Endpoint } from './endpoint';
import { proxyFromEnvironment } from './proxy';

export const SERVICE_ACCOUNT_DIR = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Inside a Pod: its own cluster, as its service account. */
export function podEndpoint(env: NodeJS.ProcessEnv, dir: string): Endpoint | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const tokenFile = join(dir, 'token');
  if (!host || !port || !existsSync(tokenFile)) return undefined;
  const address = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  if (!URL.canParse(address)) return undefined;
  const server = new URL(address);
  return {
    context: 'in-cluster',
    namespace: env.POD_NAMESPACE || optional(join(dir, 'namespace'))?.trim() || 'default',
    server,
    ca: optional(join(dir, 'ca.crt')),
    proxy: proxyFromEnvironment(server, env),
    headers: {},
    credential: {},
    tokenFile,
  };
}

function optional(file: string): string | undefined {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return undefined;
  }
}
