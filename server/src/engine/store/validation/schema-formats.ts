import { type Feature, supports } from '../../features';
import { parseAddress, parseNetwork, parseRequestUrl } from '../../go/address';
import { parseDate, parseSchemaDuration } from '../../go/time';
import type { ServerVersion } from '../../kind';
import { dnsLabel, dnsSubdomain } from './formats';

export interface SchemaFormat {
  /** Completes "must be …". */
  wanted: string;
  test: (text: string) => boolean;
  needs?: Feature;
}

const CLOCK = /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$/;
const MAC = /^[\da-f]{2}([:-])[\da-f]{2}(\1[\da-f]{2})+$|^[\da-f]{4}(\.[\da-f]{4})+$/i;
const CARD =
  /^(4\d{12}(\d{3})?|5[1-5]\d{14}|6(011|5\d\d)\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}|(2131|1800|35\d{3})\d{11})$/;
const COLOR_PART = String.raw`\s*(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\s*`;

const ATOMS = String.raw`[^\0- "(),.:;<>@[\\\]\x7f]+(?:\.[^\0- "(),.:;<>@[\\\]\x7f]+)*`;
const QUOTED = String.raw`"(?:[^"\\]|\\.)+"`;
const MAILBOX = String.raw`(?:${ATOMS}|${QUOTED})@[ \t]*(?:${ATOMS}|\[[\d.:a-fA-F]+\])`;
/** A bare address or one after a name, perhaps with a comment; or a named group that holds one. */
const EMAIL = new RegExp(
  String.raw`^(?:[ \t]*${MAILBOX}|(?:"[^"]*"|[^"<@,:])*<[ \t]*${MAILBOX}>|[^:@]+:[^@]+@[^;]+;)[ \t]*(?:\(.*\)[ \t]*)?$`,
);

/** By name without hyphens, which is how the server looks them up. It ignores a format that it does not know. */
const FORMATS = new Map<string, SchemaFormat>(
  Object.entries({
    byte: format('base64', (text) => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text)),
    date: format('a date, such as 2025-01-31', (text) => parseDate(text) !== undefined),
    datetime: format('a time, such as 2025-01-31T12:00:00Z', (text) => {
      const [date = '', clock = ''] = text.toLowerCase().split('t');
      return parseDate(date) !== undefined && CLOCK.test(clock);
    }),
    duration: format('a duration, such as 1h30m', (text) => parseSchemaDuration(text) !== undefined),
    uri: format('an absolute URL or path', (text) => parseRequestUrl(text) !== undefined),
    email: format('an email address', EMAIL),
    hostname: format('a host name', isHostName),
    ipv4: format('an IPv4 address', (text) => text.includes('.') && !!parseAddress(text, 'leading zeros')),
    ipv6: format('an IPv6 address', (text) => parseAddress(text, 'strict')?.bits === 128),
    cidr: format('a network, such as 10.0.0.0/8', (text) => !!parseNetwork(text, 'leading zeros')),
    mac: format('a MAC address', (text) => [12, 16, 40].includes(text.replace(/\W/g, '').length) && MAC.test(text)),
    uuid: uuid('a UUID', 'x', 'x'),
    uuid3: uuid('a UUID of version 3', '3', 'x'),
    uuid4: uuid('a UUID of version 4', '4', '[89ab]'),
    uuid5: uuid('a UUID of version 5', '5', '[89ab]'),
    bsonobjectid: format('24 hexadecimal digits', /^[\da-f]{24}$/i),
    isbn: format('an ISBN', (text) => isIsbn10(text) || isIsbn13(text)),
    isbn10: format('an ISBN of 10 digits', isIsbn10),
    isbn13: format('an ISBN of 13 digits', isIsbn13),
    creditcard: format('a credit card number', isCardNumber),
    ssn: format('a social security number', /^\d{3}[- ]\d\d[- ]\d{4}$/),
    hexcolor: format('a color, such as #ff8800', /^#?([\da-f]{3}){1,2}$/i),
    rgbcolor: format('a color, such as rgb(255,136,0)', new RegExp(`^rgb\\((${COLOR_PART},){2}${COLOR_PART}\\)$`)),
    k8sshortname: { ...format('a DNS label in lower case', (text) => !dnsLabel(text)), needs: 'nameFormats' },
    k8slongname: { ...format('a DNS name in lower case', (text) => !dnsSubdomain(text)), needs: 'nameFormats' },
  }),
);

const PADDED_IPV6 = format(
  'an IPv6 address',
  (text) => parseAddress(text.replace(/(^|:)0+(?=\w{4})/g, '$1'), 'strict')?.bits === 128,
);

/** What a `format` asks of a string, if anything. Without a server, every known format counts. */
export function schemaFormat(name: string, server?: ServerVersion): SchemaFormat | undefined {
  if (name === 'ipv6' && server && !supports(server, 'shortIpv6Groups')) return PADDED_IPV6;
  const found = FORMATS.get(name.replaceAll('-', ''));
  return found?.needs && server && !supports(server, found.needs) ? undefined : found;
}

function format(wanted: string, test: RegExp | SchemaFormat['test']): SchemaFormat {
  return { wanted, test: test instanceof RegExp ? (text) => test.test(text) : test };
}

function uuid(wanted: string, version: string, variant: string): SchemaFormat {
  const shape = `^x{8}-?x{4}-?${version}x{3}-?${variant}x{3}-?x{12}$`;
  return format(wanted, new RegExp(shape.replaceAll('x', '[\\da-f]'), 'i'));
}

/** The server is strict in odd ways: a name without dots may have a hyphen only in second place. */
function isHostName(text: string): boolean {
  const labels = text.split('.');
  if (Buffer.byteLength(text) > 255 || labels.some((label) => Buffer.byteLength(label) > 63)) return false;
  const last = labels.pop() ?? '';
  if (!labels.length) return /^[\d\p{S}\p{L}]-?[\d\p{S}\p{L}]*$/u.test(last);
  return /^\p{L}{2,}$/u.test(last) && labels.every((label) => /^(?!-)[-\d\p{S}\p{L}]+(?<!-)$/u.test(label));
}

function checksum(digits: string, weigh: (digit: number, index: number) => number): number {
  return [...digits].reduce((sum, digit, index) => sum + weigh(digit === 'X' ? 10 : Number(digit), index), 0);
}

function isIsbn10(text: string): boolean {
  const digits = text.replace(/[\s-]/g, '');
  return /^\d{9}[\dX]$/.test(digits) && checksum(digits, (digit, i) => digit * (i + 1)) % 11 === 0;
}

function isIsbn13(text: string): boolean {
  const digits = text.replace(/[\s-]/g, '');
  return /^\d{13}$/.test(digits) && checksum(digits, (digit, i) => (i % 2 ? digit * 3 : digit)) % 10 === 0;
}

function isCardNumber(text: string): boolean {
  const digits = text.replace(/\D/g, '');
  const weigh = (digit: number, i: number): number =>
    (digits.length - i) % 2 ? digit : digit * 2 - (digit > 4 ? 9 : 0);
  return CARD.test(digits) && checksum(digits, weigh) % 10 === 0;
}
