// Times and durations as Go reads them. Both are counted in nanoseconds.

export const SECOND = 1_000_000_000n;
export const MILLISECOND = 1_000_000n;
const HOUR = 3600n * SECOND;

const UNITS = new Map([
  ['ns', 1n],
  ['us', 1000n],
  ['µs', 1000n],
  ['μs', 1000n],
  ['ms', MILLISECOND],
  ['s', SECOND],
  ['m', 60n * SECOND],
  ['h', HOUR],
]);

// \u00b5 is the micro sign. A bundle that is all ASCII is read faster, and the bundler does not escape a pattern.
const UNITS_IN_WORDS: [RegExp, bigint][] = [
  [/^(ns$|nano)/i, 1n],
  [/^([u\u00b5]s$|micro)/i, 1000n],
  [/^(ms$|milli)/i, MILLISECOND],
  [/^(s$|sec)/i, SECOND],
  [/^(m$|min)/i, 60n * SECOND],
  [/^(hr?$|hour)/i, HOUR],
  [/^(d$|day)/i, 24n * HOUR],
  [/^(wk?$|week)/i, 7n * 24n * HOUR],
];

const TIME = /^(\d{4}-\d\d-\d\d)T(\d\d?):([0-5]\d):([0-5]\d)(?:[.,](\d+))?(Z|[+-](?:[01]\d|2[0-4]):(?:[0-5]\d|60))$/;

/** A duration such as `1h30m`. */
export function parseDuration(text: string): bigint | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0n;
  let [total, length] = [0n, 0];
  for (const [part, whole = '', fraction = '', name = ''] of unsigned.matchAll(
    /0*?(\d{0,19})(?:\.(\d*))?([^\d.]+)/gy,
  )) {
    const unit = UNITS.get(name);
    if (!unit || !(whole || fraction)) return undefined;
    total += BigInt(whole) * unit + (BigInt(fraction.slice(0, 18).padEnd(18, '0')) * unit) / 10n ** 18n;
    length += part.length;
  }
  if (!length || length < unsigned.length || total >= 2n ** 63n) return undefined;
  return text.startsWith('-') ? -total : total;
}

/** A schema's `duration` may also be in words, such as `3 days`. The server skips whatever else the text holds. */
export function parseSchemaDuration(text: string): bigint | undefined {
  let total = parseDuration(text);
  if (total !== undefined) return total;
  for (const [, count = '', word = ''] of text.matchAll(/(\d+)[ \t\n\f\r]*([A-Za-z\u00b5]*)/g)) {
    if (word && Number(count) >= 2 ** 63) return undefined;
    const unit = UNITS_IN_WORDS.find(([spelling]) => spelling.test(word))?.[1];
    if (unit) total = (total ?? 0n) + BigInt(count) * unit;
  }
  return total;
}

/** Midnight in UTC of a day such as `2025-01-31`. */
export function parseDate(text: string): bigint | undefined {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  // JavaScript takes February 30 for a day in March.
  return Number.isNaN(time) || !new Date(time).toISOString().startsWith(text) ? undefined : BigInt(time) * MILLISECOND;
}

/** A time in RFC 3339. */
export function parseTime(text: string): bigint | undefined {
  const [, date = '', hour, minute, second, fraction = '', zone = ''] = TIME.exec(text) ?? [];
  const midnight = parseDate(date);
  if (midnight === undefined || Number(hour) > 23) return undefined;
  const seconds = Number(hour) * 3600 + Number(minute) * 60 + Number(second) - (secondsAhead(zone) ?? 0);
  return midnight + BigInt(seconds) * SECOND + BigInt(fraction.slice(0, 9).padEnd(9, '0'));
}

/** How far a zone such as `-05:30` is ahead of UTC. */
export function secondsAhead(zone: string): number | undefined {
  const [, sign, hours, minutes] = /^([+-]?)(\d\d?):(\d\d)$/.exec(zone) ?? [];
  return hours ? (sign === '-' ? -60 : 60) * (Number(hours) * 60 + Number(minutes)) : undefined;
}
