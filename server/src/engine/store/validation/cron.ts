import type { Format } from './rule';

const FIELDS: [name: string, least: number, most: number][] = [
  ['minute', 0, 59],
  ['hour', 0, 23],
  ['day of the month', 1, 31],
  ['month', 1, 12],
  ['day of the week', 0, 6],
];

/** The usual mistakes in a schedule: the number of fields, and a number out of range. Names are not checked. */
export const cronSchedule: Format = (value) => {
  if (typeof value !== 'string' || value.startsWith('@') || value.includes('TZ=')) return undefined;
  const parts = value.trim().split(/\s+/);
  if (parts.length !== FIELDS.length) return `must have 5 fields, not ${parts.length}`;
  for (const [index, [name, least, most]] of FIELDS.entries()) {
    const numbers = parts[index]?.replace(/\/\d+/g, '').match(/\d+/g)?.map(Number) ?? [];
    if (numbers.some((number) => number < least || number > most)) {
      return `must have a ${name} from ${least} to ${most}`;
    }
  }
  return undefined;
};
