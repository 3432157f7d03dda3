import { isObject } from '../../json';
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
    most !== Infinity ? `must be from ${least} to ${most}` : least ? `must be at least ${least}` : 'cannot be negative';
  return (value) => (typeof value === 'number' && (value < least || value > most) ? detail : undefined);
}

export function among(...values: string[]): Format {
  const detail = `must be ${values.length > 1 ? 'one of ' : ''}${values.join(', ')}`;
  return (value) => (typeof value === 'string' && !values.includes(value) ? detail : undefined);
}

export function atMostLong(longest: number): Format {
  return matching(/^/, '', longest);
}

export function atMostItems(most: number): Format {
  return (value) => {
    const count = Array.isArray(value) ? value.length : isObject(value) ? Object.keys(value).length : 0;
    return count > most ? `may have at most ${most} ${most === 1 ? 'item' : 'items'}` : undefined;
  };
}

/** The complaint of the first format that has one. */
export function allOf(...formats: Format[]): Format {
  return (value) => formats.reduce<string | undefined>((detail, format) => detail ?? format(value), undefined);
}

export function orEmpty(format: Format): Format {
  return (value) => (value === '' ? undefined : format(value));
}

/** A format for texts, which the server changes in some way before it judges them. */
export function after(change: (text: string) => string, format: Format): Format {
  return (value) => format(typeof value === 'string' ? change(value) : value);
}

export function quantity(isRight: (billionths: bigint) => boolean, detail: string): Format {
  return (value) => {
    const amount = typeof value === 'string' ? amountOf(value) : undefined;
    return amount === undefined || isRight(amount) ? undefined : detail;
  };
}

export const notNegative = between(0);
export const positive = between(1);
export const portNumber = between(1, 65535);
export const fileMode = between(0, 0o777);
export const unixId = between(0, 2 ** 31 - 1);

export const dnsLabel = matching(new RegExp(`^${LABEL}$`), `must hold only a-z, 0-9 and "-", ${ENDS}`, 63);
export const dnsSubdomain = matching(SUBDOMAIN, `must hold only a-z, 0-9, "-" and ".", ${ENDS}`, 253);
export const letterLabel = allOf(dnsLabel, matching(/^[a-z]/, 'must start with a letter'));
const plainName = matching(NAME, `must hold only letters, digits, "-", "_" and ".", ${ENDS}`, 63);
export const labelValue = orEmpty(plainName);
export const notBlank = matching(/\S/, 'must hold more than spaces');
export const trimmed = matching(/^(?!\s)(?!.*\s$)/s, 'cannot start or end with a space');
export const noBacksteps = matching(/^(?!(?:.*\/)?\.\.(?:\/|$))/s, 'cannot hold ".."');
export const pathSegment = matching(/^(?!\.\.?$)[^/%]*$/, 'cannot be "." or "..", nor hold "/" or "%"');
export const absolutePath = matching(/^\//, 'must start with "/"');
export const relativePath = matching(/^(?!\/)(?!(?:.*\/)?\.\.(?:\/|$))/, 'must be a relative path without ".."');
export const dataKey = matching(
  /^(?!\.$|\.\.)[-._a-zA-Z0-9]+$/,
  'must hold only letters, digits, "-", "_" and ".", and cannot start with ".."',
  253,
);

export const portName = matching(
  /^(?=.*[a-z])[a-z0-9]+(?:-[a-z0-9]+)*$/,
  `must hold only a-z, 0-9 and single "-", have a letter, ${ENDS}`,
  15,
);
const percentage = matching(/^\d+%$/, 'must be an integer or a percentage, such as 25%');

export const portNumberOrName: Format = (value) => portNumber(value) ?? portName(value);
export const countOrPercentage: Format = (value) => notNegative(value) ?? percentage(value);

export const countOrShare: Format = (value) =>
  countOrPercentage(value) ??
  (typeof value === 'string' && parseInt(value) > 100 ? 'cannot be more than 100%' : undefined);

export const notNegativeQuantity = quantity((amount) => amount >= 0n, 'cannot be negative');
export const positiveQuantity = quantity((amount) => amount > 0n, 'must be more than 0');

export const host = allOf(
  atMostLong(253),
  after((text) => text.replace(/^\*\./, ''), dnsSubdomain),
);
export const driverName = allOf(atMostLong(63), inAnyCase(dnsSubdomain));
export const domainPath = allOf(
  matching(/^[^/]+\/[-\w/.~%!$&'()*+,;=:]+$/, 'must be a domain and a path, such as example.com/name'),
  after((text) => text.slice(0, text.indexOf('/')), dnsSubdomain),
);

/** The key of a label: a name, perhaps after a DNS subdomain and a slash. */
export const qualifiedName: Format = (value) => {
  if (typeof value !== 'string') return undefined;
  const slash = value.indexOf('/');
  const inPrefix = slash < 0 ? undefined : dnsSubdomain(value.slice(0, slash));
  return inPrefix ? `${inPrefix} before the "/"` : plainName(value.slice(slash + 1));
};

export const annotationKey = inAnyCase(qualifiedName);

export function inAnyCase(format: Format): Format {
  return after((text) => text.toLowerCase(), format);
}

/** The start of a name, which may end in "-". */
export function prefixOf(format: Format): Format {
  return after((text) => text.replace(/.-$/s, 'a'), format);
}

/** Base64 of a text with a block of this type. What the block holds is not read. */
export function pem(type: string, detail: string): Format {
  const decoded = (text: string): string => Buffer.from(text, 'base64').toString();
  return after(decoded, matching(new RegExp(`-----BEGIN ${type}-----`), detail));
}

export function domainOf(parts: 2 | 3): Format {
  return after(
    (text) => text.replace(/\.$/, ''),
    allOf(dnsSubdomain, matching(parts === 2 ? /\./ : /\..*\./, `must be a domain with at least ${parts} parts`)),
  );
}
