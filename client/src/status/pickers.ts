import { type QuickPickItem, Uri, window, workspace } from 'vscode';
import type { Choices } from '../choices';
import type { Documents } from '../documents';
import { inLabel } from '../plain-text';
import type { Server } from '../server';
import { type ApplierChoice, APPLIERS, withManager } from './appliers';

type Option<T> = QuickPickItem & { value: T };

interface Release {
  release: string;
  namespace: string;
}

const PRECEDENCE = 'For this folder. A comment or a rule in .applylens.yaml wins over it.';

/** The questions behind the status bar. */
export class Pickers {
  constructor(
    private readonly server: Server,
    private readonly documents: Documents,
    private readonly choices: Choices,
  ) {}

  async context(): Promise<void> {
    const uri = this.document();
    const { names, current } = await this.server.request('applylens/contexts', { uri: uri?.toString() });
    const now = this.choices.for(uri).context;
    if (names.length === 0 && now === undefined) return explainNoContexts();
    const detail = `The applylens.context setting, else the kubeconfig's current context${current ? ` (${current})` : ''}`;
    const options = [
      { ...option('Default', undefined, now === undefined), detail: inLabel(detail) },
      ...names.map((name) => option(name, name, name === now)),
    ];
    const picked = await window.showQuickPick(options, { title: 'Context to check against', placeHolder: PRECEDENCE });
    if (picked) await this.choices.pick(uri, { context: picked.value });
  }

  async applier(): Promise<void> {
    const uri = this.document();
    const now = this.choices.for(uri).applier;
    const isNow = ({ flags }: ApplierChoice): boolean => now?.split(' --field-manager=')[0] === flags;
    const detail = 'The applylens.flags setting, else inferred from each live object';
    const options = [
      { ...option('Default', undefined, now === undefined), detail },
      ...APPLIERS.map((applier) => option(applier.label, applier, isNow(applier))),
    ];
    const picked = await window.showQuickPick(options, { title: 'Who will apply', placeHolder: PRECEDENCE });
    if (!picked) return;
    if (!picked.value?.named) return this.choices.pick(uri, { applier: picked.value?.flags });
    const manager = await askName('Field manager', 'The name that your apply gives to --field-manager', 'kubectl');
    if (manager) await this.choices.pick(uri, { applier: withManager(picked.value.flags, manager) });
  }

  async overlay(): Promise<void> {
    const uri = this.document();
    const { overlays = [], objects = [] } = this.documents.state(uri?.toString()) ?? {};
    if (overlays.length < 2) return void window.showInformationMessage('No two overlays share this file.');
    const now = objects[0]?.renderedFrom;
    const options = overlays.map((overlay) => option(workspace.asRelativePath(overlay), overlay, overlay === now));
    const picked = await window.showQuickPick(options, { title: 'Overlay to check through', placeHolder: PRECEDENCE });
    if (picked) await this.choices.pick(uri, { overlay: picked.value });
  }

  /** The answer holds for the whole team, so it becomes a rule in `.applylens.yaml`. */
  async release(): Promise<void> {
    const state = this.documents.state(this.documents.current()?.uri);
    if (!state?.unresolvedChart) return void window.showInformationMessage('This file needs no release chosen.');
    const { chart, candidates } = state.unresolvedChart;
    const options = [
      ...candidates.map((value) => ({ label: inLabel(value.release), description: inLabel(value.namespace), value })),
      { label: 'Another release…', value: undefined },
    ];
    const placeHolder = 'The choice is written to .applylens.yaml as a rule.';
    const picked = await window.showQuickPick(options, { title: 'Release of this chart', placeHolder });
    const release = picked && (picked.value ?? (await askRelease()));
    if (!release) return;
    await this.server.write(await this.server.request('applylens/releaseRule', { uri: state.uri, chart, ...release }));
  }

  private document(): Uri | undefined {
    const uri = this.documents.current()?.uri;
    return uri === undefined ? window.activeTextEditor?.document.uri : Uri.parse(uri);
  }
}

function option<T>(label: string, value: T, isCurrent: boolean): Option<T> {
  return { label: inLabel(label), description: isCurrent ? '$(check) in use' : undefined, value };
}

function explainNoContexts(): void {
  void window.showInformationMessage(
    workspace.isTrusted
      ? 'No context was found. Set KUBECONFIG, or applylens.kubeconfig in your user settings.'
      : 'No cluster is read in an untrusted workspace. Trust it first.',
  );
}

async function askRelease(): Promise<Release | undefined> {
  const release = await askName('Release', 'The name that you give to helm upgrade');
  const namespace = release && (await askName('Namespace', 'The namespace of the release', 'default'));
  return release && namespace ? { release, namespace } : undefined;
}

async function askName(title: string, prompt: string, value = ''): Promise<string | undefined> {
  const validateInput = (text: string): string | undefined => (text.trim() ? undefined : 'Enter a name.');
  return (await window.showInputBox({ title, prompt, value, validateInput }))?.trim();
}
