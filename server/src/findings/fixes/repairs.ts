import type { FieldEdit } from '../../engine/edit';
import { at, type Json, listAt } from '../../engine/json';
import { type Path, pointerOf } from '../../engine/path';
import type { Fix } from '../finding';
import { counted, fieldName, showValue } from '../wording';
import type { Trial } from './trial';

/** Quotes a value that YAML misreads, or takes the quotes off a number or a boolean. */
export function retype(trial: Trial, path: Path): Fix[] {
  const { manifest, plainText } = trial.assessment.situation;
  const pointer = pointerOf(manifest, path);
  // The edit would hold the value, and no fix copies a Secret's.
  if (!pointer || trial.assessment.isSecretAt(path)) return [];
  const written = at(manifest, ...pointer);
  if (written === null) return removeLine(trial, path);
  const value = typeof written === 'string' ? unquoted(written) : plainText?.(pointer);
  if (value === undefined) return [];
  const title =
    typeof value === 'string' ? `Quote the value: ${showValue(value)}` : `Remove the quotes: ${showValue(value)}`;
  return tryEdits(trial, path, title, [{ op: 'set', pointer, value }], true);
}

function unquoted(text: string): Json | undefined {
  if (text === 'true' || text === 'false') return text === 'true';
  return /^-?(0|[1-9]\d{0,14})$/.test(text) ? Number(text) : undefined;
}

export function removeLine(trial: Trial, path: Path): Fix[] {
  const pointer = pointerOf(trial.assessment.situation.manifest, path);
  if (!pointer?.length) return [];
  // What an export left in metadata is the server's, so nothing of the user's is lost.
  const exported =
    ['managedFields', 'resourceVersion', 'uid'].includes(String(pointer[1])) && pointer[0] === 'metadata';
  return tryEdits(trial, path, `Remove ${fieldName(path)}`, [{ op: 'remove', pointer }], exported);
}

/** Of items with one key, the last is the one that takes effect, as with environment variables. */
export function keepLastCopy(trial: Trial, path: Path): Fix[] {
  const { schema, situation } = trial.assessment;
  const list = pointerOf(situation.manifest, path.slice(0, -1));
  if (!list) return [];
  const listSchema = schema.at(path.slice(0, -1));
  const items = [...listAt(situation.manifest, ...list).entries()];
  const earlier = items.filter(([, item]) => listSchema.elementOf(item) === path.at(-1)).slice(0, -1);
  if (earlier.length === 0) return [];
  const edits = earlier.map(([index]): FieldEdit => ({ op: 'remove', pointer: [...list, index] }));
  const title = `Keep the last ${fieldName(path)}, and remove ${counted(edits.length, 'earlier item')}`;
  return tryEdits(trial, path, title, edits, false);
}

function tryEdits(trial: Trial, path: Path, title: string, edits: FieldEdit[], lossless: boolean): Fix[] {
  const tried = trial.attempt([path], { edits });
  return tried ? [{ title, preferred: lossless, edits }] : [];
}
