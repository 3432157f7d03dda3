import { parseDuration } from '../../go/time';
import { remembering } from '../../remembering';
import type { Format } from './rule';

type CronField = [name: string, least: number, most: number, words?: string[]];

const FIELDS: CronField[] = [
  ['minute', 0, 59],
  ['hour', 0, 23],
  ['day of the month', 1, 31],
  ['month', 1, 12, 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ')],
  ['day of the week', 0, 6, 'sun mon tue wed thu fri sat'.split(' ')],
];
const SHORTHANDS = ['@yearly', '@annually', '@monthly', '@weekly', '@daily', '@midnight', '@hourly'];

/** A zone in front of the schedule is skipped here. Whether it may stand there is another rule. */
export const cronSchedule: Format = (value) => {
  if (typeof value !== 'string') return undefined;
  const schedule = value.replace(/^(CRON_)?TZ=\S* \s*/, '');
  if (schedule.startsWith('@')) {
    const isInterval = schedule.startsWith('@every ') && parseDuration(schedule.slice('@every '.length)) !== undefined;
    const detail = `must be one of ${SHORTHANDS.join(', ')}, or @every and a duration such as 1h30m`;
    return isInterval || SHORTHANDS.includes(schedule) ? undefined : detail;
  }
  const parts = schedule.match(/\S+/g) ?? [];
  if (parts.length !== FIELDS.length) return `must have 5 fields, not ${parts.length}`;
  const wrong = FIELDS.find((field, index) => parts[index]?.split(',').some((term) => term && !isTerm(term, field)));
  return (
    wrong && `must give the ${wrong[0]} as *, or as values, rising ranges or steps from ${wrong[1]} to ${wrong[2]}`
  );
};

/** `*`, `5` or `1-5`, perhaps with a step such as `/2`. */
function isTerm(term: string, [, least, most, words = []]: CronField): boolean {
  const count = (text: string): number => (/^\+?\d+$/.test(text) ? Number(text) : NaN);
  const [range = '', step = '1', ...extra] = term.split('/');
  if (extra.length || !(count(step) > 0)) return false;
  const ends = range.toLowerCase().split('-');
  if (ends[0] === '*' || ends[0] === '?') return true;
  const [from = NaN, to = from] = ends.map((end) => (words.includes(end) ? least + words.indexOf(end) : count(end)));
  return ends.length <= 2 && least <= from && from <= to && to <= most;
}

/** The only names of three letters in the time zone database. JavaScript knows more, such as PST. */
const SHORT_ZONES = 'CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET'.split(' ');

const isZone = remembering((name): boolean => {
  if (name.length === 3) return SHORT_ZONES.includes(name);
  if (!/^[A-Z][-+\w]*(\/[A-Z][-+\w]*)*$/.test(name)) return false;
  try {
    // JavaScript ignores case, and the server does not.
    const known = new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone;
    return known === name || known.toLowerCase() !== name.toLowerCase();
  } catch {
    return false;
  }
});

export const timeZone: Format = (value) =>
  typeof value !== 'string' || isZone(value)
    ? undefined
    : 'must be the name of a time zone, such as Europe/Paris or UTC';
