import { constants } from 'node:os';
import { Command, Option } from 'commander';
import { version } from '../../../package.json';
import { defineFlags, ENDING_SIGNALS, type Options, optionsFrom, type Selection, SEVERITIES } from '../analysis/index';
import type { AuditFlags } from './commands/audit';
import type { BlameFlags } from './commands/blame';
import type { CheckFlags } from './commands/check';
import type { PreviewFlags } from './commands/preview';
import type { SnapshotFlags } from './commands/snapshot';
import { inert, visible } from './escape';
import { examples, EXIT_STATUSES } from './help';
import { pathsOrTarget, withPaths } from './operands';
import { runSession, type SessionFlags } from './session';
import { stderr, stdout } from './terminal';
import { CLEAN } from './verdict';

const FORMATS = ['text', 'json', 'sarif', 'github', 'markdown'];

/** The flags for files that say something of an audit too. */
const AUDIT_FLAGS = [
  ...['--applier', '--server-side', '--field-manager', '--force-conflicts', '--release'],
  ...['--context', '--kubeconfig', '--snapshot', '--kubernetes-version', '--strict', '--ignore'],
];

/** What only the user can allow, and the cluster that a call gets if it names none. */
const MCP_FLAGS = ['--kubeconfig', '--context', '--snapshot', '--offline', '--fetch', '--lookup', '--run-helmfile'];

type Topic = 'check' | 'preview' | 'audit' | 'blame' | 'snapshot';

const BASE = new Option('--base <ref>', 'only what differs from the merge base with this git revision');

/** `name` is what the user typed to start it. */
export function createProgram(name: string): Command {
  const program = new Command(name)
    .description('See who owns each Kubernetes field, and what applying your manifests would do. It only reads.')
    .version(version, '-V, --version', 'print the version')
    .helpOption('-h, --help', 'print this help')
    .helpCommand('help [command]', "print a command's help")
    .addHelpText('after', examples(name, 'main'))
    .enablePositionalOptions()
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .showHelpAfterError('Add --help to see what is accepted.')
    .configureOutput({
      writeOut: (text) => stdout.writeNow(text),
      writeErr: (text) => stderr.writeNow(text),
      // The message quotes the wrong word, which may be a file's name that a shell expanded.
      outputError: (text, write) => write(text.split('\n').map(visible).map(inert).join('\n')),
    })
    .exitOverride();
  for (const define of [defineCheck, definePreview, defineAudit, defineBlame, defineSnapshot, defineLsp, defineMcp]) {
    define(program);
  }
  return program;
}

function defineCheck(program: Command): void {
  const command = inputCommand(program, 'check', 'print what applying would break, overwrite or delete');
  withReportFlags(command)
    .argument('[paths...]', 'manifests, as with -f')
    .action((paths: string[], flags: CheckFlags & SessionFlags) =>
      runSession(withPaths(optionsOf(command), paths), flags, async (session) => {
        const report = await session.lens.check(session.run);
        return (await import('./commands/check')).printReport(report, flags, session);
      }),
    );
}

function definePreview(program: Command): void {
  const command = inputCommand(program, 'preview', 'print the findings, and a diff from live to predicted with owners');
  withReportFlags(command)
    .argument('[paths...]', 'manifests, as with -f; or the KIND/NAME that a patch is for')
    .optionsGroup('A patch instead of manifests:')
    .option('-p, --patch <patch>', 'as in kubectl patch: JSON or YAML')
    .addOption(new Option('--patch-file <file>', 'a file that holds the patch').conflicts('patch'))
    .addOption(
      new Option('--type <type>', 'the kind of patch, strategic if not given').choices(['strategic', 'merge', 'json']),
    )
    .addOption(new Option('--subresource <name>', 'patch through this subresource').choices(['scale']))
    .action((words: string[], flags: PreviewFlags & SessionFlags) => {
      const { options, target } = pathsOrTarget(
        optionsOf(command),
        words,
        (flags.patch ?? flags.patchFile) !== undefined,
      );
      return runSession(options, flags, async (session) =>
        (await import('./commands/preview')).preview(target, flags, session),
      );
    });
}

