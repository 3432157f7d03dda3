import { expect, test } from 'vitest';
import { leadsTo } from '../../server/src/units/destination';

test.each([
  [{ address: 'https://a.example:443/', context: 'x' }, { server: 'https://a.example' }, true],
  [{ address: 'https://a.example', context: 'x' }, { server: 'https://a.example//' }, true],
  [{ address: 'https://a.example:443', context: 'x' }, { server: 'https://a.example/' }, true],
  [{ address: 'https://a.example', context: 'prod' }, { server: 'https://b.example', name: 'prod' }, false],
  [{ address: 'https://a.example', context: 'gke_shop_eu_prod' }, { name: 'prod' }, true],
  [{ context: 'prod' }, { server: 'https://a.example', name: 'prod' }, true],
  [{ context: 'preprod' }, { name: 'prod' }, false],
  [{ context: 'prod' }, { server: 'https://a.example' }, false],
])('whether %o leads to %o', (cluster, destination, leads) => {
  expect(leadsTo(cluster, destination)).toBe(leads);
});
