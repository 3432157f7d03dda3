import { type Diagnostic, DiagnosticSeverity } from 'vscode-languageserver';
import {
  CODES,
  documentationUrl,
  type FileReport,
  type FindingReport,
  type Location,
  type ObjectReport,
  type Range,
  type Severity,
  type SourceProblem,
} from '../analysis';
import { counted, oneLine, uriOf } from './text';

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

/** What several units say of one line is said once, with their names. So is each cause of `not-checked` in a file. */
export function remarksOn(file: string, sources: Remark['sources'], namesUnits: boolean): Remark[] {
  const remarks = new Map<unknown, Remark>();
  for (const each of sources) {
    const { code, severity, message, locations } = each.finding;
    const place = code !== 'not-checked' && namesUnits && JSON.stringify(rangeIn(locations, file));
    const key = code === 'not-checked' || place ? `${code} ${place} ${message}` : each;
    const known = remarks.get(key);
    if (known) known.sources.push(each);
    else remarks.set(key, { code, severity, message, locations, sources: [each] });
  }
  if (!namesUnits) return [...remarks.values()];
  return [...remarks.values()].map((remark) => {
    const names = [...new Set(remark.sources.map(({ object }) => object.unit.name))];
    const rest = names.length > MOST_NAMED ? [counted(names.length - MOST_NAMED, 'more unit')] : [];
    const units = new Intl.ListFormat('en-GB').format([...names.slice(0, MOST_NAMED), ...rest]);
    // The units come first, since a list of problems cuts a long message short.
    return { ...remark, message: `In ${units}: ${remark.message}` };
  });
}

export function findingDiagnostic({ code, severity, message, locations }: ShownDiagnostic, file: string): Diagnostic {
  const codeDescription = LINKS.get(code);
  const place = placed(locations, file, 'This also sets the field.');
  // Node 20 is many times slower on a literal that begins with a spread, and there can be thousands of these.
  return { severity: SEVERITY[severity], code, codeDescription, source, message: oneLine(message), ...place };
}

export function outdatedDiagnostic(file: string): Diagnostic {
  const message = 'Not checked. This file has changed, and is being checked again.';
  return findingDiagnostic({ code: 'not-checked', severity: 'information', message, locations: [] }, file);
}

export function problemDiagnostic({ location, message }: SourceProblem, file: string): Diagnostic {
  const place = placed([location], file, 'The cause is here.');
  return { ...place, severity: DiagnosticSeverity.Error, source, message: oneLine(message) };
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
