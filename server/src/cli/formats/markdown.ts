import { type Digest, digestOf, type Hazard, type Location, type ObjectReport } from '../../analysis/index';
import { MARKDOWN } from '../../lsp/markup';
import { visible } from '../escape';
import { count, objectName, repositoryFileName, someObjects } from '../names';
import { groupsOf, type Results } from '../results';
import { valueDiff } from '../text/diff';

/** GitHub's limit for a comment. GitLab's is higher. Bytes are counted, which are never fewer than characters. */
const LONGEST_COMMENT = 65_536;
const LONGEST_SENTENCE = 1000;
const LONGEST_DIFF_LINE = 200;
const MOST_DIFF_LINES = 150;
const MARKS = { error: '❌', warning: '⚠️' };

/** An object's fold: the line that always shows, and what opens under it. */
interface Fold {
  unit: Digest['units'][number];
  title: string;
  details: string[];
  diff: string | undefined;
}

interface Comment {
  top: string[];
  /** What could hurt, then what is not known, then notes. */
  bullets: string[];
  folds: Fold[];
}

/** What is left out, in the order in which things go. */
interface Cuts {
  diffs: ReadonlySet<Fold>;
  details: number;
  folds: number;
  bullets: number;
}

/**
 * One comment for a pull request. A pipeline finds its earlier one by the first line, which names the context if the
 * command did. `remarks` are whole sentences on what was not verified.
 */
export function markdownReport(results: Results, context: string | undefined, remarks: readonly string[]): string {
  const digest = digestOf(results);
  const marker = `<!-- applylens ${context ? `context=${encodeURIComponent(context).replaceAll('-', '%2D').slice(0, 300)}` : 'report'} -->`;
  const comment: Comment = {
    top: [marker, `### Apply Lens · ${prose(results.audit?.headline ?? digest.headline)}`],
    bullets: [
      ...results.problems.map(({ location, message }) => `- ${MARKS.error} ${prose(message)}${placed(location)}`),
      ...digest.hazards.map(hazardLine),
      ...uncheckedLines(results.objects),
      ...[...remarks, ...(digest.elsewhere ? [digest.elsewhere] : []), ...notesOf(results)].map(
        (line) => `- ${prose(line)}`,
      ),
    ],
    folds: digest.units.flatMap((unit) => unit.objects.filter(isFolded).map((object) => foldOf(object, unit))),
  };
  return fitted(comment);
}

function hazardLine({ object, level, finding, message, consequence }: Hazard): string {
  const age = finding?.introduced === false ? ' *It was so before this change.*' : '';
  return `- ${MARKS[level]} **${prose(objectName(object))}**: ${prose(consequence ?? message)}${age}${placed(finding?.locations[0])}`;
}

function uncheckedLines(objects: ObjectReport[]): string[] {
  return groupsOf(objects)
    .filter(({ finding }) => finding.code === 'not-checked')
    .map(
      ({ object, finding, others }) => `- ❔ **${prose(someObjects([object, ...others]))}**: ${prose(finding.message)}`,
    );
}

function notesOf({ objects, notes = [] }: Results): string[] {
  const recorded = new Set(objects.flatMap(({ recordedAt }) => recordedAt ?? []));
  return [...notes, ...[...recorded].map((time) => `From a snapshot recorded at ${time}.`)];
}

function isFolded({ outcome, findings }: ObjectReport): boolean {
  return outcome !== 'unknown' || findings.some(({ code }) => code !== 'not-checked');
}

function foldOf(object: ObjectReport, unit: Fold['unit']): Fold {
  const { summary, effects, findings, notes, goesWith, outcome } = object;
  const words = goesWith ? `deleted with the ${goesWith.kind} ${goesWith.name}` : summary;
  // The list at the top has the loud findings, but not why an object is deleted.
  const untold = findings.filter(({ code, severity }) =>
    code === 'object-deleted'
      ? outcome === 'delete'
      : code !== 'not-checked' && severity !== 'error' && severity !== 'warning',
  );
  const sentences = [...[...effects, ...untold].map(({ message }) => message), ...notes];
  return {
    unit,
    title: `<b>${html(objectName(object))}</b>: ${html([words, ...effects.map(({ brief }) => brief)].join(', '))}`,
    details: sentences.map((sentence) => `- ${prose(sentence)}`),
    diff: outcome === 'delete' ? undefined : fenced(valueDiff(object.preview())),
  };
}

