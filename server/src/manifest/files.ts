import { InputError } from './input-error';
import { MAX_FILE_SIZE, TOO_LARGE } from './limits';

/** UTF-8, or UTF-16 with a byte order mark, as in kubectl. The mark is dropped, as editors drop it. */
export function decodeText(bytes: Uint8Array, file: string): string {
  if (bytes.length > MAX_FILE_SIZE) throw new InputError(`${file} ${TOO_LARGE}`);
  const mark = Buffer.from(bytes.subarray(0, 2)).toString('hex');
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  if (encoding === 'utf-8' && bytes.subarray(0, 1024).includes(0)) {
    throw new InputError(`${file} is binary, or UTF-16 with no byte order mark. Save it as UTF-8.`);
  }
  // kubectl too reads a byte that is not UTF-8 as U+FFFD.
  return new TextDecoder(encoding).decode(bytes);
}
