import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson } from '../../../server/src/engine/json';
import type { Kind } from '../../../server/src/engine/kind';
import { frozen } from '../../live/histories/history';
import type { Observation } from '../../live/histories/verdict';

export const KINDS_FILE = join(__dirname, 'recorded', 'kinds.jsonl');
export const STEPS_FILE = join(__dirname, 'recorded', 'steps.jsonl');

function lines(file: string): any[] {
  return frozen(readFileSync(file, 'utf8').trimEnd().split('\n').map(parseJson));
}

let kinds: Kind[] | undefined;

export function recordedKind(apiVersion: string, name: string): Kind {
  if (!kinds) {
    const all = lines(KINDS_FILE);
    const components = Object.fromEntries(all.flatMap((line) => (line.name ? [[line.name, line.component]] : [])));
    kinds = all.flatMap((line) => (line.kind ? [{ ...line.kind, components }] : []));
  }
  return kinds.find(({ resource }) => resource.apiVersion === apiVersion && resource.kind === name)!;
}

export function recordedSteps(): (Observation & { scenario: string; name: string })[] {
  return lines(STEPS_FILE);
}
