import { LIMITS, MAX_FILE_SIZE, TOO_LARGE, tooMany } from '../limits';
import { jsonEnds } from './json-parser';
import { PastLimit } from './tree';

/** The text of one document, with its `---` line. The pieces of a file add up to the file. */
export interface Piece {
  text: string;
  json: boolean;
}

/**
 * Cuts a file as kubectl does, before any YAML is parsed: a stream of JSON objects, or else at `---` lines.
 * Throws PastLimit.
 */
export function split(text: string): Piece[] {
  if (text.length > MAX_FILE_SIZE) throw new PastLimit(`This file ${TOO_LARGE}`, 0);
  if (hasTooManyLines(text)) throw new PastLimit(tooMany('file', LIMITS.fileLines, 'lines'), 0);
  const startsAsJson = /^\s*\{/.test(text);
  const pieces = (startsAsJson && jsonStream(text)) || atSeparators(text, startsAsJson);
  if (pieces.length > LIMITS.fileDocuments) throw new PastLimit(tooMany('file', LIMITS.fileDocuments, 'documents'), 0);
  return pieces;
}

function hasTooManyLines(text: string): boolean {
  let lines = 0;
  if (text.length <= LIMITS.fileLines) return false;
  for (const lineBreak = /\r\n?|\n/g; lines <= LIMITS.fileLines && lineBreak.test(text);) lines++;
  return lines > LIMITS.fileLines;
}

function atSeparators(text: string, startsAsJson: boolean): Piece[] {
  const pieces: Piece[] = [];
  for (let start = 0, end; start < text.length && pieces.length <= LIMITS.fileDocuments; start = end) {
    end = text.indexOf('\n---', start) + 1 || text.length;
    const piece = text.slice(start, end);
    pieces.push({ text: piece, json: startsAsJson && start === 0 && isJson(piece) });
  }
  return pieces;
}

function jsonStream(text: string): Piece[] | undefined {
  // What follows a `---` is YAML, in which brackets need not match.
  const separator = text.indexOf('\n---');
  const ends = jsonEnds(separator < 0 ? text : text.slice(0, separator));
  if (separator >= 0) return undefined;
  if (ends.length <= LIMITS.fileDocuments) ends.splice(-1, 1, text.length);
  const objects = ends.map((end, i) => text.slice(ends[i - 1] ?? 0, end));
  return objects.every(isJson) ? objects.map((each) => ({ text: each, json: true })) : undefined;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text.trimStart());
    return true;
  } catch {
    return false;
  }
}
