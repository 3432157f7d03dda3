import { join } from 'node:path';
import { InputError } from '../../manifest/input-error';
import type { Location } from '../../manifest/manifest';
import { readYaml } from '../../manifest/yaml-document';
import { scalarsOf } from '../fields';
import { findLines } from '../missed-lines';
import { lineOf, redact } from '../problem';
import type { Layout } from './layout';
import { markedRender } from './marked-render';
import { folderOf, pathIn, valuesHoldersOf } from './request';
import type { ChartJob } from './run';
import { placeOfRefusal, REFUSED_VALUES } from './schema';
import { lookedUp } from './secrets';
import { TemplateMap } from './template-map';
import type { Values } from './values';

/** Helm's complaint as one message on the line that caused it. */
export async function helmFailure(stderr: string, job: ChartJob, layout: Layout, values: Values): Promise<InputError> {
  const complaint = stderr
    .replace(/^[^]*?^Error: /m, '')
    .replace(/\s*Use --debug flag[^]*/, '')
    .replace(/[^\s"']*applylens-\w+[\\/]copy/g, '');
  if (complaint.includes('unknown flag: --skip-schema-validation')) {
    return new InputError('This Helm is too old to render without fetching schemas. Use Helm 3.16 or later.');
  }
  const unfit = /chart requires kubeVersion: (.*) which is incompatible with Kubernetes (\S+)/.exec(complaint);
  if (unfit) return unfitVersion(unfit[1] ?? '', job.request.discovered?.gitVersion ?? unfit[2] ?? '', job);
  if (REFUSED_VALUES.test(complaint)) {
    const cause = redact(complaint.replace(REFUSED_VALUES, ''), secretsOf(job, values, undefined));
    const message = `Helm refuses these values, because of values.schema.json: ${cause}.`;
    // A value can be written in what another chart prints.
    await findLines(valuesHoldersOf(job.request));
    return new InputError(message, placeOfRefusal(complaint, values, layout.name));
  }
  const invalid = /^YAML parse error on (\S+):/.exec(complaint)?.[1];
  const unreadable = invalid === undefined ? unreadableFile(complaint, job) : undefined;
  if (unreadable) return unreadable;
  const location = invalid ? await invalidOutput(invalid, job, layout) : placeNamedIn(complaint, layout);
  const cause = redact(withoutTrail(complaint), secretsOf(job, values, location));
  const what = invalid ? 'This template prints invalid YAML' : 'Helm cannot render this chart';
  return new InputError(`${what}: ${cause}. Run \`helm template --debug\` to see more.`, location);
}

function unfitVersion(range: string, version: string, { request, sources }: ChartJob): InputError {
  const file = join(folderOf(request), 'Chart.yaml');
  const advice =
    version.includes('-') && !range.includes('-0')
      ? "A vendor's suffix counts as a prerelease. To admit one, end each version of the range in -0, as in >=1.25.0-0."
      : 'Use a version of the chart that supports this cluster.';
  const message = `Helm refuses this chart: its kubeVersion is ${range}, and the cluster is ${version}. ${advice}`;
  return new InputError(message, readYaml(sources.text(file), file).documents[0]?.locate(['kubeVersion'])[0]);
}

/** The reader says where a values file or Chart.yaml is broken, and quotes none of it. */
function unreadableFile(complaint: string, { sources, request }: ChartJob): InputError | undefined {
  if (!/^(failed to parse|cannot load|error unpacking)/.test(complaint)) return undefined;
  const given = request.values.flatMap((layer) => (layer.type === 'file' ? [pathIn(request, layer.file)] : []));
  const own = sources.files.filter((file) => /[\\/](Chart|values)\.yaml$/.test(file));
  const files = [...given, join(folderOf(request), 'Chart.yaml'), ...own];
  const [problem] = files.flatMap((file) => readYaml(sources.text(file), file).problems);
  return problem && new InputError(problem.message, problem.location);
}

/** The innermost template that the error names and that can be opened. */
function placeNamedIn(complaint: string, { templates }: Layout): Location | undefined {
  const named = [...complaint.matchAll(/([^\s(":]+):(\d+)/g)].flatMap(([, name = '', line]) => {
    const template = templates.get(name);
    return template ? [{ ...template, line: Number(line) - 1 }] : [];
  });
  const inner = named.findLast(({ file }) => file !== undefined);
  return inner?.file ? lineOf(inner.file, inner.text, inner.line) : named[0]?.home[0];
}

/** Helm counts lines in a document's output, so a marked render must say which line of the template that is. */
async function invalidOutput(source: string, job: ChartJob, layout: Layout): Promise<Location | undefined> {
  const marked = await markedRender(job, layout, new Map(), { named: false });
  for (const lines of marked?.get(source) ?? []) {
    const [problem] = readYaml(lines.map(({ text }) => text).join('\n'), source).problems;
    if (!problem) continue;
    const line = lines.findLastIndex(({ text }, i) => i <= problem.location.range.start.line && text.trim() !== '');
    const location = new TemplateMap(lines).place(line);
    if (location) return location;
  }
  return layout.templates.get(source)?.home[0];
}

/** Drops the chain of templates that led to the error, and line numbers that are not the template's. */
function withoutTrail(complaint: string): string {
  return complaint
    .replace(/^[^]*executing "[^"]*" at (<[^]*?>:)/, (_, action: string) => action.replace(/"[^"]*"/g, '"…"'))
    .replace(/^(parse|execution) error at \(\S+\): /, '')
    .replace(/^YAML parse error on \S+ (error converting YAML to JSON: yaml: (line \d+: )?)?/, '');
}

/** Any value may end in a Secret. One that the failing line spells out is the template's own word. */
function secretsOf({ request, sources }: ChartJob, values: Values, location: Location | undefined): string[] {
  const written = values.documents.flatMap(({ value }) => scalarsOf(value));
  const all = [
    ...written.filter(({ value }) => typeof value !== 'boolean').map(({ value }) => String(value)),
    ...lookedUp(request),
  ];
  const line = location ? (sources.text(location.file).split('\n')[location.range.start.line] ?? '') : '';
  return all.filter((value) => !line.includes(value));
}
