import { expect, test } from 'vitest';
import { uncertainAfterPatch } from '../../server/src/render/fields';

const TOKEN = { name: 'TOKEN', value: '' };
const NEW = { name: 'NEW', value: '' };

test.each([
  ['stays where a patch leaves it', [TOKEN, NEW], 0],
  ['moves with its item', [NEW, TOKEN], 1],
  ['moves with an item whose value the patch changes too', [NEW, { ...TOKEN, value: 'x' }], 1],
  ['keeps its index if the item is gone', [NEW], 0],
])('a value that is not known %s', (_, env, index) => {
  const manifest: any = { object: { env: [TOKEN] }, uncertain: [{ pointer: ['env', 0, 'value'], why: 'Looked up.' }] };
  expect(uncertainAfterPatch(manifest, { env })).toEqual([{ pointer: ['env', index, 'value'], why: 'Looked up.' }]);
});
