import { join, normalize, resolve } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { codeOf, MEGABYTE, megabytes, readTextUpTo } from '../../bytes/bytes';
import { at, type Json, listAt, stringAt } from '../../engine/json';
import { findProgram, homeFolder } from '../../programs/find';
import { Unavailable } from '../cluster';
import type { FileStamps } from '../file-stamps';

/** What each version calls the list of commands, and a command's list of flags. */
const VERSIONS = new Map<string | undefined, [string, string]>([
  ['kubectl.config.k8s.io/v1beta1', ['defaults', 'options']],
  ['kubectl.config.k8s.io/v1alpha1', ['overrides', 'flags']],
]);

/** Which login programs may run: those listed, and no others. */
export interface LoginPolicy {
  file: string;
  allowed: string[];
}

/** The user's preferences for kubectl. */
export interface Kuberc {
  file?: string;
  /** The default flags of `kubectl apply`, by their long names without dashes. */
  apply: ReadonlyMap<string, string>;
  policy?: LoginPolicy;
}

const NONE: Kuberc = { apply: new Map() };

/**
 * Reads KUBERC, or else ~/.kube/kuberc. Like kubectl, it rejects if a file that was named cannot be used, and only
 * logs that of the usual one.
 */
export async function readKuberc(
  { env, cwd, log }: { env: NodeJS.ProcessEnv; cwd: string; log: (message: string) => void },
  stamps: FileStamps,
): Promise<Kuberc> {
  const home = homeFolder(env);
  const file = env.KUBERC ? resolve(cwd, env.KUBERC) : home && join(home, '.kube', 'kuberc');
  if (!file || env.KUBERC === 'off' || env.KUBECTL_KUBERC?.toLowerCase() === 'false') return NONE;
  stamps.add(file);
  let preference: Json | undefined;
  try {
    preference = await preferenceIn(file, Boolean(env.KUBERC));
  } catch (error) {
    if (env.KUBERC) throw error;
    log((error as Error).message);
  }
  return preference ? { file, apply: applyDefaults(preference), policy: policyIn(preference, file) } : NONE;
}

/** The first document of a version that kubectl knows. */
async function preferenceIn(file: string, named: boolean): Promise<Json | undefined> {
  const text = await readTextUpTo(file, MEGABYTE).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT' && !named) return '';
    throw broken(file, codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${codeOf(error)})`);
  });
  if (text === undefined) throw broken(file, `is larger than ${megabytes(MEGABYTE)}`);
  if (text.trim() === '') return undefined;
  const found = documentsIn(text).find(
    (value) =>
      stringAt(value, 'kind') === 'Preference' && VERSIONS.has(stringAt(value, 'apiVersion')) && hasTextDefaults(value),
  );
  if (found) return found;
  throw broken(file, 'holds no valid Preference (each default must be in quotes)');
}

function documentsIn(text: string): Json[] {
  try {
    const valid = [...parseAllDocuments(text, { version: '1.1', uniqueKeys: false })].filter(
      ({ errors }) => errors.length === 0,
    );
    return valid.map((document) => document.toJS() as Json);
  } catch {
    return [];
  }
}

/** One `default: true` with no quotes makes kubectl pass over the whole document. */
function hasTextDefaults(preference: Json): boolean {
  const [commands = '', flags = ''] = VERSIONS.get(stringAt(preference, 'apiVersion')) ?? [];
  return [...listAt(preference, commands), ...listAt(preference, 'aliases')]
    .flatMap((command) => listAt(command, flags))
    .every((flag) => typeof (at(flag, 'default') ?? '') === 'string');
}

function applyDefaults(preference: Json): Map<string, string> {
  const [commands = '', flags = ''] = VERSIONS.get(stringAt(preference, 'apiVersion')) ?? [];
  const given = listAt(preference, commands)
    .filter((command) => stringAt(command, 'command')?.trim() === 'apply')
    .flatMap((command) => listAt(command, flags));
  return new Map(given.map((flag) => [stringAt(flag, 'name') ?? '', stringAt(flag, 'default') ?? '']));
}

function policyIn(preference: Json, file: string): LoginPolicy | undefined {
  const policy = stringAt(preference, 'credentialPluginPolicy') || 'AllowAll';
  // An entry's `name` became `command` in kubectl 1.36.
  const allowed = listAt(preference, 'credentialPluginAllowlist').map(
    (entry) => stringAt(entry, 'command') || stringAt(entry, 'name') || '',
  );
  if (!['AllowAll', 'DenyAll', 'Allowlist'].includes(policy)) {
    throw broken(file, 'has a credentialPluginPolicy other than AllowAll, DenyAll and Allowlist');
  }
  if (policy === 'Allowlist' && (allowed.length === 0 || allowed.includes(''))) {
    throw broken(file, 'has a credentialPluginAllowlist that is empty, or has an entry with no command');
  }
  if (policy !== 'Allowlist' && at(preference, 'credentialPluginAllowlist')) {
    throw broken(file, 'has a credentialPluginAllowlist, but its credentialPluginPolicy is not Allowlist');
  }
  return policy === 'AllowAll' ? undefined : { file, allowed };
}

/** An entry allows a program if it has the same name, or if both lead to the same file. */
export async function allows(
  { allowed }: LoginPolicy,
  command: string,
  { env, cwd }: { env: NodeJS.ProcessEnv; cwd: string },
): Promise<boolean> {
  if (allowed.includes(normalize(command))) return true;
  const [path, ...paths] = await Promise.all([command, ...allowed].map((name) => findProgram(name, env, cwd)));
  return path !== undefined && paths.includes(path);
}

function broken(file: string, how: string): Unavailable {
  return new Unavailable('bad-kubeconfig', `The kuberc ${file} ${how}. Correct it, or set KUBERC=off.`);
}
