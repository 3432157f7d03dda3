import { delimiter, join, resolve } from 'node:path';
import { parseDocument } from 'yaml';
import { codeOf, MEGABYTE, megabytes, readTextUpTo } from '../../bytes/bytes';
import { field, isObject, type Json, type JsonObject, objectAt, stringAt } from '../../engine/json';
import { homeFolder } from '../../programs/find';
import { Unavailable } from '../cluster';

const MAX_BYTES = 16 * MEGABYTE;
const SECTIONS = ['cluster', 'user', 'context'] as const;

/** A cluster, a user or a context. */
export interface Stanza {
  body: JsonObject;
  /** The file that it came from. Its relative paths start there. */
  file: string;
}

export interface Kubeconfig extends Record<(typeof SECTIONS)[number], Map<string, Stanza>> {
  current?: string;
  /** Where it was looked for. */
  files: string[];
}

/** The files that kubectl would read: the one named, else those in KUBECONFIG, else ~/.kube/config. */
export function kubeconfigFiles(named: string | undefined, env: NodeJS.ProcessEnv, cwd: string): string[] {
  const home = homeFolder(env);
  // No shell has expanded a `~` in an editor's setting.
  if (named) return [home && /^~[/\\]/.test(named) ? join(home, named.slice(2)) : resolve(cwd, named)];
  if (!env.KUBECONFIG) return home ? [join(home, '.kube', 'config')] : [];
  const listed = env.KUBECONFIG.split(delimiter).filter(Boolean);
  return [...new Set(listed.map((file) => resolve(cwd, file)))];
}

/** Merges as kubectl does: the first file to give a name, or the current context, wins. */
export async function mergeKubeconfigs(files: string[], missing: 'skip' | 'refuse'): Promise<Kubeconfig> {
  const merged: Kubeconfig = { files, cluster: new Map(), user: new Map(), context: new Map() };
  for (const file of files) {
    const content = parse(await read(file, missing), file);
    merged.current ||= stringAt(content, 'current-context') || undefined;
    for (const section of SECTIONS) {
      for (const [name, body] of entries(content, section, file)) {
        if (!merged[section].has(name)) merged[section].set(name, { body, file });
      }
    }
  }
  return merged;
}

async function read(file: string, missing: 'skip' | 'refuse'): Promise<string> {
  const text = await readTextUpTo(file, MAX_BYTES).catch((error: unknown) => {
    if (missing === 'skip' && codeOf(error) === 'ENOENT') return '';
    throw broken(file, codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${codeOf(error)})`);
  });
  if (text === undefined) throw broken(file, `is larger than ${megabytes(MAX_BYTES)}`);
  return text;
}

// The parser's own messages quote the text, which holds credentials.
function parse(text: string, file: string): Json {
  let content: Json | undefined;
  let line: number | undefined;
  try {
    const document = parseDocument(text, { schema: 'failsafe', customTags: ['null'], merge: true, uniqueKeys: false });
    const error = document.errors.find(({ code }) => code !== 'MULTIPLE_DOCS');
    if (error) line = error.linePos?.[0].line;
    else content = document.toJS({ maxAliasCount: 10_000 }) as Json;
  } catch {
    content = undefined;
  }
  if (content === undefined) throw broken(file, `is not valid YAML${line ? ` (line ${line})` : ''}`);
  if (content !== null && (!isObject(content) || (content.kind ?? 'Config') !== 'Config')) {
    throw broken(file, 'holds something other than a Config');
  }
  return content;
}

function entries(content: Json, section: string, file: string): Map<string, JsonObject> {
  const list = field(content, `${section}s`) ?? [];
  if (!Array.isArray(list)) throw broken(file, `has "${section}s" that are not a list`);
  const found = new Map<string, JsonObject>();
  for (const item of list) {
    const name = stringAt(item, 'name') ?? '';
    if (found.has(name)) throw broken(file, `names the ${section} "${name}" twice`);
    found.set(name, objectAt(item, section) ?? {});
  }
  return found;
}

function broken(file: string, how: string): Unavailable {
  return new Unavailable('bad-kubeconfig', `The kubeconfig ${file} ${how}. Correct it, or choose another.`);
}
