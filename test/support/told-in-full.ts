import { TextDocument } from 'vscode-languageserver-textdocument';
import type { FindingReport, ObjectReport, Report } from '../../server/src/analysis';
import { fieldName } from '../../server/src/findings/wording';
import { lineOf, type Project } from './memory';
import { steady } from './told';

/**
 * Like `told`, with what programs read too: what each edit does to its file, and the types of effects and of what is
 * not verified. Objects of which there is nothing to say are left out.
 */
export async function toldInFull(project: Project, { objects, problems }: Report): Promise<string> {
  const lines: string[] = [];
  for (const object of objects) {
    const details = [...(await findingsIn(project, object.findings)), ...remarksOn(object)];
    if (details.length === 0 && object.outcome === 'unchanged') continue;
    lines.push(lineOf({ ...object, findings: [] }), ...details.map((line) => `  ${line}`));
  }
  lines.push(...problems.map(({ message }) => `problem: ${message}`));
  return steady(lines.join('\n')) || 'nothing';
}

async function findingsIn(project: Project, findings: FindingReport[]): Promise<string[]> {
  const lines: string[] = [];
  for (const { severity, code, path, reason, managers, message, fixes } of findings) {
    const owners = managers.length > 0 && `[${managers.map(({ manager }) => manager).join(', ')}]`;
    lines.push([severity, code, path, reason && `(${reason})`, owners].filter(Boolean).join(' '), `  ${message}`);
    for (const { title, preferred, command, edits, ignores } of await fixes()) {
      if (ignores) continue;
      lines.push(`  ${preferred ? '*' : '-'} ${title}`, ...(command ? [`      $ ${command}`] : []));
      for (const { file, range, newText } of edits) {
        const oldText = TextDocument.create('', '', 1, await project.lens.read(file)).getText(range);
        const [before, after] = [oldText, newText].map((text) => text.replace(/\s+/g, ' ').trim());
        lines.push(`      line ${range.start.line + 1}: «${before}» → «${after}»`);
      }
    }
  }
  return lines;
}

function remarksOn({ effects, unverified, notes }: ObjectReport): string[] {
  return [
    ...effects.map(({ type, brief, message, paths = [], workloads = [] }) => {
      const about = [brief, ...paths.map(fieldName), ...workloads.map(({ name }) => name)];
      return `effect ${type} (${about.join('; ')}): ${message}`;
    }),
    ...unverified.map(({ type, name, reason, message }) => {
      return `unverified ${type} (${[name, reason].filter(Boolean).join('; ')}): ${message}`;
    }),
    ...notes.map((note) => `note: ${note}`),
  ];
}
