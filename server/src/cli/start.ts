// The first code to run. It loads the program, and each large library that the program asks for, from dist/parts.
// Compiling a part takes longer than checking a file, so V8's compiled form is kept in the user's cache folder. It
// holds code alone.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { Worker } from 'node:worker_threads';

/** By then a language server has run what it needs for a first answer. */
const WARM_AFTER_MS = 2000;
const CHECKSUM_BYTES = 32;
/** The build writes `require('part:NAME')` where the program imports a large library. */
const PART_PREFIX = 'part:';
/** Most runs take seconds. With less inlining V8 optimises each function sooner, which saves about a third of the CPU time. */
const INLINING = { usual: 920, less: 200 };

interface Part {
  name: string;
  /** The first line of its file, which holds a hash of the rest. */
  stamp: string;
}

const command = process.argv[2] ?? '';
const isCheck = /^(check|preview|audit|lsp)$/.test(command);
const loaded = new Map<string, { exports: unknown }>();
let inlining = INLINING.usual;

function setInlining(bytes: number): void {
  setFlagsFromString(`--max-inlined-bytecode-size-cumulative=${bytes}`);
}

/** V8 takes a compiled form only under the flags that it was made with. */
function withUsualFlags<T>(work: () => T): T {
  setInlining(INLINING.usual);
  try {
    return work();
  } finally {
    setInlining(inlining);
  }
}

/**
 * Node 20 parses all its root certificates at the first connection, even if the kubeconfig has its own, and that takes
 * as long as Node's start. All threads share the result, so another one can do it while this one loads the program.
 */
function parseRootCertificates(): void {
  if (!process.versions.node.startsWith('20.') || process.versions.electron) {
    return;
  }
  const options = { eval: true, execArgv: [], env: {}, stdout: true, stderr: true };
  new Worker("require('node:tls').createSecureContext()", options).on('error', () => undefined).unref();
}

/** The server and the command run different functions, and each V8 has a form of its own. */
function cacheFile({ name }: Part): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  const file = `${command === 'lsp' ? 'server' : 'command'}-${name}-${process.versions.v8}-${process.arch}`;
  return join(XDG_CACHE_HOME || LOCALAPPDATA || join(homedir(), '.cache'), 'applylens', 'compiled', file);
}

/** V8 does not check the bytes that it is given, and a damaged block crashes it. This also tells builds apart. */
function checksumOf({ stamp }: Part, compiled: Buffer): Buffer {
  return createHash('sha256').update(stamp).update(compiled).digest();
}

function compiledBefore(part: Part): Buffer | undefined {
  try {
    const bytes = readFileSync(cacheFile(part));
    const compiled = bytes.subarray(CHECKSUM_BYTES);
    return checksumOf(part, compiled).equals(bytes.subarray(0, CHECKSUM_BYTES)) ? compiled : undefined;
  } catch {
    return undefined;
  }
}

/** Another process may read it at any moment, so it must never see half of it. */
function keep(part: Part, script: Script): void {
  try {
    const file = cacheFile(part);
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const compiled = withUsualFlags(() => script.createCachedData());
    writeFileSync(`${file}.${process.pid}`, Buffer.concat([checksumOf(part, compiled), compiled]));
    renameSync(`${file}.${process.pid}`, file);
  } catch {
    // With no folder to write to, every start compiles.
  }
}

/** V8 compiles a function when it is first called, so the compiled form is taken after some work has been done. */
function keepWhenWarm(part: Part, script: Script): void {
  const atExit = (status: number): void => {
    // A run that gave no answer has compiled too little to be worth keeping.
    if (status <= 1) {
      keep(part, script);
    }
  };
  process.on('exit', atExit);
  setTimeout(() => {
    process.off('exit', atExit);
    keep(part, script);
  }, WARM_AFTER_MS).unref();
}

/** Runs a part once, and returns what it exports. */
function load(name: string): unknown {
  const known = loaded.get(name);
  if (known) {
    return known.exports;
  }
  const filename = join(__dirname, 'parts', `${name}.js`);
  // The build writes ASCII alone.
  const text = readFileSync(filename, 'latin1');
  const part = { name, stamp: text.slice(0, text.indexOf('\n')) };
  const cachedData = compiledBefore(part);
  const script = withUsualFlags(() => new Script(text, { filename, cachedData }));
  if (isCheck && (!cachedData || script.cachedDataRejected)) {
    keepWhenWarm(part, script);
  }
  const module = { exports: {} };
  loaded.set(name, module);
  const run = script.runInThisContext() as (...scope: unknown[]) => void;
  run(requireFromPart, module, module.exports, __filename, __dirname);
  return module.exports;
}

function requireFromPart(id: string): unknown {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- the rest are Node's own modules
  return id.startsWith(PART_PREFIX) ? load(id.slice(PART_PREFIX.length)) : require(id);
}

if (isCheck) {
  parseRootCertificates();
}
load('program');
// Any earlier, Node would have to compile its own modules that the program imports.
inlining = INLINING.less;
setInlining(inlining);
