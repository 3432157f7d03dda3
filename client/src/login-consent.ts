import { createHash } from 'node:crypto';
import { type Memento, window } from 'vscode';
import { inNotification } from './plain-text';

interface Login {
  context: string;
  command: string;
}

/** Asks before a context's login program first runs. A yes is kept for good, a no until the next restart. */
export class LoginConsent {
  private readonly answers = new Map<string, Promise<boolean>>();

  constructor(private readonly store: Memento) {}

  ask(login: Login): Promise<boolean> {
    const key = keyOf(login);
    if (this.store.get(key)) return Promise.resolve(true);
    const answer = this.answers.get(key) ?? this.question(login);
    this.answers.set(key, answer);
    return answer;
  }

  forgetRefusals(): void {
    this.answers.clear();
  }

  private async question(login: Login): Promise<boolean> {
    const message = `The context "${login.context}" logs in by running: ${login.command}. May Apply Lens run that?`;
    const allowed = (await window.showInformationMessage(inNotification(message), 'Allow', 'Not Now')) === 'Allow';
    if (allowed) await this.store.update(keyOf(login), true);
    return allowed;
  }
}

/** A hash, because a command's arguments can hold a client secret. */
function keyOf({ context, command }: Login): string {
  const hash = createHash('sha256').update(JSON.stringify([context, command]));
  return `login:${hash.digest('hex')}`;
}
