import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

export const MEGABYTE = 1024 * 1024;

export function megabytes(bytes: number): string {
  return `${Number((bytes / MEGABYTE).toPrecision(3))} MB`;
}

/** UTF-8, or UTF-16 with a byte order mark, as in kubectl. The mark is dropped, and a bad byte becomes U+FFFD. */
export function textOf(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** All that a stream holds, or undefined as soon as that is more than `limit`. The stream is then closed. */
export async function readUpTo(stream: AsyncIterable<Uint8Array>, limit: number): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    if ((size += chunk.length) > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** A file's text, or undefined if it has more than `limit` bytes. Rejects with a system error. */
export async function readTextUpTo(file: string, limit: number): Promise<string | undefined> {
  const { size } = await stat(file);
  if (size > limit) return undefined;
  // A pipe or a device has no size to ask for.
  const bytes = await readUpTo(
    createReadStream(file, { highWaterMark: size > MEGABYTE ? MEGABYTE : undefined }),
    limit,
  );
  return bytes && textOf(bytes);
}

/** A system error's code, such as `ENOENT`. Its message could quote what was being read. */
export function codeOf(error: unknown): string {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === 'string' ? code : 'unknown error';
}
