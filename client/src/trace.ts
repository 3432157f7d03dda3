import { type Event, LogLevel, type LogOutputChannel, workspace } from 'vscode';

/** The language client traces when its channel is at the Trace level. This view of the log follows the setting. */
export function traceChannel(log: LogOutputChannel): LogOutputChannel {
  const level = (): LogLevel =>
    workspace.getConfiguration('applylens').get('trace.server', 'off') === 'off' ? LogLevel.Info : LogLevel.Trace;
  const onDidChangeLogLevel: Event<LogLevel> = (listener) =>
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('applylens.trace.server')) listener(level());
    });
  return {
    ...log,
    get logLevel() {
      return level();
    },
    onDidChangeLogLevel,
    trace: (message) => log.info(message),
  };
}
