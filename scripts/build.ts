import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import { thirdPartyLicenses } from './licenses';

const ROOT = join(__dirname, '..');

/**
 * Only the proxy agents of the Kubernetes client are used. Its generated API, its fetch and its YAML parser would
 * add 700 KB, which Node would have to scan at every start.
 */
const leanKubernetesClient: Plugin = {
  name: 'lean-kubernetes-client',
  setup(builder) {
    builder.onResolve({ filter: /^(\.\/gen\/index\.js|node-fetch|js-yaml)$/ }, ({ path, importer }) =>
      importer.endsWith(join('client-node', 'dist', 'config.js')) ? { path, namespace: 'unused' } : undefined,
    );
    builder.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: '', loader: 'empty' }));
  },
};

const SHARED = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  minify: true,
  // Some UMD builds, such as jsonc-parser's, hide their imports from a bundler.
  mainFields: ['module', 'main'],
  plugins: [leanKubernetesClient],
  legalComments: 'none',
  metafile: true,
  write: false,
} satisfies BuildOptions;

const BUNDLES: BuildOptions[] = [
  { entryPoints: ['server/src/cli/main.ts'], outfile: 'dist/applylens.js', banner: { js: '#!/usr/bin/env node' } },
  { entryPoints: ['client/src/extension.ts'], outfile: 'dist/extension.js', external: ['vscode'] },
];

/** An editor or a test may start the old file at any moment, so it must never see half of the new one. */
async function replaceFile(path: string, text: string): Promise<void> {
  const draft = `${path}.${process.pid}.tmp`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  await rename(draft, path);
}

/** Returns the source files that went into the bundle, or undefined after esbuild has printed its errors. */
async function bundle(options: BuildOptions): Promise<string[] | undefined> {
  const result = await build({ ...options, ...SHARED }).catch(() => undefined);
  if (!result) return undefined;
  for (const { path, text } of result.outputFiles) await replaceFile(path, text);
  const inputs = Object.values(result.metafile.outputs).flatMap((output) => Object.entries(output.inputs));
  return inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0).map(([path]) => join(ROOT, path));
}

async function main(): Promise<void> {
  const sources = await Promise.all(BUNDLES.map(bundle));
  if (sources.every((files) => files !== undefined)) {
    await replaceFile(join(ROOT, 'dist', 'THIRD-PARTY-LICENSES.txt'), thirdPartyLicenses(sources.flat()));
  } else {
    process.exitCode = 1;
  }
}

void main();
