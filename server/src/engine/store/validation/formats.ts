import { amountOf } from '../quantity';
import type { Format } from './rule';

const LABEL = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = new RegExp(`^${LABEL}(?:\\.${LABEL})*$`);
const NAME = /^[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?$/;
const ENDS = 'and start and end with a letter or digit';

export function matching(pattern: RegExp, detail: string, longest = Infinity): Format {
  return (value) => {
    if (typeof value !== 'string') return undefined;
    if (value.length > longest) return `must be at most ${longest} characters long`;
    return pattern.test(value) ? undefined : detail;
  };
}

export function between(least: number, most = Infinity): Format {
  const detail =
    most !== Infinity
      ? `must be from ${least} to ${most}`
      : least
        ? `must be at least ${least}`
        : 'may not be negative';
  return (value) => (typeof value === 'number' && (value < least || value > most) ? detail : undefined);
}

export function among(...values: string[]): Format {
  const detail = `must be ${values.length > 1 ? 'one of ' : ''}${values.join(', ')}`;
  return (value) => (typeof value === 'string' && !values.includes(value) ? detail : undefined);
}

export function atMostLong(longest: number): Format {
  return matching(/^/, '', longest);
}

export const notNegative = between(0);
export const positive = between(1);
export const portNumber = between(1, 65535);
export const fileMode = between(0, 0o777);
export const unixId = between(0, 2 ** 31 - 1);

export const dnsLabel = matching(new RegExp(`^${LABEL}$`), `must hold only a-z, 0-9 and "-", ${ENDS}`, 63);
export const dnsSubdomain = matching(SUBDOMAIN, `must hold only a-z, 0-9, "-" and ".", ${ENDS}`, 253);
export const labelValue = matching(NAME, `must hold only letters, digits, "-", "_" and ".", ${ENDS}`, 63);
export const pathSegment = matching(/^(?!\.\.?$)[^/%]*$/, 'may not be "." or "..", nor hold "/" or "%"');
export const absolutePath = matching(/^\//, 'must start with "/"');
export const relativePath = matching(/^(?!\/)(?!(?:.*\/)?\.\.(?:\/|$))/, 'must be a relative path without ".."');
export const dataKey = matching(
  /^(?!\.$|\.\.)[-._a-zA-Z0-9]+$/,
  'must hold only letters, digits, "-", "_" and ".", and may not start with ".."',
  253,
);

const portName = matching(
  /^(?=.*[a-z])[a-z0-9]+(?:-[a-z0-9]+)*$/,
  `must hold only a-z, 0-9 and single "-", have a letter, ${ENDS}`,
  15,
);
const percentage = matching(/^\d+%$/, 'must be an integer or a percentage, such as 25%');

export const portNumberOrName: Format = (value) => portNumber(value) ?? portName(value);
export const countOrPercentage: Format = (value) => notNegative(value) ?? percentage(value);

export const countOrShare: Format = (value) =>
  countOrPercentage(value) ?? (typeof value === 'string' && parseInt(value) > 100 ? 'may not pass 100%' : undefined);

export const notNegativeQuantity: Format = (value) =>
  typeof value === 'string' && (amountOf(value) ?? 0n) < 0n ? 'may not be negative' : undefined;

export const host: Format = (value) => dnsSubdomain(typeof value === 'string' ? value.replace(/^\*\./, '') : value);

/** The key of a label: a name, perhaps after a DNS subdomain and a slash. */
export const qualifiedName: Format = (value) => {
  if (typeof value !== 'string') return undefined;
  const slash = value.indexOf('/');
  const inPrefix = slash < 0 ? undefined : dnsSubdomain(value.slice(0, slash));
  return inPrefix ? `${inPrefix} before the "/"` : labelValue(value.slice(slash + 1));
};

export const annotationKey: Format = (value) => qualifiedName(typeof value === 'string' ? value.toLowerCase() : value);
