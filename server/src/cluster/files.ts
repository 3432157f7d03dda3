import { createReadStream, statSync } from 'node:fs';

/** The file's bytes, or undefined if there are more than `limit`. A pipe or a device has no size to ask for. */
export async function readUpTo(file: string, limit: number): Promise<Buffer | undefined> {
  if (statSync(file).size > limit) return undefined;
  const chunks = (await createReadStream(file, { end: limit, highWaterMark: 1 << 20 }).toArray()) as Buffer[];
  return chunks.reduce((size, chunk) => size + chunk.length, 0) > limit ? undefined : Buffer.concat(chunks);
}

/** Windows tools write byte order marks, and UTF-16. */
export function textOf(bytes: Buffer): string {
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes);
}

/** A system error's code, such as `ENOENT`. Its message could quote what was being read. */
export function codeOf(error: unknown): string {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === 'string' ? code : 'unknown error';
}

/** Notices changes by comparing `stat`, which also works for missing, replaced and linked files. */
export class FileStamps {
  private readonly stamps = new Map<string, string>();

  /** Call this before reading the file, so that no change falls in between. */
  add(file: string): void {
    if (!this.stamps.has(file)) this.stamps.set(file, stamp(file));
  }

  get changed(): boolean {
    return [...this.stamps].some(([file, before]) => stamp(file) !== before);
  }
}

function stamp(file: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(file);
    return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  } catch (error) {
    return codeOf(error);
  }
}
