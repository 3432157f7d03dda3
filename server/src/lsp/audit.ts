import { randomUUID } from 'node:crypto';
import {
  type CancellationToken,
  LSPErrorCodes,
  ResponseError,
  type WorkDoneProgressReporter,
} from 'vscode-languageserver';
import {
  type AuditedUnit,
  type AuditReport,
  causesOf,
  type FindingReport,
  type FixReport,
  InputError,
  type ObjectReport,
} from '../analysis';
import type { Services } from './documents';
import { titleOf } from './objects';
import { ownershipText } from './printouts';
import type { AuditParams, ReportRow, Requests } from './protocol';
import { type Icon, ICONS, UNKNOWN } from './rows';
import { counted, fileOf, oneLine, withoutMarks } from './text';

const STATUS_ICONS: Record<AuditedUnit['status'], Icon> = {
  blocked: ICONS.error,
  'at-risk': ICONS.warning,
  unknown: UNKNOWN,
  ready: { name: 'pass', colour: 'testing.iconPassed' },
};
/** With more units than this that have something to say, they start closed. */
const MOST_OPEN = 5;

/** Audit Cluster. It keeps the latest audit, for the documents that its rows open. */
export class ClusterAudit {
  private latest?: { report: AuditReport; objects: Map<string, ObjectReport> };

  constructor(private readonly services: Pick<Services, 'lens' | 'configurations'>) {}

  async run(
    { uri, namespace, allNamespaces, serverSide }: AuditParams,
    progress: WorkDoneProgressReporter,
    token: CancellationToken,
  ): Promise<Requests['applylens/audit'][1]> {
    const { lens, configurations } = this.services;
    const stop = new AbortController();
    if (token.isCancellationRequested) stop.abort();
    token.onCancellationRequested(() => stop.abort());
    progress.begin('Auditing the cluster', 0, undefined, true);
    try {
      const { settings } = await configurations.of(uri);
      const { report } = await lens.audit(
        { allNamespaces },
        {
          options: { namespace, serverSide: serverSide || undefined },
          signal: stop.signal,
          editor: { settings, file: uri && fileOf(uri) },
          onProgress: ({ objects, kinds, total }) =>
            progress.report(Math.floor((100 * kinds) / total), counted(objects, 'object')),
        },
      );
      stop.signal.throwIfAborted();
      return { headline: oneLine(report.audit.headline), rows: await this.rowsOf(report) };
    } catch (error) {
      throw stop.signal.aborted ? new ResponseError(LSPErrorCodes.RequestCancelled, 'The audit was cancelled.') : error;
    } finally {
      progress.done();
    }
  }

  /** One object's ownership view, with the line of a field in it. With no id, the plan. */
  text({ id, path }: Requests['applylens/auditText'][0]): Requests['applylens/auditText'][1] {
    if (id === undefined && this.latest) return { text: this.latest.report.audit.script() };
    const object = this.latest?.objects.get(id ?? '');
    const ownership = object?.ownership();
    if (!object || !ownership) throw new InputError('That audit is no longer at hand. Run Audit Cluster again.');
    const { text, offset } = ownershipText(object, ownership, { units: [] });
    const index = path ? ownership.lines.findIndex((line) => line.path === path) : -1;
    return { text, line: index < 0 ? 0 : index + offset };
  }

  private async rowsOf(report: AuditReport): Promise<ReportRow[]> {
    // An editor keeps a document's text, so each audit has ids of its own.
    const run = randomUUID();
    const ids = new Map(report.objects.map((object, i) => [object, `${run}-${i}`]));
    this.latest = { report, objects: new Map([...ids].map(([object, id]) => [id, object])) };
    const { units, unverified } = report.audit;
    const open = units.filter(({ objects }) => objects.length > 0).length <= MOST_OPEN;
    const rows = units.map(async (unit): Promise<ReportRow> => {
      const label = oneLine(unit.name.replace(/^the /, ''));
      const children = await Promise.all(unit.objects.map((object, i) => objectRow(object, ids.get(object) ?? '', i)));
      const tooltip = `${label}: ${unit.summary} (${counted(unit.total, 'object')})`;
      return {
        key: unit.key,
        label,
        description: unit.summary,
        tooltip,
        icon: STATUS_ICONS[unit.status],
        children,
        open,
      };
    });
    const remarks = [...unverified.map(({ message }) => `Not verified: ${message}`), ...(report.notes ?? [])];
    return [...(await Promise.all(rows)), ...remarks.map(remarkRow)];
  }
}

async function objectRow(object: ObjectReport, id: string, index: number): Promise<ReportRow> {
  const title = titleOf(object);
  // What could not be read, or is gone, has no owners to show.
  const exists = object.outcome !== 'create' && object.ownership() !== undefined;
  const owners = (path?: string): ReportRow['command'] =>
    exists
      ? { title: 'Show Ownership', command: 'applylens.showAuditedOwners', arguments: [id, title, path] }
      : undefined;
  const findings = object.findings.map(async (finding, i) => ({
    ...(await findingRow(finding, i)),
    command: owners(finding.path),
  }));
  const remarks = [...object.notes, ...causesOf([object]).map(({ message }) => `Not verified: ${message}`)];
  const [gravest] = object.findings;
  return {
    key: `${index} ${title}`,
    label: title,
    description: gravest && gravest.code !== 'not-checked' ? counted(object.findings.length, 'finding') : undefined,
    icon: gravest ? iconOf(gravest) : ICONS.information,
    children: [...(await Promise.all(findings)), ...remarks.map(remarkRow)],
    open: true,
    command: owners(),
  };
}

function iconOf({ code, severity }: FindingReport): Icon {
  return code === 'not-checked' ? UNKNOWN : ICONS[severity];
}

async function findingRow(finding: FindingReport, index: number): Promise<ReportRow> {
  const { code, segments, message } = finding;
  const field = segments.findLast((segment) => segment.startsWith('f:'))?.slice(2);
  const [label, tooltip] = [oneLine(field ?? code), oneLine(withoutMarks(message))];
  const children = (await finding.fixes()).map(fixRow);
  return {
    key: String(index),
    label,
    description: tooltip,
    tooltip: `${code}: ${tooltip}`,
    icon: iconOf(finding),
    children,
  };
}

function fixRow({ title, command }: FixReport, index: number): ReportRow {
  const label = oneLine(withoutMarks(title));
  return {
    key: String(index),
    label,
    tooltip: command ? `${label}. Click to copy the command.` : label,
    icon: { name: command ? 'copy' : 'edit' },
    command:
      command === undefined ? undefined : { title: 'Copy', command: 'applylens.copyCommand', arguments: [command] },
  };
}

function remarkRow(sentence: string, index: number): ReportRow {
  const label = oneLine(withoutMarks(sentence));
  return { key: `remark ${index}`, label, tooltip: label, icon: { name: 'note' } };
}
