// Everything that the product says about a project, as text to search.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { vi } from 'vitest';
import type { FileReport, Options } from '../../../server/src/analysis';
import { audit } from '../../../server/src/cli/commands/audit';
import { blame } from '../../../server/src/cli/commands/blame';
import { printReport } from '../../../server/src/cli/commands/check';
import { snapshot } from '../../../server/src/cli/commands/snapshot';
import { Progress } from '../../../server/src/cli/progress';
import type { Session } from '../../../server/src/cli/session';
import type { Project } from '../../support/memory';

const FORMATS = ['text', 'json', 'markdown', 'sarif', 'github'] as const;

export interface Calls {
  /** With absolute paths. */
  options: Options;
  /** Live objects, as `KIND/NAME`. */
  targets: string[];
  /** The files to open in an editor. */
  files: string[];
}

/** By the call that gave it. */
export async function everyOutput(project: Project, { options, targets, files }: Calls): Promise<Map<string, string>> {
  const outputs = new Map<string, string>();
  const { lens } = project;
  const sessionFor = (given: Options, base?: string): Session => ({
    ...{ lens, progress: new Progress(), finish: () => undefined },
    run: { options: given, base, signal: new AbortController().signal },
  });
  const record = async (call: string, command: () => Promise<unknown>) => outputs.set(call, await printedBy(command));
  for (const base of [undefined, 'main']) {
    const session = sessionFor(options, base);
    const report = await lens.check(session.run);
    for (const output of FORMATS) {
      const flags = { output, preview: true, failOn: 'never' } as const;
      await record(`preview -o ${output}${base ? ' --base' : ''}`, () => printReport(report, flags, session));
    }
  }
  await record('check', async () => {
    const session = sessionFor(options);
    const report = await lens.check(session.run);
    await printReport(report, { output: 'text', failOn: 'never' }, session);
  });
  await record('snapshot', () => snapshot({ allowUnchecked: true }, sessionFor(options)));
  await record('blame', () => blame(undefined, { output: 'text' }, sessionFor(options)));
  for (const target of targets) {
    await record(`blame ${target}`, () => blame(target, { output: 'text' }, sessionFor({})));
    await record(`blame -o json ${target}`, () => blame(target, { output: 'json' }, sessionFor({})));
    const patch = { target, type: 'merge', patch: '{"metadata":{"annotations":null},"data":null}' } as const;
    const flags = { output: 'json', preview: true, failOn: 'never' } as const;
    await record(`patch ${target}`, async () =>
      printReport(await lens.patch(patch, { options: {} }), flags, sessionFor({})),
    );
  }
  const calls = [
    ...FORMATS.map((output) => ({ output })),
    { script: '-' },
    { saveSnapshot: join(dirname(project.root), 'audit.json') },
  ];
  for (const flags of calls) {
    const all = { output: 'text', failOn: 'never', allowUnchecked: true, ...flags } as const;
    await record(`audit ${JSON.stringify(flags)}`, () => audit({}, all, sessionFor({})));
  }
  for (const name of files) {
    const { file } = await project.open(name, { lookup: options.lookup });
    outputs.set(`editor ${name}`, await shownOf(await file.current(), project.path(name)));
    file.close();
  }
  outputs.set('disk', filesBeside(project.root));
  return outputs;
}

export async function printedBy(command: () => Promise<unknown>): Promise<string> {
  let text = '';
  const write = (chunk: any, done?: any) => {
    text += chunk;
    done?.();
    return true;
  };
  const spies = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, 'write').mockImplementation(write));
  try {
    await command();
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
  return text;
}

/** All that the language server can ask of a report. */
async function shownOf(report: FileReport, file: string): Promise<string> {
  const objects = report.objects.map(async (object) => {
    const { name, namespace, summary, notes, effects, unverified, findings } = object;
    const fields = Array.from({ length: 60 }, (_, line) => object.fieldAt(file, { line, character: 80 }));
    const fixes = await Promise.all(findings.map((finding) => finding.fixes()));
    return [
      name,
      namespace,
      summary,
      notes,
      effects,
      unverified,
      findings,
      fixes,
      fields,
      object.preview(),
      object.ownership(),
    ];
  });
  return JSON.stringify([report.problems, report.notes, report.units, await Promise.all(objects)]);
}

/** The home folder with its caches, and what the commands have written. */
function filesBeside(root: string): string {
  return readdirSync(dirname(root), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.parentPath.startsWith(root))
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
    .join('\n');
}
