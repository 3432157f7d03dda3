// Timestamps and durations.
import { MILLISECOND, parseDuration, parseTime, SECOND, secondsAhead } from '../../go/time';
import { remembering } from '../../remembering';
import { fail, spend, Unknowable } from '../limits';
import { type Counted, counted, type Functions } from '../values';
import { int } from './standard';

/** The years 1 and 10000, in seconds. */
const [EARLIEST, TOO_LATE] = [-62_135_596_800n, 253_402_300_800n];
const DAY = 86_400_000;

function timestamp(nanos: bigint | undefined): Counted {
  const isValid = nanos !== undefined && nanos >= EARLIEST * SECOND && nanos < TOO_LATE * SECOND;
  return isValid ? counted('timestamp', nanos) : fail('a value is no timestamp');
}

function duration(nanos: bigint | undefined): Counted {
  return nanos === undefined ? fail('a value is no duration') : counted('duration', int(nanos));
}

function floored(nanos: bigint, unit: bigint): bigint {
  return (nanos - (nanos < 0n ? unit - 1n : 0n)) / unit;
}

/** The part of a second, as it follows the whole seconds: `.25`, or nothing. */
function fractionOf(nanos: bigint): string {
  return `.${String(nanos).padStart(9, '0')}`.replace(/\.?0*$/, '');
}

const offsetFormat = remembering((timeZone) => {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    return undefined;
  }
});

/** A date whose UTC fields show the clock in a zone. */
function clockIn({ detail }: Counted, zone = '00:00'): Date {
  const time = Number(floored(detail, MILLISECOND));
  let ahead = secondsAhead(zone);
  if (ahead === undefined) {
    spend(100);
    const offset = offsetFormat(zone)?.format(time).split('GMT')[1];
    ahead = offset === undefined ? undefined : secondsAhead(offset || '00:00');
  }
  if (ahead === undefined) throw new Unknowable('it names a time zone that is not known here');
  return new Date(time + ahead * 1000);
}

const CLOCK_FIELDS: Record<string, (clock: Date) => number> = {
  getFullYear: (clock) => clock.getUTCFullYear(),
  getMonth: (clock) => clock.getUTCMonth(),
  getDate: (clock) => clock.getUTCDate(),
  getDayOfMonth: (clock) => clock.getUTCDate() - 1,
  getDayOfWeek: (clock) => clock.getUTCDay(),
  getDayOfYear: (clock) => (clock.getTime() - new Date(clock).setUTCMonth(0, 1)) / DAY,
  getHours: (clock) => clock.getUTCHours(),
  getMinutes: (clock) => clock.getUTCMinutes(),
  getSeconds: (clock) => clock.getUTCSeconds(),
  getMilliseconds: (clock) => clock.getUTCMilliseconds(),
};

export const TIME_FUNCTIONS: Functions = {
  'timestamp(timestamp)': (time: Counted) => time,
  'timestamp(string)': (text: string) => timestamp(parseTime(text)),
  'timestamp(int)': (seconds: bigint) => timestamp(seconds * SECOND),
  'duration(duration)': (span: Counted) => span,
  'duration(string)': (text: string) => duration(parseDuration(text)),
  'duration(int)': duration,
  'int(timestamp)': ({ detail }: Counted) => floored(detail, SECOND),
  'int(duration)': ({ detail }: Counted) => detail,
  'string(timestamp)': (time: Counted) =>
    `${clockIn(time).toISOString().slice(0, 19)}${fractionOf(time.detail - floored(time.detail, SECOND) * SECOND)}Z`,
  'string(duration)': ({ detail }: Counted) => `${Number(detail) / 1e9}s`,

  '+(duration, duration)': (a: Counted, b: Counted) => duration(a.detail + b.detail),
  '+(timestamp, duration)': (a: Counted, b: Counted) => timestamp(a.detail + b.detail),
  '+(duration, timestamp)': (a: Counted, b: Counted) => timestamp(a.detail + b.detail),
  '-(duration, duration)': (a: Counted, b: Counted) => duration(a.detail - b.detail),
  '-(timestamp, duration)': (a: Counted, b: Counted) => timestamp(a.detail - b.detail),
  '-(timestamp, timestamp)': (a: Counted, b: Counted) => duration(a.detail - b.detail),

  'duration.getHours()': ({ detail }: Counted) => detail / (3600n * SECOND),
  'duration.getMinutes()': ({ detail }: Counted) => detail / (60n * SECOND),
  'duration.getSeconds()': ({ detail }: Counted) => detail / SECOND,
  'duration.getMilliseconds()': ({ detail }: Counted) => detail / MILLISECOND,
  ...Object.fromEntries(
    Object.entries(CLOCK_FIELDS).flatMap(([name, read]) => {
      const run = (time: Counted, zone?: string): bigint => BigInt(read(clockIn(time, zone)));
      return [`timestamp.${name}()`, `timestamp.${name}(string)`].map((signature) => [signature, run]);
    }),
  ),
};
