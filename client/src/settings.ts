import { homedir } from 'node:os';
import { type Uri, workspace } from 'vscode';
import type { Configuration, UserSettings } from '../../server/src/lsp/protocol';
import type { Choices } from './choices';
import { withApplier } from './status/appliers';

export type BlameMode = NonNullable<Configuration['blame']>;

export function isEnabled(uri: Uri): boolean {
  return workspace.getConfiguration('applylens', uri).get('enable', true);
}

export function blameMode(uri?: Uri): BlameMode {
  return workspace.getConfiguration('applylens', uri).get<BlameMode>('blame', 'line');
}

/** A document's settings, with what was picked in the status bar laid over them. */
export function configurationFor(uri: Uri | undefined, choices: Choices): Configuration {
  const settings = workspace.getConfiguration('applylens', uri);
  const picked = choices.for(uri);
  return {
    enable: settings.get('enable'),
    context: picked.context ?? text(settings.get('context')),
    namespace: text(settings.get('namespace')),
    flags: withApplier(text(settings.get('flags')), picked.applier),
    blame: blameMode(uri),
    codeLens: settings.get('codeLens'),
    overlay: picked.overlay,
  };
}

/** These name credentials and programs, so a workspace's values are never looked at. */
export function userSettings(): UserSettings {
  const kubernetesExtension = inUserScope<Record<string, unknown>>('vs-kubernetes');
  return {
    kubeconfig: path(inUserScope('applylens.kubeconfig')) ?? path(kubernetesExtension?.['vs-kubernetes.kubeconfig']),
    helmPath: path(inUserScope('applylens.helmPath')),
    kustomizePath: path(inUserScope('applylens.kustomizePath')),
  };
}

function inUserScope<T>(key: string): T | undefined {
  return workspace.getConfiguration().inspect<T>(key)?.globalValue;
}

function text(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

function path(value: unknown): string | undefined {
  return text(value)?.replace(/^~(?=[\\/])/, homedir);
}
