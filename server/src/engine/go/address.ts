// IP addresses, networks and URLs as Go reads them.

export interface IpAddress {
  bits: 32 | 128;
  number: bigint;
}

export interface Network {
  address: IpAddress;
  prefix: number;
}

export interface Url {
  scheme: string;
  /** With the port. */
  host: string;
  path: string;
  query: string;
}

/** Older parts of Kubernetes take `010.0.0.1`, and newer ones do not. */
type Zeros = 'leading zeros' | 'strict';

export function parseAddress(text: string, zeros: Zeros): IpAddress | undefined {
  const number = text.includes(':') ? parseVersion6(text, zeros) : parseVersion4(text, zeros);
  return number === undefined ? undefined : { bits: text.includes(':') ? 128 : 32, number };
}

function parseVersion4(text: string, zeros: Zeros): bigint | undefined {
  const parts = text.split('.');
  if (parts.length !== 4 || !parts.every((part) => isDecimal(part, 255, zeros))) return undefined;
  return parts.reduce((number, part) => number * 256n + BigInt(part), 0n);
}

function parseVersion6(text: string, zeros: Zeros): bigint | undefined {
  const lastStart = text.lastIndexOf(':') + 1;
  const dotted = text.includes('.') ? parseVersion4(text.slice(lastStart), zeros) : undefined;
  const halves = (dotted === undefined ? text : `${text.slice(0, lastStart)}0:0`).split('::');
  const [before = [], after = []] = halves.map((half) => (half ? half.split(':') : []));
  const skipped = 8 - before.length - after.length;
  if (halves.length > 2 || (halves.length === 2 ? skipped < 1 : skipped !== 0)) return undefined;
  const groups = [...before, ...Array<string>(skipped).fill('0'), ...after];
  const syntax = zeros === 'strict' ? /^[\da-f]{1,4}$/i : /^0*[\da-f]{1,4}$/i;
  if (!groups.every((group) => syntax.test(group))) return undefined;
  return groups.reduce((number, group) => number * 65536n + BigInt(`0x${group}`), 0n) + (dotted ?? 0n);
}

function isDecimal(text: string, most: number, zeros: Zeros): boolean {
  return (zeros === 'strict' ? /^(0|[1-9]\d*)$/ : /^\d+$/).test(text) && Number(text) <= most;
}

export function parseNetwork(text: string, zeros: Zeros): Network | undefined {
  const [host = '', prefix = '', ...more] = text.split('/');
  const address = parseAddress(host, zeros);
  return address && !more.length && isDecimal(prefix, address.bits, zeros)
    ? { address, prefix: Number(prefix) }
    : undefined;
}

/** The shortest spelling, in lower case. */
export function formatAddress({ bits, number }: IpAddress): string {
  if (bits === 32) return [24n, 16n, 8n, 0n].map((shift) => (number >> shift) & 255n).join('.');
  const groups = number.toString(16).padStart(32, '0').match(/..../g) ?? [];
  return new URL(`http://[${groups.join(':')}]`).hostname.slice(1, -1);
}

const URL_PARTS = /^(?:([a-z][a-z\d+.-]*):(?:\/\/([^/?]*))?)?([^?]*)(?:\?(.*))?$/is;
const BAD_ESCAPE = /%(?![\da-f]{2})/i;
const BAD_IN_USER = /[^\w.:~!$&'()*+,;=%@-]/;
const BAD_IN_HOST = /[ #\\^`{|}]|%(?!25|[89a-f][\da-f])/i;

/** An absolute URL or an absolute path. As in a request, `#` has no special meaning. */
export function parseRequestUrl(text: string): Url | undefined {
  const [, scheme = '', authority = '', path = '', query = ''] = URL_PARTS.exec(text) ?? [];
  if (/[^ -~\x80-\uffff]/.test(text) || !(scheme || path.startsWith('/') || text === '*')) return undefined;
  const url = { scheme: scheme.toLowerCase(), host: authority.slice(authority.lastIndexOf('@') + 1), path, query };
  if (scheme && path && !path.startsWith('/')) return { ...url, path: '' };
  const { host } = url;
  const user = authority.slice(0, authority.length - host.length);
  const hasValidPort = host.startsWith('[') ? /\](:\d*)?$/.test(host) : !host.includes(':') || /:\d*$/.test(host);
  const isValid = hasValidPort && !BAD_IN_HOST.test(host) && !BAD_IN_USER.test(user) && !BAD_ESCAPE.test(user + path);
  return isValid ? url : undefined;
}
