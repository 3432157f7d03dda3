import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { once } from '../server/src/engine/maps';

/** A program that the tests need cannot be had. The message says how to get it. */
export class MissingProgram extends Error {}

interface Source {
  folder: string;
  packages: string[];
  /** Whether a copy on PATH will do. */
  fits: (path: string) => boolean;
}

export const KUBERNETES = '1.34.3';
const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'applylens');

/** etcd, kube-apiserver and kubectl. They come as a set, so that the client matches the server. */
export function kubernetes(version = process.env.KUBERNETES_VERSION): Record<'etcd' | 'apiserver' | 'kubectl', string> {
  const names = ['etcd', 'kube-apiserver', 'kubectl'];
  const assets = process.env.KUBEBUILDER_ASSETS;
  const found = version ? [] : names.map((name) => onPath(name, assets) ?? onPath(name));
  const [etcd, apiserver, kubectl] = found;
  if (etcd && apiserver && kubectl) return { etcd, apiserver, kubectl };
  const wanted = version ?? KUBERNETES;
  const bin = install(`kubernetes-${wanted}`, [`kubernetes-server=${wanted}`, `kubernetes-client=${wanted}`, 'etcd']);
  return { etcd: join(bin, 'etcd'), apiserver: join(bin, 'kube-apiserver'), kubectl: join(bin, 'kubectl') };
}

export function helm(major: 3 | 4): string {
  const version = major === 3 ? '3.19.0' : '4.2.0';
  const fits = (path: string): boolean =>
    spawnSync(path, ['version', '--short'], { encoding: 'utf8' }).stdout.startsWith(`v${major}.`);
  return find('helm', { folder: `helm-${version}`, packages: [`kubernetes-helm=${version}`], fits });
}

export function kustomize(): string {
  return find('kustomize', { folder: 'kustomize', packages: ['kustomize'], fits: () => true });
}

export function helmfile(): string {
  return find('helmfile', { folder: 'helmfile-1.5.2', packages: ['helmfile=1.5.2'], fits: () => true });
}

export function flux(): string {
  return find('flux', { folder: 'flux-2.8.8', packages: ['flux=2.8.8'], fits: () => true });
}

export function actionlint(): string {
  return find('actionlint', { folder: 'actionlint', packages: ['actionlint'], fits: () => true });
}

export function jq(): string {
  return find('jq', { folder: 'jq', packages: ['jq'], fits: () => true });
}

export function codeServer(): string {
  return find('code-server', { folder: 'code-server-4.114.0', packages: ['code-server=4.114.0'], fits: () => true });
}

export function chromium(): string {
  const found = process.env.CHROMIUM ?? onPath('chromium') ?? onPath('chromium-browser') ?? onPath('google-chrome');
  if (found) return found;
  throw new MissingProgram('Chromium is not on PATH. Install it (apt-get install chromium), or set CHROMIUM to it.');
}

/** PATH with these programs' folders in front. */
export function pathWith(...programs: string[]): string {
  return [...programs.map((program) => dirname(program)), process.env.PATH].join(delimiter);
}

export function onPath(name: string, path = process.env.PATH): string | undefined {
  const candidates = (path ?? '').split(delimiter).map((folder) => join(folder, name));
  return candidates.find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** By folder. To look can take a run of the program, which the benchmark would count as part of the next. */
const located = new Map<string, string>();

function find(name: string, { folder, packages, fits }: Source): string {
  const look = (): string => {
    const found = onPath(name);
    return found && fits(found) ? found : join(install(folder, packages), name);
  };
  return once(located, folder, look);
}

function install(folder: string, packages: string[]): string {
  const prefix = join(CACHE, folder);
  const complete = join(prefix, '.complete');
  if (existsSync(complete)) return join(prefix, 'bin');
  const installer = onPath('micromamba') ?? onPath('mamba') ?? onPath('conda');
  const advice = 'Put the programs on PATH, or install micromamba, mamba or conda to get them from conda-forge.';
  if (!installer) throw new MissingProgram(`Not found: ${packages.join(', ')}. ${advice}`);
  console.error(`Installing ${packages.join(', ')} from conda-forge into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  const words = ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...packages];
  if (spawnSync(installer, words, { stdio: ['ignore', 2, 2] }).status !== 0) {
    throw new MissingProgram(`${installer} could not install ${packages.join(', ')}. ${advice}`);
  }
  writeFileSync(complete, '');
  return join(prefix, 'bin');
}
