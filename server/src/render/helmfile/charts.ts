import { resolve } from 'node:path';
import { at, type Json, type JsonObject, listAt, stringAt } from '../../engine/json';
import type { ChartAddress } from '../helm/download';
import type { RemotePath } from '../kustomize/remote-entry';

/** The chart of a release, or of one of its `dependencies`. */
export interface HelmfileChart {
  /** As it is written. */
  text: string;
  /** Where it is, if the text is a path. */
  folder: string;
  version?: string;
  /** Set if the helmfile says which Helm repository or registry has it. */
  address?: ChartAddress;
  /** Set if it is a folder of a Git repository. */
  git?: RemotePath;
}

/** helmfile writes `git::URL@PATH?ref=REVISION`. The plugin helm-git has `git+` in front of a repository instead. */
const IN_GIT = /^git(?:::|\+)(\w+:\/\/[^/]*\/[^@?]*)(?:@([^?]*))?(?:\?(.*))?$/;

/** `dir` is the folder of the helmfile. */
export function chartOf(spec: Json, state: JsonObject, dir: string): HelmfileChart {
  const text = stringAt(spec, 'chart') || (stringAt(spec, 'directory') ?? '');
  const version = stringAt(spec, 'version') || (at(spec, 'devel') === true ? '>0.0.0-0' : undefined);
  const chart = { text, folder: resolve(dir, text), version };
  const [alias = '', ...rest] = text.split('/');
  const repository = listAt(state, 'repositories').find((each) => stringAt(each, 'name') === alias);
  const url = `${at(repository, 'oci') === true ? 'oci://' : ''}${stringAt(repository, 'url') ?? ''}`;
  const git = repository ? folderInGit(url, rest) : folderInGit(text, []);
  if (git) return { ...chart, git };

  const whole = repository ? [url.replace(/\/+$/, ''), ...rest].join('/') : text;
  // A chart in a registry can bear its tag and its digest.
  const [, base, name, tag, digest] = /^(.*)\/([^/:@]+)(?::([^/@]+))?(?:@(sha256:\w+))?$/.exec(whole) ?? [];
  const plainHttp = [spec, repository, state.helmDefaults].some((each) => at(each, 'plainHttp') === true);
  const isKnown = base && name && (repository !== undefined || text.startsWith('oci://'));
  return isKnown ? { ...chart, address: { url: base, name, version: tag ?? version, digest, plainHttp } } : chart;
}

function folderInGit(address: string, below: string[]): RemotePath | undefined {
  const [, url, path = '', query] = IN_GIT.exec(address) ?? [];
  if (!url) return undefined;
  return { url, revision: new URLSearchParams(query).get('ref') ?? undefined, path: [path, ...below].join('/') };
}
