import { textOf } from '../bytes/bytes';
import { InputError } from './input-error';
import { MAX_FILE_SIZE, TOO_LARGE } from './limits';

/** The text of an input that is within the limit. */
export function decodeText(bytes: Uint8Array, file: string): string {
  if (bytes.length > MAX_FILE_SIZE) throw new InputError(`${file} ${TOO_LARGE}`);
  return textOf(bytes);
}
