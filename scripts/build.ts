import { build, type BuildOptions } from 'esbuild';

const shared: BuildOptions = { bundle: true, platform: 'node', format: 'cjs', target: 'node20', minify: true };

const bundles: BuildOptions[] = [
  { entryPoints: ['server/src/cli/main.ts'], outfile: 'dist/applylens.js', banner: { js: '#!/usr/bin/env node' } },
  { entryPoints: ['client/src/extension.ts'], outfile: 'dist/extension.js', external: ['vscode'] },
];

Promise.all(bundles.map((bundle) => build({ ...shared, ...bundle }))).catch(() => (process.exitCode = 1));
