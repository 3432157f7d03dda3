import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { megabytes, textOf } from '../../bytes/bytes';
import { type Json, parseJson } from '../../engine/json';
import { Unavailable } from '../cluster';
import type { HttpResponse } from './protocol';

export interface Reply {
  status: number;
  /** Undefined if it is not JSON. */
  body?: Json;
  bytes: number;
  etag?: string;
  /** In milliseconds. */
  retryAfter?: number;
  /** The texts of the Warning headers. */
  warnings?: string[];
}

export async function readReply(response: HttpResponse, limit: number, progress: () => void): Promise<Reply> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of decoded(response)) {
    progress();
    if ((bytes += chunk.length) > limit) throw tooLarge(limit);
    chunks.push(chunk);
  }
  const { etag, 'retry-after': after = '' } = response.headers;
  const wait = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return {
    status: response.status,
    body: parse(chunks),
    bytes,
    etag,
    retryAfter: wait > 0 ? wait : undefined,
    warnings: response.rawHeaders
      .filter((_, i, all) => i % 2 === 1 && /^warning$/i.test(all[i - 1] ?? ''))
      .map(warningText),
  };
}

/** A header reads `299 - "text"`. Node takes its bytes for Latin-1. */
function warningText(header: string): string {
  const quoted = header.slice(header.indexOf('"') + 1, header.lastIndexOf('"'));
  return Buffer.from(quoted.replace(/\\(.)/g, '$1'), 'latin1').toString();
}

/** Reads one JSON value from each line. */
export async function readLines(
  response: HttpResponse,
  limit: number,
  onLine: (value: Json | undefined) => void,
): Promise<void> {
  let pieces: Buffer[] = [];
  let bytes = 0;
  for await (let chunk of decoded(response)) {
    for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n')) {
      if (bytes + end > 0) onLine(parse([...pieces, chunk.subarray(0, end)]));
      [pieces, bytes, chunk] = [[], 0, chunk.subarray(end + 1)];
    }
    if ((bytes += chunk.length) > limit) throw tooLarge(limit);
    pieces.push(chunk);
  }
}

export function tooLarge(limit: number): Unavailable {
  const what = `The server's answer is larger than the limit of ${megabytes(limit)}`;
  return new Unavailable('too-large', `${what}. Check that the kubeconfig names a Kubernetes API server.`);
}

function decoded(response: HttpResponse): AsyncIterable<Buffer> {
  if (response.headers['content-encoding'] !== 'gzip' || response.status === 304) return response.body;
  return pipeline(response.body, createGunzip({ chunkSize: 1 << 18 }), () => undefined);
}

function parse(chunks: Buffer[]): Json | undefined {
  try {
    return parseJson(textOf(Buffer.concat(chunks)));
  } catch {
    return undefined;
  }
}
