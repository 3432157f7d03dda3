import fc from 'fast-check';

const words = (text: string) => text.trim().split(/\s+/);

/** Texts near the edge of each format, on both sides of it. */
export const TEXTS = {
  plain: [
    '',
    ' a b ',
    'a\tb"',
    ...words('a ab abc aXbXc A,b,,c café 😀x aaa 0 -1 +7 007 1.5 1e3 0x1F true T 9223372036854775808'),
  ],
  time: [
    '2025-01-31 12:00:00Z',
    ...words(`2025-01-31T12:00:00Z 2024-02-29T23:59:59.25+05:30 2025-01-31t12:00:00z 2025-02-30T12:00:00Z 2025-01-31T24:00:00Z
      1969-12-31T23:59:59.5Z 2025-07-01T01:00:00-08:00 2025-01-31T12:00:00 2025-01-31T12:00Z 2025-01-31 2025-02-29 2025-1-3`),
  ],
  duration: ['3 days', '1 h', ...words('0 1h 1h30m -90s 1.5h .5s 100ms 1d 2w 1us 5 h 1x P1D 1h1x 9999999h')],
  address:
    words(`10.0.0.1 127.0.0.1 0.0.0.0 010.0.0.1 256.0.0.1 1.2.3 169.254.1.1 224.0.0.5 255.255.255.255 :: ::1 fe80::1 ff02::1
    2001:db8::1 2001:DB8:0:0:0:0:0:1 ::ffff:1.2.3.4 ::1.2.3.4 fe80::1%eth0 1::2::3 1:2:3:4:5:6:7:: 00001::1
    10.0.0.0/8 10.0.0.1/24 10.0.0.0/33 10.0.0.0/08 2001:db8::/32 ::/0 ::ffff:1.2.3.0/120`),
  url: [
    'https://example.com/a b',
    'http://a b/',
    ...words(`https://example.com https://u:p@example.com:8443/a%2Fb?k=1&k=2&x#top /path?k=a+b //host/path example.com mailto:a@b.c
      http://[::1]:80/ http://host:port/ http://h/%zz http://h/é HTTP://H/ * http:// http://h#f ://h a:b`),
  ],
  quantity: words('1 0 -1 100m 1000m 1.5 1.0 1Gi 1.5Gi 1024Mi 1k 1.5k 1e3 1E 9Ei 1K 1gi Mi 1e-3 .5 5.'),
  version: words(
    '1.2.3 1.10.0 1.2.3-alpha 1.2.3-alpha.1 1.2.3-1 1.2.3+build v1.2.3 1.2 v1 01.2.3 1.2.3-01 1.2-rc 1.2.3.4 0.0.0',
  ),
  name: [
    'a'.repeat(64),
    ...words(
      'web web- -web 1web my-host a-b Web a.b a.example.com a_b example.com/Name a/b/c example.c0m bücher.de a..b a.b.',
    ),
  ],
  mail: [
    'Ann <a@example.com>',
    '"a b"@example.com',
    'a b@example.com',
    'a@b (Ann)',
    ...words('a@example.com a@b a@ @b a..b@c a@b@c <a@b> a.@b'),
  ],
  code: [
    '123 45 6789',
    'rgb(0, 128, 255)',
    '4111 1111 1111 1111',
    ...words(`YQ== YWI= YWJj YQ a+/b a-_b 00:11:22:33:44:55 00-11-22-33-44-55-66-77 0011.2233.4455 00:11:22:33:44 00:11-22:33:44:55
      123e4567-e89b-12d3-a456-426614174000 123E4567E89B42D3A456426614174000 123e4567-e89b-32d3-0456-426614174000
      123e4567-e89b-52d3-8456-426614174000 507f1f77bcf86cd799439011 0321751043 0321751044 978-0321751041 080442957X
      4111111111111112 378282246310005 123-45-6789 123456789 #fff ff8800 #ff88 rgb(256,0,0) rgb(01,0,0)`),
  ],
};

/** One of the texts, in one case of four with a character lost, changed or added. */
export function nearly(texts: string[]) {
  const edit = fc.tuple(fc.nat(), fc.constantFrom(0, 1), fc.constantFrom('', ...'01a9Z-.:/%@ '));
  return fc.tuple(fc.constantFrom(...texts), fc.nat(3), edit).map(([text, keep, [where, lost, added]]) => {
    const characters = [...text];
    // What may stand in a URL's brackets depends on the Go that built the server.
    return keep || text.includes('[')
      ? text
      : characters.toSpliced(where % (characters.length + 1), lost, added).join('');
  });
}

export function sample<T>(arbitrary: fc.Arbitrary<T>, count: number, seed: number): any[] {
  return fc.sample(arbitrary, { numRuns: count, seed, unbiased: true }).map((each) => JSON.parse(JSON.stringify(each)));
}

export const one = fc.constantFrom;
export const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 3 });
export const few = <T>(item: fc.Arbitrary<T>) => fc.array(item, { maxLength: 3 });
