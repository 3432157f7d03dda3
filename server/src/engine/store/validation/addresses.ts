import {
  formatAddress,
  type IpAddress,
  type Network,
  parseAddress,
  parseNetwork,
  parseRequestUrl,
} from '../../go/address';
import type { Format } from './rule';

const MAPPED = 0xffffn;

/** An address as the older fields take it: with leading zeros, and with `::ffff:192.0.2.1` counted as IPv4. */
export function addressIn(text: string): IpAddress | undefined {
  const address = parseAddress(text, 'leading zeros');
  return address && address.number >> 32n === MAPPED ? { bits: 32, number: address.number & 0xffffffffn } : address;
}

export function networkIn(text: string): Network | undefined {
  const network = parseNetwork(text, 'leading zeros');
  const address = addressIn(text.split('/')[0] ?? '');
  if (!network || !address) return undefined;
  const prefix = network.prefix - (network.address.bits - address.bits);
  return prefix < 0 ? network : { address, prefix };
}

export function isInNetwork({ bits, number }: IpAddress, { address, prefix }: Network): boolean {
  const rest = BigInt(bits - prefix);
  return bits === address.bits && number >> rest === address.number >> rest;
}

function textual(isRight: (text: string) => unknown, detail: string): Format {
  return (value) => (typeof value !== 'string' || isRight(value) ? undefined : detail);
}

export const ipAddress = textual(addressIn, 'must be an IP address');
export const ipv4Address = textual((text) => addressIn(text)?.bits === 32, 'must be an IPv4 address');
export const ipv6Address = textual((text) => addressIn(text)?.bits === 128, 'must be an IPv6 address');
export const addressRange = textual(networkIn, 'must be an address range, such as 10.0.0.0/8');

/** What `ipAddress` takes and Kubernetes 1.36 no longer does. Any other text passes. */
export const strictAddress = textual(
  (text) => !addressIn(text) || addressIn(text)?.bits === parseAddress(text, 'strict')?.bits,
  'must be written without leading zeros, and an IPv4 address not as IPv6',
);

/** The same for `addressRange`. */
export const strictRange: Format = (value) => {
  const text = typeof value === 'string' ? value.trim() : '';
  const network = networkIn(text);
  if (!network) return undefined;
  const { address, prefix } = network;
  const rest = BigInt(address.bits - prefix);
  const first = { ...address, number: (address.number >> rest) << rest };
  const exact = `${formatAddress(first)}/${prefix}`;
  if (parseNetwork(text, 'strict')?.address.bits !== address.bits) return `must be written as ${exact}`;
  return first.number === address.number
    ? undefined
    : `has bits set after its prefix. Write ${exact} for the range, or ${formatAddress(address)}/${address.bits} for the one address`;
};

export const shortestAddress = textual((text) => {
  const address = addressIn(text);
  return address && formatAddress(address) === text;
}, 'must be an IP address in its shortest spelling, in lower case');

export const exactRange = textual((text) => {
  const network = networkIn(text);
  if (!network) return false;
  const { address, prefix } = network;
  return text === `${formatAddress(address)}/${prefix}` && address.number % 2n ** BigInt(address.bits - prefix) === 0n;
}, 'must be an address range in its shortest spelling, with no bits set after the prefix');

const SPECIAL_RANGES = [
  '0.0.0.0/32',
  '::/128',
  '127.0.0.0/8',
  '::1/128',
  '169.254.0.0/16',
  'fe80::/10',
  '224.0.0.0/24',
];
const SPECIAL = SPECIAL_RANGES.flatMap((range) => networkIn(range) ?? []);

/** An address at which another machine can be reached. */
export const reachableAddress: Format = (value) => {
  const address = typeof value === 'string' && addressIn(value);
  if (!address) return ipAddress(value);
  const isLocalMulticast = ((address.number >> 112n) & 0xff0fn) === 0xff02n;
  const isSpecial = isLocalMulticast || SPECIAL.some((range) => isInNetwork(address, range));
  return isSpecial ? 'cannot be an unspecified, loopback or link-local address' : undefined;
};

export const webhookUrl: Format = (value) => {
  if (typeof value !== 'string') return undefined;
  const url = parseRequestUrl(value.replace(/#$/, ''));
  if (url?.scheme !== 'https' || !url.host) return 'must be a URL that starts with https:// and a host';
  return url.query || /#.|^https:\/\/[^/]*@/i.test(value) ? 'may have no user, query or fragment' : undefined;
};
