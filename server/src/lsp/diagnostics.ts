import { type Diagnostic, DiagnosticSeverity } from 'vscode-languageserver';
import {
  CODES,
  documentationUrl,
  type FileReport,
  type FindingReport,
  type Location,
  type ObjectReport,
  type Range,
  SEVERITIES,
  type Severity,
  type SourceProblem,
} from '../analysis';
import { counted, sentences, uriOf } from './text';

type ShownDiagnostic = Pick<FindingReport, 'code' | 'severity' | 'message' | 'locations'>;

const MOST_NAMED = 4;
const source = 'applylens';
const FILE_START: Range = { start: { line: 0, character: 0 }, end: { line: 0, character: 0 } };
const LINKS = new Map(CODES.map((code) => [code, { href: documentationUrl(code) }]));
const SEVERITY: Record<Severity, DiagnosticSeverity> = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  information: DiagnosticSeverity.Information,
  hint: DiagnosticSeverity.Hint,
};

/** A finding as a file shows it, with the findings of other units that say the same. */
export interface Remark extends ShownDiagnostic {
  sources: { object: ObjectReport; finding: FindingReport }[];
}

/** All that an open file shows. */
export function fileDiagnostics({ objects, problems, units }: FileReport, file: string): Diagnostic[] {
  const sources = objects.flatMap((object) => object.findings.map((finding) => ({ object, finding })));
  return [
    ...problems.map((problem) => problemDiagnostic(problem, file)),
    ...remarksOn(file, sources, units.length > 1).map((remark) => findingDiagnostic(remark, file)),
  ];
}

/**
 * What several units say of one line is said once, with their names. So is each cause of `not-checked` in a file, and
 * all that one line deletes.
 */
export function remarksOn(file: string, sources: Remark['sources'], namesUnits: boolean): Remark[] {
  const grouped = new Map<unknown, Remark>();
  for (const each of sources) {
    const { code, severity, message, locations } = each.finding;
    const place = (): string => JSON.stringify(rangeIn(locations, file));
    let key: unknown = each;
    if (code === 'not-checked') key = `${code} ${message}`;
    else if (code === 'object-deleted' && each.object.outcome === 'delete') key = `${code} ${place()}`;
    else if (namesUnits) key = `${code} ${place()} ${message}`;
    const known = grouped.get(key);
    if (known) known.sources.push(each);
    else grouped.set(key, { code, severity, message, locations, sources: [each] });
  }
  const remarks = [...grouped.values()].map((remark) =>
    remark.code === 'object-deleted' ? asDeletion(remark) : remark,
  );
  if (!namesUnits) return remarks;
  return remarks.map((remark) => {
    const names = [...new Set(remark.sources.map(({ object }) => object.unit.name))];
    const units = fewOf(names, 'more unit');
    if (remark.message.toLowerCase().startsWith(`${units.toLowerCase()} `)) return remark;
    // The units come first, since a list of problems cuts a long message short.
    return { ...remark, message: `In ${units}: ${remark.message}` };
  });
}

/** Lost data comes first, since a list of problems cuts a long message short. Then the cause, and what else goes. */
function asDeletion(remark: Remark): Remark {
  const { sources } = remark;
  const nameOf = ({ kind, name }: ObjectReport): string => `${kind} ${name}`;
  const losses = sources.flatMap(({ object }) =>
    object.effects.filter(({ type }) => type === 'data-loss').map(({ message }) => message),
  );
  const causes = sources.filter(({ object }) => !object.goesWith);
  const cause = causes.find(({ object }) => !object.blockedBy) ?? causes[0] ?? sources[0];
  if (!cause) return remark;
  const others = [...new Set(sources.map(({ object }) => nameOf(object)))].filter(
    (name) => name !== nameOf(cause.object),
  );
  const also = others.length > 0 ? [`Also deleted: ${fewOf(others, 'more object')}.`] : [];
  const severity =
    SEVERITIES.find((each) => sources.some(({ finding }) => finding.severity === each)) ?? remark.severity;
  return { ...remark, severity, message: [...new Set(losses), cause.finding.message, ...also].join(' ') };
}

function fewOf(names: string[], noun: string): string {
  const rest = names.length > MOST_NAMED ? [counted(names.length - MOST_NAMED, noun)] : [];
  return new Intl.ListFormat('en-GB').format([...names.slice(0, MOST_NAMED), ...rest]);
}

export function findingDiagnostic({ code, severity, message, locations }: ShownDiagnostic, file: string): Diagnostic {
  const codeDescription = LINKS.get(code);
  const place = placed(locations, file, 'This also sets the field.');
  // Node 20 is many times slower on a literal that begins with a spread, and there can be thousands of these.
  return { severity: SEVERITY[severity], code, codeDescription, source, message: sentences(message), ...place };
}

export function outdatedDiagnostic(file: string, why: string): Diagnostic {
  const message = `Not checked. ${why}`;
  return findingDiagnostic({ code: 'not-checked', severity: 'information', message, locations: [] }, file);
}

export function problemDiagnostic({ location, message }: SourceProblem, file: string): Diagnostic {
  const place = placed([location], file, 'The cause is here.');
  return { ...place, severity: DiagnosticSeverity.Error, source, message: sentences(message) };
}

/** The first place in this file, or its start if there is none. */
export function rangeIn(locations: Location[], file: string): Range {
  return locations.find((location) => location.file === file)?.range ?? FILE_START;
}

function placed(
  locations: Location[],
  file: string,
  message: string,
): Pick<Diagnostic, 'range' | 'relatedInformation'> {
  const range = rangeIn(locations, file);
  const related = locations
    .filter((other) => other.file !== file || other.range !== range)
    .map((other) => ({ location: { uri: uriOf(other.file), range: other.range }, message }));
  return related.length > 0 ? { range, relatedInformation: related } : { range };
}
