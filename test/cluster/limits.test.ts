import { mkdtempSync, rmSync, truncateSync } from 'node:fs';
import http, { type ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { run } from '../support/run';
import { answerPlainly, kubeconfig, listen, sandbox } from './loopback';

const dir = mkdtempSync(join(tmpdir(), 'applylens-'));
const outfile = join(dir, 'reader.cjs');
const MEGABYTE = Buffer.alloc(1 << 20, ' ');

beforeAll(
  () => build({ entryPoints: [join(__dirname, 'capped-reader.ts')], outfile, bundle: true, platform: 'node' }).then(),
  60_000,
);
afterAll(() => rmSync(dir, { recursive: true }));

/** What a read comes to with a heap of 100 MB. The process must also end by itself, and stay small outside the heap. */
async function capped(job: string, file: string): Promise<unknown> {
  const { status, stdout, stderr } = await run(process.execPath, ['--max-old-space-size=100', outfile, job, file]);
  expect([status, stderr]).toEqual([0, '']);
  const { outcome, megabytes } = JSON.parse(stdout);
  expect(megabytes).toBeLessThan(400);
  return outcome;
}

async function serving(answer: http.RequestListener): Promise<string> {
  const server = `http://127.0.0.1:${await listen(http.createServer(answer))}`;
  return sandbox().write('config', kubeconfig({ server }));
}

function stream(response: ServerResponse, count: number, piece: (index: number) => Buffer | string): void {
  function* pieces() {
    for (let i = 0; i < count; i++) yield piece(i);
  }
  pipeline(Readable.from(pieces()), response, () => undefined);
}

test('an endless response is refused', async () => {
  const config = await serving((_request, response) => stream(response, Infinity, () => MEGABYTE));
  expect(await capped('get', config)).toMatch(/larger than the limit of 64 MB/);
});

test('a small response that inflates to a gigabyte is refused', async () => {
  const body = Buffer.concat(Array(1024).fill(gzipSync(MEGABYTE)));
  const config = await serving((_request, response) => response.setHeader('content-encoding', 'gzip').end(body));
  expect(await capped('get', config)).toMatch(/larger than the limit of 64 MB/);
});

test('an endless event is refused', async () => {
  const config = await serving((request, response) =>
    request.url?.includes('watch=') ? stream(response, Infinity, () => MEGABYTE) : answerPlainly(request, response),
  );
  expect(await capped('watch', config)).toMatch(/larger than the limit of 64 MB/);
});

test('a snapshot that is too large is refused unread', async () => {
  const file = sandbox().write('snapshot.json', '');
  truncateSync(file, 1 << 30);
  expect(await capped('snapshot', file)).toMatch(/larger than the limit of 256 MB\. Record fewer/);
});

const data = 'x'.repeat(15_000);

test('10,000 events that add up to more than the heap leave nothing behind', async () => {
  const event = (i: number) => {
    const object = { metadata: { name: 'map', resourceVersion: `${i + 2}` }, data, last: i === 9999 && 'arrived' };
    return `${JSON.stringify({ type: 'MODIFIED', object })}\n`;
  };
  const config = await serving((request, response) =>
    request.url?.includes('watch=') ? stream(response, 10_000, event) : answerPlainly(request, response),
  );
  expect(await capped('watch', config)).toBe('arrived');
});

test('of a list that is larger than the heap only the wanted objects are kept', async () => {
  let requests = 0;
  const config = await serving((request, response) => {
    const query = new URLSearchParams(request.url?.split('?')[1]);
    const from = Number(query.get('continue'));
    const to = Math.min(10_000, from + Number(query.get('limit')));
    const items = Array.from({ length: to - from }, (_, i) => ({
      metadata: { name: `map-${from + i}`, namespace: 'x' },
      data,
    }));
    const metadata = to < 10_000 ? { continue: `${to}`, remainingItemCount: 10_000 - to } : {};
    requests++;
    response.end(JSON.stringify({ kind: 'ConfigMapList', metadata, items }));
  });
  expect([await capped('many', config), requests]).toEqual([1000, 10]);
});
