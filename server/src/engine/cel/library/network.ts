// URLs, IP addresses and networks.
import {
  formatAddress,
  type IpAddress,
  type Network,
  parseAddress,
  parseNetwork,
  parseRequestUrl,
  type Url,
} from '../../go/address';
import { fail } from '../limits';
import { addTo } from '../../maps';
import { BuiltMap, CelTagged, type Functions, List } from '../values';

type Ip = CelTagged<IpAddress>;
type Cidr = CelTagged<Network>;

/** An IPv4 address written as IPv6, such as `::ffff:1.2.3.4`, is not taken. */
function isPlain(address: IpAddress | undefined): address is IpAddress {
  return address !== undefined && address.number >> 32n !== 0xffffn;
}

function ipOf(address: IpAddress): Ip {
  return new CelTagged('IP', formatAddress(address), address);
}

function cidrOf(network: Network): Cidr {
  return new CelTagged('CIDR', `${formatAddress(network.address)}/${network.prefix}`, network);
}

function ip(text: string): Ip {
  const address = parseAddress(text, 'strict');
  return isPlain(address) ? ipOf(address) : fail('a string is no IP address');
}

function cidr(text: string): Cidr {
  const network = parseNetwork(text, 'strict');
  return network && isPlain(network.address) ? cidrOf(network) : fail('a string is no network');
}

function masked({ bits, number }: IpAddress, prefix: number): IpAddress {
  const rest = BigInt(bits - prefix);
  return { bits, number: (number >> rest) << rest };
}

function containsIp({ detail: { address, prefix } }: Cidr, { detail: other }: Ip): boolean {
  return address.bits === other.bits && masked(address, prefix).number === masked(other, prefix).number;
}

function containsCidr(outer: Cidr, { detail: inner }: Cidr): boolean {
  return outer.detail.prefix <= inner.prefix && containsIp(outer, ipOf(inner.address));
}

function within(...networks: string[]): (address: Ip) => boolean {
  return (address) => networks.some((network) => containsIp(cidr(network), address));
}

const UNSPECIFIED = ['0.0.0.0/32', '::/128'];
const LOOPBACK = ['127.0.0.0/8', '::1/128'];
const LINK_LOCAL = ['169.254.0.0/16', 'fe80::/10'];
const MULTICAST_AND_BROADCAST = ['224.0.0.0/4', 'ff00::/8', '255.255.255.255/32'];

function url(text: string): CelTagged<Url> {
  // The server checks it as a request's URL, and then reads it as any URL: `#` and a leading `//` get their meaning.
  const request = /^[^#]*#.*%(?![\da-f]{2})/i.test(text) ? undefined : parseRequestUrl(text);
  const parts = request && parseRequestUrl(text.replace(/#.*/s, '').replace(/^\/\/(?!\/)/, 'any://'));
  return parts ? new CelTagged('URL', text, { ...parts, scheme: request.scheme }) : fail('a string is no URL');
}

/** A path that is escaped well stays as it is. Any other is escaped anew. */
function escapedPath(path: string): string {
  if (/^[\w.~!$&'()*+,;=:@[\]%/-]*$/.test(path)) return path;
  return Buffer.from(path)
    .toString('latin1')
    .replace(/%(..)/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)))
    .replace(/[^\w.~$&+,/:;=@-]/g, (byte) => `%${Buffer.from(byte, 'latin1').toString('hex').toUpperCase()}`);
}

function queryOf({ detail: { query } }: CelTagged<Url>): BuiltMap {
  const pairs = query.split('&').filter((pair) => !/;|%(?![\da-f]{2})/i.test(pair));
  const values = new Map<string, string[]>();
  for (const [key, value] of new URLSearchParams(`&${pairs.join('&')}`)) {
    addTo(values, key, value);
  }
  return new BuiltMap([...values].map(([key, all]) => [key, { value: List.of(all) }]));
}

export const NETWORK_FUNCTIONS: Functions = {
  'isURL(string)': (text: string) => parseRequestUrl(text) !== undefined,
  'url(string)': url,
  'URL.getScheme()': ({ detail }: CelTagged<Url>) => detail.scheme,
  'URL.getHost()': ({ detail }: CelTagged<Url>) => detail.host,
  'URL.getHostname()': ({ detail }: CelTagged<Url>) => detail.host.replace(/:\d*$/, '').replace(/^\[(.*)\]$/, '$1'),
  'URL.getPort()': ({ detail }: CelTagged<Url>) => /:(\d*)$/.exec(detail.host)?.[1] ?? '',
  'URL.getEscapedPath()': ({ detail }: CelTagged<Url>) => escapedPath(detail.path),
  'URL.getQuery()': queryOf,

  'isIP(string)': (text: string) => isPlain(parseAddress(text, 'strict')),
  'ip(string)': ip,
  'ip.isCanonical(string)': (text: string) => ip(text).identity === text,
  'string(IP)': ({ identity }: Ip) => identity,
  'IP.family()': ({ detail }: Ip) => (detail.bits === 32 ? 4n : 6n),
  'IP.isUnspecified()': within(...UNSPECIFIED),
  'IP.isLoopback()': within(...LOOPBACK),
  'IP.isLinkLocalUnicast()': within(...LINK_LOCAL),
  'IP.isLinkLocalMulticast()': ({ identity }: Ip) => /^(224\.0\.0\.|ff.2:)/.test(String(identity)),
  'IP.isGlobalUnicast()': (address: Ip) =>
    !within(...UNSPECIFIED, ...LOOPBACK, ...LINK_LOCAL, ...MULTICAST_AND_BROADCAST)(address),

  'isCIDR(string)': (text: string) => isPlain(parseNetwork(text, 'strict')?.address),
  'cidr(string)': cidr,
  'string(CIDR)': ({ identity }: Cidr) => identity,
  'CIDR.containsIP(IP)': containsIp,
  'CIDR.containsIP(string)': (network: Cidr, text: string) => containsIp(network, ip(text)),
  'CIDR.containsCIDR(CIDR)': containsCidr,
  'CIDR.containsCIDR(string)': (network: Cidr, text: string) => containsCidr(network, cidr(text)),
  'CIDR.ip()': ({ detail }: Cidr) => ipOf(detail.address),
  'CIDR.masked()': ({ detail: { address, prefix } }: Cidr) => cidrOf({ address: masked(address, prefix), prefix }),
  'CIDR.prefixLength()': ({ detail }: Cidr) => BigInt(detail.prefix),
};
