import { createHash } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import { builtInFileName, RECORDED_VERSIONS } from '../server/src/cluster/memory/built-in';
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

/**
 * Large libraries that most runs do not need. Each group is a file of its own in dist/parts, which is read and compiled
 * only when the code that imports it runs.
 */
const LIBRARIES: Record<string, string[]> = {
  cel: ['@marcbachmann/cel-js'],
  downloads: ['undici'],
  jq: ['@michaelhomer/jqjs'],
  mcp: ['@modelcontextprotocol/server', '@modelcontextprotocol/server/stdio', 'zod'],
  proxies: ['@kubernetes/client-node/dist/config.js'],
  re2: ['re2js'],
};

/** Sends each import of those libraries to its part, which cli/start.ts loads. */
const librariesApart: Plugin = {
  name: 'libraries-apart',
  setup(builder) {
    const partOf = new Map(Object.entries(LIBRARIES).flatMap(([part, names]) => names.map((name) => [name, part])));
    builder.onResolve({ filter: /^part:/ }, () => ({ external: true }));
    builder.onResolve({ filter: /^[^.]/ }, ({ path }) => (partOf.has(path) ? { path, namespace: 'apart' } : undefined));
    builder.onLoad({ filter: /./, namespace: 'apart' }, ({ path }) => ({
      contents: `module.exports = require('part:${partOf.get(path)}')['${path}'];`,
    }));
  },
};

/** esbuild copies the hundreds of exports of this library for each file that imports it. This way it does so once. */
const protocolOnce: Plugin = {
  name: 'protocol-once',
  setup(builder) {
    builder.onResolve({ filter: /^vscode-languageserver$/ }, ({ path }) => ({ path, namespace: 'once' }));
    builder.onLoad({ filter: /./, namespace: 'once' }, () => ({
      contents: "export * from 'vscode-languageserver/node';",
      resolveDir: ROOT,
    }));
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
  legalComments: 'none',
  metafile: true,
  write: false,
} satisfies BuildOptions;

/** An editor or a test may start the old file at any moment, so it must never see half of the new one. */
async function replaceFile(path: string, text: string): Promise<void> {
  const draft = `${path}.${process.pid}.tmp`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  await rename(draft, path);
}

interface Bundle {
  text: string;
  /** The source files that went into it. */
  sources: string[];
}

/** Rejects after esbuild has printed its errors. */
async function bundle(options: BuildOptions): Promise<Bundle> {
  const { outputFiles, metafile } = await build({ ...options, ...SHARED });
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.entries(output.inputs));
  const sources = inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0).map(([path]) => join(ROOT, path));
  return { text: outputFiles.map(({ text }) => text).join(''), sources };
}

/** A part is a function, so that cli/start.ts can run it from V8's compiled form. Its first line has its hash. */
async function part(options: BuildOptions): Promise<Bundle> {
  const { text, sources } = await bundle({
    ...options,
    banner: { js: '(function (require, module, exports, __filename, __dirname) {' },
    footer: { js: '})' },
    supported: { 'dynamic-import': false },
  });
  // esbuild escapes such characters everywhere but in patterns.
  const ascii = text.replace(/[\x80-\uffff]/g, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return { text: `// ${createHash('sha256').update(ascii).digest('hex')}\n${ascii}`, sources };
}

function libraryPart(names: string[]): Promise<Bundle> {
  const contents = names.map((name) => `export * as '${name}' from '${name}';`).join('\n');
  return part({ stdin: { contents, resolveDir: ROOT }, plugins: [leanKubernetesClient] });
}

async function main(): Promise<void> {
  const files = new Map<string, Promise<Bundle>>([
    ...Object.entries(LIBRARIES).map(([name, names]) => [`parts/${name}.js`, libraryPart(names)] as const),
    ['parts/program.js', part({ entryPoints: ['server/src/cli/main.ts'], plugins: [librariesApart, protocolOnce] })],
    ['applylens.js', bundle({ entryPoints: ['server/src/cli/start.ts'], banner: { js: '#!/usr/bin/env node' } })],
    ['extension.js', bundle({ entryPoints: ['client/src/extension.ts'], external: ['vscode'] })],
    ['action.js', bundle({ entryPoints: ['server/src/cli/action/main.ts'] })],
  ]);
  const bundles = await Promise.all(files.values());
  for (const [name, built] of files) {
    await replaceFile(join(ROOT, 'dist', name), (await built).text);
  }
  for (const name of RECORDED_VERSIONS.map(builtInFileName)) {
    const text = await readFile(join(ROOT, 'server', 'src', 'cluster', 'memory', name), 'utf8');
    await replaceFile(join(ROOT, 'dist', name), text);
  }
  const licenses = thirdPartyLicenses(bundles.flatMap(({ sources }) => sources));
  await replaceFile(join(ROOT, 'dist', 'THIRD-PARTY-LICENSES.txt'), licenses);
}

main().catch((error: unknown) => {
  if (!(error instanceof Error && 'errors' in error)) console.error(error);
  process.exitCode = 1;
});
