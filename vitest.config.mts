import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// Most of a short run would go into compiling the product again.
const cached = {
  experimental: { fsModuleCache: true, fsModuleCachePath: '.cache/vitest' },
  // As in cli/start.ts.
  execArgv: ['--max-inlined-bytecode-size-cumulative=200'],
};
const slow = { ...cached, testTimeout: 120_000, hookTimeout: 180_000 };
// The files of a tier share one loaded product. So a test must undo its mocks and stubs.
const shared = { isolate: false };

/** These start the built command, a server on loopback, the packager, or git hundreds of times. */
const PROCESS = [
  'test/cli/{calls,harms,lsp,machines,mcp,terminal,unverified,user}.test.ts',
  'test/client/package.test.ts',
  'test/cluster/*.test.ts',
  'test/manifest/files.test.ts',
  'test/programs/*.test.ts',
  'test/render/downloads.test.ts',
  'test/review/{pipelines,random,report}.test.ts',
];

export const pure = {
  name: 'pure',
  include: ['test/**/*.test.ts'],
  exclude: ['test/rendered/**', 'test/live/**', 'test/editor/**', 'test/controllers/**', ...PROCESS],
  testTimeout: 60_000,
  ...cached,
  ...shared,
};

export default defineConfig({
  test: {
    // The default leaves a core free, and the live tests mostly wait for other processes.
    maxWorkers: Math.min(4, availableParallelism()),
    projects: [
      { test: pure },
      { test: { name: 'process', include: PROCESS, ...slow, ...shared } },
      { test: { name: 'rendered', include: ['test/rendered/**/*.test.ts'], ...slow, ...shared } },
      { test: { name: 'live', include: ['test/live/**/*.test.ts'], ...slow } },
      { test: { name: 'controllers', include: process.env.CONTROLLERS ? ['test/controllers/*.test.ts'] : [] } },
      {
        test: {
          name: 'editor',
          include: ['test/editor/**/*.test.ts'],
          fileParallelism: false,
          sequence: { groupOrder: 1 },
          ...slow,
        },
      },
    ],
  },
});
