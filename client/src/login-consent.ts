import { createHash } from 'node:crypto';
import { EventEmitter, type Memento, window } from 'vscode';
import { inNotification } from './plain-text';

interface Login {
  context: string;
  command: string;
}

/** Asks before a context's login program first runs. A yes is kept for good, a no until the next restart. */
export class LoginConsent {
  private readonly answers = new Map<string, Promise<boolean>>();
  private readonly changes = new EventEmitter<void>();
  readonly onDidChange = this.changes.event;
  private readonly unanswered = new Set<string>();

  constructor(private readonly store: Memento) {}

  /** Nothing is checked until the user answers. */
  get waiting(): boolean {
    return this.unanswered.size > 0;
  }

  ask(login: Login): Promise<boolean> {
    const key = keyOf(login);
    if (this.store.get(key)) return Promise.resolve(true);
    const answer = this.answers.get(key) ?? this.question(login);
    this.answers.set(key, answer);
    return answer;
  }

  forgetRefusals(): void {
    for (const key of this.answers.keys()) if (!this.unanswered.has(key)) this.answers.delete(key);
  }

  private async question(login: Login): Promise<boolean> {
    const message = `The context "${login.context}" logs in by running "${login.command}". May Apply Lens run that?`;
    this.unanswered.add(keyOf(login));
    this.changes.fire();
    const allowed = (await window.showInformationMessage(inNotification(message), 'Allow', 'Not Now')) === 'Allow';
    this.unanswered.delete(keyOf(login));
    this.changes.fire();
    if (allowed) await this.store.update(keyOf(login), true);
    return allowed;
  }
}

/** A hash, so that nothing from the kubeconfig is copied into VS Code's storage. */
function keyOf({ context, command }: Login): string {
  const hash = createHash('sha256').update(JSON.stringify([context, command]));
  return `login:${hash.digest('hex')}`;
}
