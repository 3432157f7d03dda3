import { expect, test } from 'vitest';
import { fallsIn } from './recorded';
import { type Row, table } from './row';

const RECORDED: Row[] = [
  { work: 'Fast', figure: '1.00 s, 100 MB', ratio: '6.0× faster than kubectl, 6.00 s', requests: 20 },
  { work: 'Slow', figure: '300 ms', ratio: '3.0× the time of kubectl, 100 ms' },
];

test.each<[Partial<Row>, Partial<Row>, RegExp[]]>([
  [{ ratio: '4.5× faster', figure: '9 s, 120 MB', requests: 25 }, { ratio: '4.0× the time' }, []],
  [{ ratio: '3.5× faster' }, { ratio: '1.0× the time' }, [/^Fast: the ratio/]],
  [{ ratio: '20.0× faster' }, { ratio: '5.0× the time' }, [/^Slow: the ratio/]],
  [{ figure: '1 s, 140 MB', requests: 40 }, { work: 'New', ratio: '9× the time' }, [/memory/, /requests/]],
])('the benchmark fails only on a figure that is clearly worse than the recorded one: %#', (fast, slow, falls) => {
  const now = table([
    { ...RECORDED[0]!, ...fast },
    { ...RECORDED[1]!, ...slow },
  ]);
  expect(fallsIn(now, table(RECORDED))).toEqual(falls.map((pattern) => expect.stringMatching(pattern)));
});
