import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { checkServerIdentity, type ConnectionOptions } from 'node:tls';
import { hostOf } from '../../bytes/proxy';
import type { Credential, Endpoint } from '../kubeconfig/endpoint';

/** A request, as both versions of HTTP take it. */
export interface HttpRequest {
  method: string;
  path: string;
  headers: Record<string, string | string[]>;
  body?: string;
  credential: Credential;
  /** Ends the request and its response. */
  signal: AbortSignal;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  /** Names and values in turn. Only this keeps repeated headers apart. */
  rawHeaders: string[];
  /** Fails with a system error if it is cut short. */
  body: AsyncIterable<Buffer>;
}

/** Where the server is, how to verify it, and the client certificate to show it. */
export function connectionOptions(endpoint: Endpoint, { cert, key }: Credential): ConnectionOptions {
  const { server, ca, insecure, serverName } = endpoint;
  const name = serverName ?? hostOf(server);
  return {
    host: hostOf(server),
    port: Number(server.port) || (server.protocol === 'https:' ? 443 : 80),
    ...{ ca, cert, key, rejectUnauthorized: !insecure },
    // kubectl trusts any certificate that the kubeconfig names, whether or not it is a root.
    ...(ca && { allowPartialTrustChain: true }),
    // TLS cannot send an IP address as the server's name, and a SOCKS tunnel forgets which one it leads to.
    ...(isIP(name) ? { checkServerIdentity: (_host, peer) => checkServerIdentity(name, peer) } : { servername: name }),
  };
}
