import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findingsPage, PAGE } from '../../scripts/findings-page';

test('docs/findings.md is what `npm run docs` writes', () => {
  expect(readFileSync(PAGE, 'utf8')).toBe(findingsPage());
});
