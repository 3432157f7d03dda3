import fc from 'fast-check';
import { expect, it } from 'vitest';
import { amountOf, canonicalQuantity } from '../../../server/src/engine/store/quantity';

it.each([
  ['1000m', '1'],
  ['0.5', '500m'],
  ['1024Mi', '1Gi'],
  ['1.5Gi', '1536Mi'],
  ['1000000', '1M'],
  ['0.5Ki', '512'],
  ['12e2', '1200'],
  ['9007199254740993', '9007199254740993'],
])('stores %s as %s', (given, stored) => {
  expect(canonicalQuantity(given)).toBe(stored);
});

it('rounds up to a thousandth only in a resource list', () => {
  expect([canonicalQuantity('100u'), canonicalQuantity('100u', true)]).toEqual(['100u', '1m']);
});

it.each(['', '1GB', '1 Gi', '1gi', '1K', 'one', '1e', '1.2.3'])('refuses "%s"', (text) => {
  expect(canonicalQuantity(text)).toBeUndefined();
});

it('survives an enormous exponent', () => {
  expect(canonicalQuantity('1e-999999999')).toBe('1e-9');
  expect(amountOf('1e999999999')).toBeGreaterThan(10n ** 100n);
});

it('keeps the amount, and is settled after one pass', () => {
  const suffix = fc.constantFrom('', 'm', 'k', 'G', 'Ki', 'Gi', 'e3', 'e-2');
  const text = fc.tuple(fc.nat(1e6), fc.nat(999), suffix).map(([whole, part, unit]) => `${whole}.${part}${unit}`);
  const holds = (given: string) => {
    const stored = canonicalQuantity(given)!;
    expect([amountOf(stored), canonicalQuantity(stored)]).toEqual([amountOf(given), stored]);
  };
  fc.assert(fc.property(text, holds), { seed: 1, numRuns: 500 });
});