function defineAudit(program: Command): void {
  const command = program
    .command('audit')
    .description(
      "with no manifests: print what each object's next deploy would undo, and what is wrong with its ownership",
    )
    .argument('[kind[/name]]', 'only these kinds, with commas between them, or this one object')
    .option('-A, --all-namespaces', 'the whole cluster')
    .option('-n, --namespace <name>', "this namespace, instead of the context's")
    .option('-l, --selector <selector>', 'only the objects with these labels');
  const shared = defineFlags(new Command()).options.filter(({ long }) => AUDIT_FLAGS.includes(long ?? ''));
  for (const option of shared) command.addOption(option);
  withVerdictFlags(withOutputFlags(command, 'audit'))
    .option('--script <file>', 'write the whole plan as a shell script; - prints it instead of the report')
    .option('--save-snapshot <file>', 'record what this audit reads, for --snapshot')
    .action((target: string | undefined, flags: AuditFlags & SessionFlags & Selection) => {
      const { allNamespaces, selector } = flags;
      return runSession({ ...optionsOf(command), selector: undefined }, flags, async (session) =>
        (await import('./commands/audit')).audit({ target, allNamespaces, selector }, flags, session),
      );
    });
}

function defineBlame(program: Command): void {
  const command = inputCommand(program, 'blame', "print a manifest or a live object with each line's owners");
  command
    .argument('[paths...]', 'manifests, as with -f; or the KIND/NAME of a live object')
    .addOption(outputOption(['text', 'json']))
    .action((words: string[], flags: BlameFlags & SessionFlags) => {
      const { options, target } = pathsOrTarget(optionsOf(command), words);
      return runSession(options, flags, async (session) =>
        (await import('./commands/blame')).blame(target, flags, session),
      );
    });
}

function defineSnapshot(program: Command): void {
  const command = inputCommand(program, 'snapshot', 'record what checking these manifests needs, for --snapshot');
  command
    .argument('[paths...]', 'manifests, as with -f')
    .addOption(BASE)
    .option('--output-file <file>', 'replace this file, instead of printing')
    .action((paths: string[], flags: SnapshotFlags & SessionFlags) =>
      runSession(withPaths(optionsOf(command), paths), flags, async (session) =>
        (await import('./commands/snapshot')).snapshot(flags, session),
      ),
    );
}

function defineLsp(program: Command): void {
  program
    .command('lsp')
    .description('run the language server for an editor')
    .option('--stdio', 'talk over standard input and output (the default)')
    .option('--node-ipc', "talk over Node's channel to the parent process")
    .option('--clientProcessId <id>', 'end when this process does')
    .action(async ({ stdio, nodeIpc }: { stdio?: true; nodeIpc?: true }) => {
      // The protocol library takes its transport from the process's own arguments.
      if (!stdio && !nodeIpc) process.argv.push('--stdio');
      exitOnSignals();
      (await import('../lsp/server')).serve();
      process.exitCode = CLEAN;
    });
}

function defineMcp(program: Command): void {
  const command = program
    .command('mcp')
    .description('serve check, preview, blame and audit to a coding agent, by the Model Context Protocol');
  for (const option of defineFlags(new Command()).options) {
    if (MCP_FLAGS.includes(option.long ?? '')) command.addOption(option);
  }
  command.action(async () => {
    exitOnSignals();
    (await import('./mcp/server')).serveMcp(optionsOf(command));
    process.exitCode = CLEAN;
  });
}

/** Unlike death by a signal, an exit stops the programs that a server has started and removes its folders. */
function exitOnSignals(): void {
  for (const name of ENDING_SIGNALS) process.on(name, () => process.exit(128 + constants.signals[name]));
}

/** A command that reads manifests and a cluster. */
function inputCommand(program: Command, name: Topic, description: string): Command {
  return withOutputFlags(defineFlags(program.command(name).description(description)), name);
}

function withOutputFlags(command: Command, name: Topic): Command {
  return command
    .addHelpText('after', examples(command.parent?.name() ?? '', name))
    .optionsGroup('Output:')
    .option('--allow-unchecked', 'do not fail because an object could not be checked')
    .option('--verbose', 'log what is being done to stderr');
}

function withReportFlags(command: Command): Command {
  return withVerdictFlags(command.addOption(BASE));
}

function withVerdictFlags(command: Command): Command {
  const failOn = new Option('--fail-on <severity>', 'the least severity that gives exit status 1');
  return command
    .addOption(outputOption(FORMATS))
    .option('--all-fixes', 'try the edits of every finding, however long that takes')
    .addOption(failOn.choices([...SEVERITIES, 'never']).default('warning'))
    .addHelpText('after', EXIT_STATUSES);
}

function outputOption(formats: string[]): Option {
  return new Option('-o, --output <format>', 'the format of the report').choices(formats).default('text');
}

function optionsOf(command: Command): Options {
  return optionsFrom(command, process.cwd());
}
