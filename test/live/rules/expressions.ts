// A CRD whose rules all fail, each with the value of one expression as its message.
import fc from 'fast-check';
import { few, maybe, nearly, one, TEXTS } from './samples';

/** `$x` stands for `self.x`. */
const EXPRESSIONS = String.raw`
$i + $j ; $i - $j ; $i * $j ; $i / $j ; $i % $j ; -$i ; $i < $j ; $i >= $d ; $d * 2.0 ; $d / 0.0 ; $d * 1e20 ; $d / 1e5 ; int($d)
uint($i) + 1u ; uint($d) ; double($i) ; dyn($i) == $d ; int($s) ; uint($s) ; double($s) ; bool($s) ; size(bytes($s)) ; $s < $t
type($port) == string ; $port > 80 ; $port == 'http' ; type($d) == double ; type($span) == google.protobuf.Duration
$i / $j > 0 || $j == 0 ; $j != 0 && $i / $j > 0 ; $i / $j > 0 && false ; $i > 0 ? $s : $t
size($s) ; $s.contains($t) ; $s.startsWith($t) ; $s.endsWith($t) ; $s.charAt($j) ; $s.indexOf($t) ; $s.lastIndexOf($t)
'abcabc'.indexOf('b', 2) ; 'abcabc'.lastIndexOf('b', 3) ; $s.lowerAscii() ; $s.upperAscii() ; size($s.trim())
$s.substring($j) ; $s.substring(1, $j) ; $s.replace('a', '_') ; $s.replace('', '_') ; $s.replace('a', '_', $j) ; $s.replace('', '_', $j)
size($s.split(',')) ; $s.split('X', $j)[0] ; size($s.split('')) ; $names.join('+') ; strings.quote($s)
'%s has %d, %.2f%%'.format([$s, $j, 1.256]) ; '%s'.format([$names]) ; '%s %s'.format([$d, $i > 0]) ; '%x'.format([$j])
$s.matches('^[a-z]+$') ; $s.matches('(?i)^a.B') ; matches($s, r'\pL\d?') ; $s.find('[a-c]+') ; size($s.findAll('a*')) ; size($s.findAll('.', $j))
$numbers.sum() ; $numbers.min() ; $numbers.max() ; $numbers.isSorted() ; $numbers.indexOf($j) ; $numbers.lastIndexOf($j)
$numbers.map(n, double(n)).sum() + 0.5 ; $numbers.map(n, $span).sum() < duration('2h')
$j in $numbers ; $numbers[$j] ; $numbers == [1, 2] ; size($numbers + [1]) ; $numbers.all(n, 6 / n > 0) ; $numbers.exists(n, 6 / n == 3)
$numbers.exists_one(n, n > 0) ; $numbers.map(n, n * 2).sum() ; $numbers.map(n, n > 0, 6 / n).sum() ; size($numbers.filter(n, n > $j))
$numbers.all(i, n, i <= n) ; $numbers.exists(i, n, i == n) ; $numbers.existsOne(i, n, i < n) ; $numbers.transformList(i, n, i * n).sum()
size($numbers.transformList(i, n, i < n, n)) ; $counts.transformMap(k, v, v + 1)['a'] ; size($counts.transformMapEntry(k, v, {v: k}))
$numbers.first().orValue(9) ; $numbers.last().orValue(9)
sets.contains($numbers, [$j]) ; sets.equivalent($set, $otherSet) ; sets.intersects($set, $names)
$set == $otherSet ; $set == $names ; $names == $set ; size($set + $otherSet) ; size($names + $set) ; ($set + $names)[1]
$ports == $ports.filter(p, p.name != 'a') + $ports.filter(p, p.name == 'a') ; size($ports + $ports) ; $ports[0] == $ports[1]
size($counts) ; 'a' in $counts ; has($counts.a) ; $counts['b'] ; $counts.all(k, $counts[k] > 0) ; $counts.exists(k, v, k == 'a' && v > 1)
$counts == {'a': 1} ; {1: 'x', 2: 'y'}[$j] ; has($extra) ; $extra.name ; has($extra.name) ; has($nullable) ; $nullable
$?extra.name.orValue('none') ; $?extra.?name.hasValue() ; $?extra.name.value() ; $counts[?'a'].or($counts[?'b']).orValue(0)
$numbers[?$j].optMap(n, n + 1).orValue(-1) ; $?extra.optFlatMap(e, e.?name).orValue('none') ; optional.ofNonZeroValue($s).hasValue()
$?extra.name == optional.of('a') ; size([?$counts[?'a'], ?optional.none(), 1]) ; size({?'k': $counts[?'a']}) ; has($?extra.name)
size([$counts[?'a']].unwrapOpt()) ; $a__dash__b + $c__dot__d + $e__slash__f + $g__underscores__h + $__namespace__ ; $namespace
$time.getFullYear() ; $time.getMonth() ; $time.getDate() ; $time.getDayOfMonth() ; $time.getDayOfWeek() ; $time.getDayOfYear()
$time.getHours() ; $time.getHours('-03:30') ; $time.getMinutes('+05:45') ; $time.getSeconds() ; $time.getMilliseconds() ; int($time)
$time > $day ; $time - $day ; int($time + $span) ; $day - $span ; int(timestamp($timeText)) ; timestamp($j)
$span ; $span.getHours() ; $span.getMinutes() ; $span.getSeconds() ; $span >= duration('1h') ; $span + $span ; duration($spanText) ; size($blob)
isURL($url) ; url($url).getScheme() ; url($url).getHost() ; url($url).getHostname() ; url($url).getPort() ; url($url).getEscapedPath()
size(url($url).getQuery()) ; url($url).getQuery()['k'][0]
isIP($ip) ; ip($ip) ; ip.isCanonical($ip) ; ip($ip).family() ; ip($ip).isUnspecified() ; ip($ip).isLoopback() ; ip($ip).isGlobalUnicast()
ip($ip).isLinkLocalUnicast() ; ip($ip).isLinkLocalMulticast() ; ip($ip) == ip('2001:db8::1') ; cidr('10.0.0.0/8').containsIP($ip)
isCIDR($ip) ; cidr($ip) ; cidr($ip).masked() ; cidr($ip).ip() ; cidr($ip).prefixLength() ; cidr('10.0.0.0/16').containsCIDR($ip)
cidr($ip).containsIP(ip('10.0.0.9')) ; cidr($ip) == cidr($ip).masked()
isQuantity($amount) ; quantity($amount).isInteger() ; quantity($amount).asInteger() ; sign(quantity($amount)) ; quantity($amount) == quantity('1Gi')
quantity($amount).compareTo(quantity('1')) ; quantity($amount).add(1).isGreaterThan(quantity('2')) ; quantity($amount).asApproximateFloat() > 1.2
quantity($amount).sub(quantity('500m')).isLessThan(quantity('0'))
isSemver($version) ; isSemver($version, true) ; semver($version).major() ; semver($version, true).minor() ; semver($version).patch()
semver($version).compareTo(semver('1.2.3-alpha')) ; semver($version).isLessThan(semver('1.2.3')) ; semver($version) == semver('1.2.3')
format.dns1123Label().validate($name).hasValue() ; format.dns1123Subdomain().validate($name).hasValue() ; format.named($s).hasValue()
format.dns1035Label().validate($name).hasValue() ; format.qualifiedName().validate($name).hasValue() ; format.labelValue().validate($name).hasValue()
format.dns1123LabelPrefix().validate($name).hasValue() ; format.dns1123SubdomainPrefix().validate($name).hasValue()
format.dns1035LabelPrefix().validate($name).hasValue() ; format.uri().validate($url).hasValue() ; format.uuid().validate($code).hasValue()
format.byte().validate($code).hasValue() ; format.date().validate($timeText).hasValue() ; format.named('datetime').value().validate($timeText).hasValue()`
  .trim()
  .split(/ ; |\n/)
  .map((each) => each.replace(/\$(?=[\w?])/g, 'self.'));

