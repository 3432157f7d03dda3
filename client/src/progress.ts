import { type CancellationToken, ProgressLocation, window } from 'vscode';
import { inNotification } from './plain-text';
import type { Server } from './server';

/** Sends a long request under a notification that shows its progress. Undefined if the user cancels. */
export async function withProgress<T>(
  server: Server,
  title: string,
  send: (workDoneToken: string, cancel: CancellationToken) => Promise<T>,
): Promise<T | undefined> {
  const options = { location: ProgressLocation.Notification, title, cancellable: true };
  return window.withProgress(options, async (bar, cancel) => {
    let shown = 0;
    const { token, listener } = server.progress(({ message = '', percentage = shown }) => {
      bar.report({ message: inNotification(message), increment: percentage - shown });
      shown = percentage;
    });
    try {
      const answer = await send(token, cancel);
      return cancel.isCancellationRequested ? undefined : answer;
    } catch (error) {
      if (cancel.isCancellationRequested) return undefined;
      throw error;
    } finally {
      listener.dispose();
    }
  });
}
