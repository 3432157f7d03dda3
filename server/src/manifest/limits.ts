import { MEGABYTE, readUpTo, textOf } from '../bytes/bytes';
import { InputError } from './input-error';

/**
 * Far above real use: the API server itself takes at most 3 MB for one object. Memory depends more on the number of
 * values than on the size of the text, and these keep a reading within a heap of 512 MB.
 */
export const LIMITS = {
  fileMegabytes: 64,
  fileLines: 4_000_000,
  fileDocuments: 100_000,
  /** A value is a key with what it holds, or a list item. */
  fileValues: 2_500_000,
  documentValues: 750_000,
  depth: 200,
  /** Values that aliases may add to one document. */
  aliasedValues: 500_000,
  /** In one document that needs the full parser, which keeps about 300 bytes for each. */
  tokens: 1_000_000,
};

export const MAX_FILE_SIZE = LIMITS.fileMegabytes * MEGABYTE;
export const TOO_LARGE = `is larger than the limit of ${LIMITS.fileMegabytes} MB. Split it into smaller files.`;
export const TOO_DEEP = `This is nested more than ${LIMITS.depth} levels deep, which is the limit. Flatten it.`;

export function tooMany(whole: 'file' | 'document', limit: number, things: string): string {
  return `This ${whole} has more than ${limit} ${things}, which is the limit. Split it.`;
}

/** The text of an input that is within the limit. */
export function decodeText(bytes: Uint8Array, file: string): string {
  if (bytes.length > MAX_FILE_SIZE) throw new InputError(`${file} ${TOO_LARGE}`);
  return textOf(bytes);
}

/** Reads a pipe no further than the limit. */
export async function readInput(stream: AsyncIterable<Uint8Array>, name: string): Promise<Uint8Array> {
  const bytes = await readUpTo(stream, MAX_FILE_SIZE);
  if (!bytes) throw new InputError(`${name} ${TOO_LARGE}`);
  return bytes;
}
