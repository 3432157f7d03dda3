import { dirname } from 'node:path';
import picomatch from 'picomatch';
import { field, isObject, type Json, type JsonObject, type Pointer } from '../engine/json';
import { InputError } from '../manifest/input-error';
import { readYaml, type YamlDocument } from '../manifest/yaml-document';
import { parseFlags } from './flags';
import type { Options } from './options';

const VERSION = 1;

export interface Rule {
  /** Takes a path from the folder of the rules file, with forward slashes. */
  matches(path: string): boolean;
  options: Options;
}

export interface RulesFile {
  file: string;
  text: string;
  /** Absent if the file holds nothing but comments. */
  document?: YamlDocument;
  rules: Rule[];
}

type Fail = (message: string, ...pointer: Pointer) => InputError;

/** Reads a `.applylens.yaml`. Throws an InputError with the line of the first mistake. */
export function parseRules(text: string, file: string): RulesFile {
  const { documents, problems } = readYaml(text, file);
  const [[document, second], [problem]] = [documents, problems];
  if (problem) throw new InputError(problem.message, problem.location);
  if (second) throw new InputError('.applylens.yaml holds one document. Join the two.', second.locate([])[0]);
  if (!document) return { file, text, rules: [] };
  const fail: Fail = (message, ...pointer) => new InputError(message, document.locate(pointer)[0]);
  checkVersion(field(document.value, 'version') ?? VERSION, fail);
  const rules = field(withKeys(document.value, ['version', 'rules'], fail), 'rules') ?? [];
  if (!Array.isArray(rules)) throw fail('"rules" must be a list. Start each rule with "- files:".', 'rules');
  const failIn =
    (i: number): Fail =>
    (message, ...pointer) =>
      fail(message, 'rules', i, ...pointer);
  return { file, text, document, rules: rules.map((rule, i) => parseRule(rule, dirname(file), failIn(i))) };
}

function checkVersion(version: Json, fail: Fail): void {
  if (version === VERSION) return;
  if (typeof version !== 'number' || version < VERSION) throw fail(`Write "version: ${VERSION}".`, 'version');
  throw fail(
    `This file has format version ${version}, and this release reads ${VERSION}. Update Apply Lens.`,
    'version',
  );
}

function withKeys(value: Json, keys: string[], fail: Fail): JsonObject {
  const expected = keys.map((key) => `"${key}"`).join(' and ');
  if (!isObject(value)) throw fail(`This must be a map with the keys ${expected}. Correct it.`);
  const unknown = Object.keys(value).find((key) => !keys.includes(key));
  if (unknown !== undefined) throw fail(`Unknown key "${unknown}". Use ${expected}.`, unknown);
  return value;
}

function parseRule(value: Json, base: string, fail: Fail): Rule {
  const { files, flags = '' } = withKeys(value, ['files', 'flags'], fail);
  const globs = Array.isArray(files) ? files : [files];
  if (globs.length === 0 || !globs.every((glob): glob is string => typeof glob === 'string' && glob !== '')) {
    throw fail('A rule needs "files". Give it a glob such as "apps/**", or a list of them.', 'files');
  }
  if (typeof flags !== 'string') throw fail('"flags" must be one string. Write them as on a command line.', 'flags');
  try {
    return { matches: matcher(globs), options: parseFlags(flags, base, 'rules') };
  } catch (error) {
    throw error instanceof InputError
      ? fail(error.message, 'flags')
      : fail('This glob is not valid. Correct it.', 'files');
  }
}

/** A glob that starts with `!` takes files away. One that names a folder covers all inside it. */
function matcher(globs: string[]): (path: string) => boolean {
  const isNegated = (glob: string): boolean => /^!(?!\()/.test(glob);
  const widen = (glob: string): string[] => {
    const bare = glob.replace(/^\.?\/|\/$/g, '') || '.';
    if (bare === '.') return ['**'];
    return picomatch.scan(bare).isGlob ? [bare] : [bare, `${bare}/**`];
  };
  const wanted = globs.filter((glob) => !isNegated(glob)).flatMap(widen);
  const ignore = globs.filter(isNegated).flatMap((glob) => widen(glob.slice(1)));
  const matches = picomatch(wanted.length > 0 ? wanted : '**', { dot: true, ignore });
  return (path) => matches(path);
}