const text = { type: 'string', maxLength: 80 };
const integer = { type: 'integer' };
const listOf = (items: object, more = {}) => ({ type: 'array', maxItems: 5, items, ...more });
const set = listOf(text, { 'x-kubernetes-list-type': 'set' });
const port = { type: 'object', required: ['name'], properties: { name: text, number: integer } };

const small = one(-1, 0, 1, 2, 3);
const letter = one('a', 'b', 'c');
const letters = fc.uniqueArray(letter, { maxLength: 3 });

const FIELDS: Record<string, [schema: object, values: fc.Arbitrary<unknown>]> = {
  i: [integer, one(-7, 0, 2, 100, Number.MAX_SAFE_INTEGER)],
  j: [integer, small],
  d: [{ type: 'number' }, one(-1.5, 0, 2, 0.25, 1234567.5)],
  s: [text, nearly(TEXTS.plain)],
  t: [text, one('', 'a', 'b', 'x', 'é', 'ab')],
  port: [{ 'x-kubernetes-int-or-string': true }, one<unknown>(80, 443, 'http')],
  time: [
    { ...text, format: 'date-time' },
    one('2025-01-31T12:00:00Z', '2024-02-29T23:59:59.25+05:30', '1969-12-31T23:59:59.5Z'),
  ],
  day: [{ ...text, format: 'date' }, one('2025-01-31', '2024-12-31')],
  span: [{ ...text, format: 'duration' }, one('1h', '-90s', '3 days', '1.5s', '59m')],
  blob: [{ ...text, format: 'byte' }, one('YQ==', 'YWJj', 'a+/b')],
  timeText: [text, nearly(TEXTS.time)],
  spanText: [text, nearly(TEXTS.duration)],
  url: [text, nearly(TEXTS.url)],
  ip: [text, nearly(TEXTS.address)],
  amount: [text, nearly(TEXTS.quantity)],
  version: [text, nearly(TEXTS.version)],
  name: [text, nearly(TEXTS.name)],
  code: [text, nearly(TEXTS.code)],
  numbers: [listOf(integer), few(small)],
  names: [listOf(text), letters],
  set: [set, letters],
  otherSet: [set, letters],
  ports: [
    listOf(port, { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] }),
    letters.map((names) => names.map((name, number) => ({ name, number }))),
  ],
  counts: [{ type: 'object', maxProperties: 5, additionalProperties: integer }, fc.dictionary(letter, small)],
  extra: [{ type: 'object', properties: { name: text } }, maybe(fc.record({ name: maybe(letter) }))],
  nullable: [{ ...text, nullable: true }, maybe(one(null, 'a'))],
  ...Object.fromEntries(['a-b', 'c.d', 'e/f', 'g__h', 'namespace'].map((name) => [name, [integer, small]])),
};

export const probes = fc.record(Object.fromEntries(Object.entries(FIELDS).map(([name, [, values]]) => [name, values])));

export const PROBE_RULES = EXPRESSIONS.map((expression, i) => ({
  rule: 'false',
  message: 'no value',
  messageExpression: `string(${expression})`,
  fieldPath: `.results.r${i}`,
}));

export function probeSchema(rules: object[]) {
  const properties = Object.fromEntries(Object.entries(FIELDS).map(([name, [schema]]) => [name, schema]));
  const results = { type: 'object', properties: Object.fromEntries(EXPRESSIONS.map((_, i) => [`r${i}`, text])) };
  return { type: 'object', properties: { ...properties, results }, 'x-kubernetes-validations': rules };
}
