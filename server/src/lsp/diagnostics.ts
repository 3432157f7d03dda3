import { type Diagnostic, DiagnosticSeverity } from 'vscode-languageserver';
import {
  CODES,
  documentationUrl,
  type FindingReport,
  type Location,
  type Range,
  type Report,
  type Severity,
  type SourceProblem,
} from '../analysis';
import { oneLine } from './text';
import { uriOf } from './uris';

type Shown = Pick<FindingReport, 'code' | 'severity' | 'message' | 'locations'>;

const source = 'applylens';
const FILE_START: Range = { start: { line: 0, character: 0 }, end: { line: 0, character: 0 } };
const LINKS = new Map(CODES.map((code) => [code, { href: documentationUrl(code) }]));
const SEVERITY: Record<Severity, DiagnosticSeverity> = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  information: DiagnosticSeverity.Information,
  hint: DiagnosticSeverity.Hint,
};

/** All that an open file shows. */
export function fileDiagnostics({ objects, problems }: Report, file: string): Diagnostic[] {
  const diagnostics = problems.map((problem) => problemDiagnostic(problem, file));
  for (const { findings } of objects) {
    for (const finding of findings) diagnostics.push(findingDiagnostic(finding, file));
  }
  return diagnostics;
}

export function findingDiagnostic({ code, severity, message, locations }: Shown, file: string): Diagnostic {
  const codeDescription = LINKS.get(code);
  const place = placed(locations, file, 'This also sets the field.');
  // Node 20 is many times slower on a literal that begins with a spread, and there can be thousands of these.
  return { severity: SEVERITY[severity], code, codeDescription, source, message: oneLine(message), ...place };
}

export function outdatedDiagnostic(file: string): Diagnostic {
  const message = 'Not checked. This file has changed since the workspace was checked. Open it, or check again.';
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
