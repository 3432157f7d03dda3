import { rememberingSuccess } from '../../engine/remembering';
import { limitsOf, MEBIBYTE } from '../environment';
import { scalarsOf } from '../fields';
import { type Doubt, doubtsIn } from './doubts';
import type { Layout } from './layout';
import { alignSections, type LineMap, markedRender } from './marked-render';
import { type ChartJob, helmTemplate, type Section, sectionsOf, twinsOf } from './run';
import { type Tagged, taggedRenders } from './tagged-render';
import { reachedDoubts } from './uncertain';
import type { Values } from './values';
import { mayVary } from './varying';

/** What further renders tell about the clean one. */
export interface Survey {
  /** Each section in a second clean render. */
  again: Map<Section, Section>;
  lines: Map<Section, LineMap>;
  tagged: Tagged[];
  /** By template name. */
  doubts: Map<string, Doubt[]>;
  /** Set if `lines` and `tagged` are left empty for now. It gives the survey that has them. */
  whole?: () => Promise<Survey>;
}

const INSTRUMENTED_MILLISECONDS = 20_000;

/** With `mayWait`, the renders that would only find the lines of fields are left for later. */
export async function survey(
  job: ChartJob,
  layout: Layout,
  values: Values,
  sections: Section[],
  mayWait: boolean,
): Promise<Survey> {
  const doubts = doubtsIn([...layout.templates.values()], {
    isUpgrade: job.request.isUpgrade,
    knowsLookups: job.request.isOffline === true || job.request.found !== undefined,
    data: dataOf(job, layout, values),
  });
  const repeated = mayVary(job, values)
    ? helmTemplate(job).then(({ stdout }) => sectionsOf(stdout))
    : Promise.resolve(sections);
  const whole = async (signal: AbortSignal | undefined): Promise<Survey> => {
    const bounded = withTighterLimits({ ...job, environment: { ...job.environment, signal } }, sections);
    const renders = [
      repeated,
      mapLines(bounded, layout, doubts, sections),
      taggedRenders(bounded, values, sections),
    ] as const;
    // Even if one is cancelled, every copy is gone before this ends.
    await Promise.allSettled(renders);
    const [second, marked, tagged] = await Promise.all(renders);
    return { again: twinsOf(sections, second), tagged, ...marked };
  };
  const hasDoubts = [...layout.templates.values()].some((file) => reachedDoubts(file, doubts).length > 0);
  if (!mayWait || hasDoubts) return whole(job.environment.signal);
  // Whoever asks later has these objects in hand, and needs their lines even if a file has changed since.
  const later = rememberingSuccess(() => whole(job.environment.missedLines?.signal));
  return { again: twinsOf(sections, await repeated), lines: new Map(), tagged: [], doubts: new Map(), whole: later };
}

/** A tagged number can turn a short loop into a long one. */
function withTighterLimits(job: ChartJob, sections: Section[]): ChartJob {
  const usual = limitsOf(job.environment);
  const size = sections.reduce((sum, { text }) => sum + text.length, 0);
  const milliseconds = Math.min(usual.milliseconds, INSTRUMENTED_MILLISECONDS);
  const limits = { ...usual, milliseconds, outputBytes: Math.min(usual.outputBytes, 4 * (size + MEBIBYTE)) };
  return { ...job, environment: { ...job.environment, limits } };
}

function dataOf({ sources }: ChartJob, layout: Layout, values: Values): string[] {
  const given = values.documents.flatMap(({ value }) => scalarsOf(value));
  const templates = [...layout.templates.values(), ...layout.definitions].map(({ file }) => file);
  const known = new Set([...templates, ...values.documents.map(({ source }) => source)]);
  const others = sources.files.filter((file) => !known.has(file) && !/\.(md|tgz|gotmpl)$/.test(file));
  const texts = [...given.map(({ value }) => String(value)), ...others.map((file) => sources.text(file))];
  return texts.filter((text) => text.includes('{{'));
}

/** Markers in named templates can change the output. Sections that they spoil are mapped again without them. */
async function mapLines(
  job: ChartJob,
  layout: Layout,
  all: Map<string, Doubt[]>,
  sections: Section[],
): Promise<Pick<Survey, 'lines' | 'doubts'>> {
  let marked = await markedRender(job, layout, all, { named: true });
  let maps = alignSections(sections, marked);
  if (sections.some((section, i) => !hasSameKeys(maps[i], section))) {
    marked = await markedRender(job, layout, all, { named: false });
    const plain = alignSections(sections, marked);
    maps = sections.map((section, i) => (hasSameKeys(maps[i], section) ? maps[i] : plain[i]) ?? []);
  }
  const doubts = [...layout.templates.values()].map((file) => [file.name, reachedDoubts(file, all, marked)] as const);
  return { lines: new Map(sections.map((section, i) => [section, maps[i] ?? []])), doubts: new Map(doubts) };
}

/** Marked keys that pass through `fromYaml` come out in another order. */
function hasSameKeys(map: LineMap | undefined, section: Section): boolean {
  const keyOf = (line = ''): string => line.slice(0, line.indexOf(':') + 1).trim();
  return isComplete(map, section) && section.text.split('\n').every((line, i) => keyOf(line) === keyOf(map?.[i]?.text));
}

export function isComplete(map: LineMap | undefined, { text }: Section): boolean {
  return text.split('\n').every((line, i) => line.trim() === '' || map?.[i] !== undefined);
}
