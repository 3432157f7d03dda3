import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { pure } from '../../vitest.config.mjs';

/** The run for a mutant ends at the first failure, so the slow files go last. */
class QuickFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).reverse();
  }
}

/** These test the layers below, and run none of the code that is mutated. */
const BELOW = ['test/{client,manifest,options,render}/**', 'test/engine/*/**', 'test/cli/escape.test.ts'];

export default defineConfig({
  cacheDir: '.cache/vite',
  // Stryker runs the tests in threads, which take no flags for V8.
  test: { ...pure, execArgv: [], exclude: [...pure.exclude, ...BELOW], sequence: { sequencer: QuickFirst } },
});
