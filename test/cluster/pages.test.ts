import { expect, test } from 'vitest';
import type { ListQuery, Reader } from '../../server/src/cluster/cluster';
import { Recorder } from '../../server/src/cluster/recorder';
import { failureOf, kubeconfig, MAPS, sandbox, tlsServer } from './loopback';

const status = (more: object) => JSON.stringify({ kind: 'Status', ...more });

/** Five ConfigMaps, two to a page. The token `2` has expired. */
async function fiveMaps() {
  const { write, clusters } = sandbox();
  const { cluster, seen } = await tlsServer((request, response) => {
    const query = new URLSearchParams(request.url?.split('?')[1]);
    if (request.url?.includes('/closed/')) return void response.writeHead(403).end();
    if (query.get('labelSelector') === '((') return void response.writeHead(400).end(status({ message: 'found (' }));
    if (query.get('continue') === '2') {
      return void response.writeHead(410).end(status({ metadata: { continue: '02' } }));
    }
    const from = Number(query.get('continue'));
    const items = [...'abcde'].slice(from, from + 2).map((name) => ({ metadata: { name } }));
    response.end(JSON.stringify({ kind: 'List', metadata: { continue: from < 4 ? `${from + 2}` : '' }, items }));
  });
  const live = await clusters().open({ kubeconfig: write('config', kubeconfig(cluster)) });
  return { live, seen, write, clusters };
}

async function walked(reader: Reader, query: ListQuery) {
  const pages = [];
  for await (const page of reader.pages(MAPS, query)) pages.push(page.map((it: any) => it.metadata.name).join(''));
  return pages;
}

test('a walk outlasts an expired page, keeps nothing, and fetches only what is asked for', async () => {
  const { live, seen } = await fiveMaps();
  const query = { labels: { a: 'b' }, selector: 'tier notin (db)' };
  expect(await walked(live.reader, query)).toEqual(['ab', 'cd', 'e']);
  expect(seen[0]?.url).toContain('labelSelector=a%3Db%2Ctier+notin+%28db%29');
  seen.length = 0;
  for await (const page of live.reader.pages(MAPS, query)) if (page.length > 0) break;
  expect(seen).toHaveLength(1);
});

test('a malformed selector is named', async () => {
  const { live } = await fiveMaps();
  const failure = await failureOf(live.reader.list(MAPS, { selector: '((' }));
  expect(failure).toMatchObject({ reason: 'bad-name', message: expect.stringMatching(/^"\(\(" is not.*found \(/) });
});

test('a snapshot replays a whole walk and a refusal, and never a part', async () => {
  const { live, write, clusters } = await fiveMaps();
  const recorder = new Recorder();
  const { reader } = recorder.wrap(live);
  await walked(reader, { selector: 'app' });
  await failureOf(walked(reader, { namespace: 'closed' }));
  for await (const page of reader.pages(MAPS, {})) if (page.length > 0) break;
  const replay = (await clusters().open({ snapshot: write('snapshot.json', await recorder.text()) })).reader;
  expect(await walked(replay, { selector: 'app' })).toEqual(['abcde']);
  expect((await failureOf(walked(replay, { namespace: 'closed' }))).reason).toBe('forbidden');
  expect((await failureOf(walked(replay, {}))).reason).toBe('not-recorded');
});
