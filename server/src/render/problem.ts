import { remembering } from '../engine/remembering';
import { MASK } from '../engine/secret';
import { InputError } from '../manifest/input-error';
import type { Location } from '../manifest/manifest';
import { positionOf } from '../manifest/syntax/lines';
import type { RenderEnvironment, Rendering } from './environment';

const MESSAGE_LENGTH = 500;

/** Every field of a chart's objects asks about the same few templates. */
const startsIn = remembering((text) => [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)]);

/** The number of the line that an offset is on. */
export function lineAt(text: string, offset: number): number {
  return positionOf(startsIn(text), offset, { line: 0, character: 0 }).line;
}

/** The text of a line, without its indentation. */
export function lineOf(file: string, text: string, line: number): Location {
  const starts = startsIn(text);
  const content = text.slice(starts[line] ?? text.length, starts[line + 1]).replace('\n', '');
  const start = { line, character: Math.max(0, content.search(/\S/)) };
  return { file, range: { start, end: { line, character: content.trimEnd().length } } };
}

/** A render that could not be done, as its one problem. Cancellation and bugs are thrown on. */
export function failedRendering(
  error: unknown,
  file: string,
  sources: string[],
  { signal }: RenderEnvironment,
): Rendering {
  signal?.throwIfAborted();
  if (!(error instanceof InputError)) throw error;
  const location = error.location ?? lineOf(file, '', 0);
  return { manifests: [], problems: [{ location, message: error.message }], sources };
}

/** For a render that only improves positions: its failure is no problem of the user's. */
export async function optional<T>(attempt: Promise<T>): Promise<T | undefined> {
  try {
    return await attempt;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** A program's complaint as one line, without the data that Go prints into errors and without these values. */
export function redact(complaint: string, secrets: readonly string[]): string {
  const spellings = secrets
    .flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      ...secret.split('\n').map((line) => line.trim()),
    ])
    .filter((secret) => secret !== '')
    .flatMap((secret) => [secret, Buffer.from(secret).toString('base64')])
    .filter((secret) => complaint.includes(secret))
    .sort((a, b) => b.length - a.length);
  const line = spellings
    .reduce(maskWord, complaint)
    .replace(/(map\[|\{"|\[\]interface|\bapiVersion: ).*/s, '…')
    .replace(/`[^`]*`/g, MASK)
    .replace(/(unknown anchor )'[^']*'/g, `$1${MASK}`)
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > MESSAGE_LENGTH ? `${line.slice(0, MESSAGE_LENGTH)}…` : line.replace(/\.$/, '');
}

// A short value is masked only as a word of its own, or `a` would be masked in every word.
function maskWord(text: string, secret: string): string {
  if (secret.length >= 6) return text.replaceAll(secret, MASK);
  return text.replace(new RegExp(`(?<![\\w.])${secret.replace(/\W/g, '\\$&')}(?!\\w)`, 'g'), MASK);
}
