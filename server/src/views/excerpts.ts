import { basename, dirname, join } from 'node:path';
import { rememberingFor } from '../engine/remembering';
import { isSecret, MASK, SHORTEST_TELLTALE } from '../engine/secret';
import { maskedLines } from '../manifest/excerpt';
import type { Manifest, Position, Range } from '../manifest/manifest';
import { readManifests } from '../manifest/reader';
import { readYaml } from '../manifest/yaml-document';
import { samePointer, scalarsOf } from '../render/fields';
import { textsIn } from '../render/helm/secrets';
import { findLines } from '../render/missed-lines';
import { isInside, upwardsFrom } from '../tree/boundary';
import type { Tree } from '../tree/tree';
import { itemsOf, type Plan } from '../units/unit';

const TYPE_LINE = /^(apiVersion: *[\w./-]+|kind: *(Kustomization|Component))\s*$/;

/** The source lines that a report may show. */
export class Excerpts {
  private readonly rendered: ReadonlySet<string>;
  private readonly withFindings: ReadonlySet<Manifest | undefined>;

  constructor(
    private readonly plans: readonly Plan[],
    private readonly tree: Tree,
  ) {
    this.withFindings = new Set(
      itemsOf(plans).flatMap(({ step, manifest }) => (step.findings.length > 0 ? [manifest] : [])),
    );
    const built = plans.filter(({ unit }) => unit.folder !== undefined || unit.deployedBy);
    this.rendered = new Set(
      built.flatMap(({ contents, problems }) => [
        ...contents.sources,
        ...problems.map(({ location }) => location.file),
      ]),
    );
  }

  /** With `wanted`, the other lines may be masked though they hold no secret. */
  async linesOf(file: string, text?: string, wanted?: readonly number[]): Promise<string[]> {
    text ??= await this.tree.read(file);
    const lines = maskedLines(text);
    if (basename(file) === 'Chart.yaml' || this.isTemplate(file)) return lines;
    if (readManifests(text, file).kubernetes) {
      // A HelmRelease or an Application may give a chart the values of a Secret.
      if (!/\b(values|valuesObject|parameters|substitute)"?:/.test(text)) return lines;
      const manifests = this.plans.flatMap(({ contents }) => contents.manifests);
      const texts = manifests.flatMap(({ object }) => (isSecret(object) ? textsIn(object) : []));
      return withoutValues(lines, text, file, texts);
    }
    if (!this.rendered.has(file)) return lines;
    // An object whose lines can wait has no secrets, and none of its lines is shown unless its unit has a finding.
    const telling = this.plans.flatMap((plan) =>
      plan.contents.manifests.filter(
        (manifest) => !manifest.findLines || manifest.secrets !== undefined || hasFindings(plan),
      ),
    );
    // Each further object can only show more lines to be safe, and finding its lines takes long.
    const likeliest = wanted && telling.filter((manifest) => manifest.secrets ?? this.withFindings.has(manifest));
    const first = likeliest && (await onlyOpen(lines, text, file, likeliest));
    return first && wanted.every((i) => first[i] === lines[i]) ? first : onlyOpen(lines, text, file, telling);
  }

  /** A whole chart may lie below a folder of that name, and its values are no templates. */
  private isTemplate(file: string): boolean {
    const chart = upwardsFrom(dirname(file)).find((folder) => this.rendered.has(join(folder, 'Chart.yaml')));
    return chart !== undefined && isInside(file, join(chart, 'templates'));
  }
}

const hasFindings = rememberingFor(
  ({ items, problems }: Plan) => problems.length > 0 || items.some(({ step }) => step.findings.length > 0),
);

function withoutValues(lines: string[], text: string, file: string, secrets: readonly string[]): string[] {
  const isSecretValue = (value: string): boolean =>
    secrets.some((secret) => secret === value || (value.length >= SHORTEST_TELLTALE && secret.includes(value)));
  const ranges = scalarsIn(text, file).filter(({ value, isValue }) => isValue && isSecretValue(value));
  const long = secrets.filter((secret) => secret.length >= SHORTEST_TELLTALE);
  return masking(lines, ranges).map((line) => long.reduce((rest, secret) => rest.replaceAll(secret, MASK), line));
}

/** A values file or a kustomization does not say which of its values end up in a Secret. Those that feed other fields are safe. */
async function onlyOpen(
  lines: string[],
  text: string,
  file: string,
  manifests: readonly Manifest[],
): Promise<string[]> {
  await findLines(manifests);
  const keyOf = ({ line, character }: Position): string => `${line}:${character}`;
  const [open, closed, fed] = [new Set<string>(), new Set<string>(), new Set<number>()];
  for (const manifest of manifests) {
    const fields = manifest.fieldsIn(file);
    for (const { line } of fields) fed.add(line);
    // A field that holds a whole file of values is on hundreds of lines.
    for (const pointer of new Set(fields.map((field) => field.pointer))) {
      const isHidden = manifest.secrets?.fields.some((field) => samePointer(field, pointer));
      const places = manifest.locate(pointer).filter((place) => place.file === file);
      for (const { range } of places) (isHidden ? closed : open).add(keyOf(range.start));
    }
  }
  const scalars = scalarsIn(text, file);
  const isOpen = (start: Position): boolean => open.has(keyOf(start)) && !closed.has(keyOf(start));
  // On a line of its own a value is the one that feeds, even if a field lies within it, as in an inline patch.
  const perLine = new Map<number, number>();
  for (const { start } of scalars) perLine.set(start.line, (perLine.get(start.line) ?? 0) + 1);
  const unsafe = scalars.filter(
    ({ start }) => closed.has(keyOf(start)) || (perLine.get(start.line) !== 1 && !isOpen(start)),
  );
  return masking(lines, unsafe).map((line, index) =>
    fed.has(index) || TYPE_LINE.test(line) ? line : valueHidden(line),
  );
}

function scalarsIn(text: string, file: string): (Range & { value: string; isValue: boolean })[] {
  return readYaml(text, file).documents.flatMap((document) =>
    scalarsOf(document.value).map(({ pointer, value }) => ({
      ...document.locate(pointer)[0].range,
      value: String(value),
      isValue:
        typeof value !== 'boolean' && pointer.some((step) => /^(values|parameters|substitute)/.test(String(step))),
    })),
  );
}

/** Each range runs from a key to the end of its value on that line. */
function masking(lines: string[], ranges: readonly Range[]): string[] {
  const result = [...lines];
  for (const { start, end } of ranges.toSorted((a, b) => b.start.character - a.start.character)) {
    const line = result[start.line] ?? '';
    const stop = end.line === start.line ? end.character : line.length;
    result[start.line] =
      line.slice(0, start.character) + valueHidden(line.slice(start.character, stop)) + line.slice(stop);
  }
  return result;
}

function valueHidden(text: string): string {
  return text.replace(/^(\s*(?:- )?(?:[\w./-]+:(?= |$))?\s*)(.*)$/, (_, key: string, value: string) =>
    value ? key + MASK : key,
  );
}