/** Each line starts with a mark or a space, and the fence is longer than any run of backticks inside. */
function fenced(lines: string[]): string | undefined {
  if (lines.length === 0) return undefined;
  const more = lines.length > MOST_DIFF_LINES ? [`  … ${count(lines.length - MOST_DIFF_LINES, 'more line')}`] : [];
  const text = [...lines.slice(0, MOST_DIFF_LINES).map((line) => shortened(line, LONGEST_DIFF_LINE)), ...more].join(
    '\n',
  );
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence}diff\n${text}\n${fence}`;
}

/** Leaves out as little as it must: the longest diffs, then explanations, then objects, and hazards last. */
function fitted(comment: Comment): string {
  const { folds, bullets } = comment;
  const diffs = folds.filter(({ diff }) => diff).sort((a, b) => (b.diff?.length ?? 0) - (a.diff?.length ?? 0));
  const withCuts = (amount: number): string => {
    const take = (most: number): number => Math.max(0, Math.min(most, (amount -= most) + most));
    const cutDiffs = new Set(diffs.slice(0, take(diffs.length)));
    return print(comment, {
      diffs: cutDiffs,
      details: take(folds.length),
      folds: take(folds.length),
      bullets: take(bullets.length),
    });
  };
  let [least, most] = [0, diffs.length + 2 * folds.length + bullets.length];
  while (least < most) {
    const middle = least === 0 && Buffer.byteLength(withCuts(0)) <= LONGEST_COMMENT ? 0 : (least + most) >> 1;
    if (Buffer.byteLength(withCuts(middle)) <= LONGEST_COMMENT) most = middle;
    else least = middle + 1;
  }
  return withCuts(least);
}

function print({ top, bullets, folds }: Comment, cuts: Cuts): string {
  const blocks = [top.join('\n'), bullets.slice(0, bullets.length - cuts.bullets).join('\n')];
  for (const [i, fold] of folds.slice(0, folds.length - cuts.folds).entries()) {
    const { name, all, objects } = fold.unit;
    const quiet = all.length - objects.length;
    const title = `${name.charAt(0).toUpperCase()}${name.slice(1)}`.replace(/^The (.)/, (_, first: string) =>
      first.toUpperCase(),
    );
    if (fold.unit !== folds[i - 1]?.unit) {
      blocks.push(`#### ${prose(title)}${quiet > 0 ? ` (and ${quiet} unchanged)` : ''}`);
    }
    const details = i < folds.length - cuts.details ? fold.details.join('\n') : '';
    const body = [details, cuts.diffs.has(fold) ? '' : fold.diff].filter(Boolean).join('\n\n');
    blocks.push(body ? `<details><summary>${fold.title}</summary>\n\n${body}\n\n</details>` : `<p>• ${fold.title}</p>`);
  }
  return `${[...blocks, leftOut(cuts)].filter(Boolean).join('\n\n')}\n`;
}

function leftOut({ diffs, details, folds, bullets }: Cuts): string {
  const parts = [
    diffs.size > 0 && count(diffs.size, 'diff'),
    details > folds && `the explanations of ${count(details - folds, 'object')}`,
    folds > 0 && `${count(folds, 'object')} of the list`,
    bullets > 0 && `${count(bullets, 'line')} of findings and notes`,
  ].filter(Boolean);
  const rest = 'The counts in the first line are complete. `applylens preview` prints everything.';
  return parts.length > 0 ? `*Left out to fit one comment: ${parts.join(', ')}.* ${rest}` : '';
}

function placed(location: Location | undefined): string {
  if (!location) return '';
  return ` (${MARKDOWN.code(visible(`${shortened(repositoryFileName(location.file), LONGEST_SENTENCE)}:${location.range.start.line + 1}`))})`;
}

/** A backslash does not stop a mention or a reference to an issue. A word joiner after the sign does. */
function prose(text: string): string {
  return MARKDOWN.sentence(shortened(visible(text.replace(/\s*\n\s*/g, ' ')), LONGEST_SENTENCE)).replace(
    /\\[@#]/g,
    '$&\u2060',
  );
}

/** Markdown is not read inside an HTML line, but mentions and links are still looked for. */
function html(text: string): string {
  const escaped = shortened(visible(text), LONGEST_SENTENCE).replace(/[@#]|:(?=\/\/)/g, '$&\u2060');
  return escaped.replace(/[&<>"'`]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function shortened(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;
}
