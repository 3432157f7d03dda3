import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

/** Just enough of a registry for one repository. Like a public one, it wants a token even from a stranger. */
export async function registry(): Promise<number> {
  const stored = new Map<string, Buffer>();
  const server = createServer((request, response) => {
    const chunks: Buffer[] = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => {
      const { method, headers } = request;
      const { pathname, searchParams } = new URL(request.url!, 'http://registry');
      const [name, body] = [pathname.split('/').at(-1)!, Buffer.concat(chunks)];
      if (name === 'token') return void response.end('{"token": "anyone"}');
      if (headers.authorization !== 'Bearer anyone') {
        return void response
          .writeHead(401, { 'www-authenticate': `Bearer realm="http://${headers.host}/token",service="test"` })
          .end();
      }
      if (name === 'list') return void response.end(JSON.stringify({ tags: [...stored.keys()] }));
      if (method === 'POST') return void response.writeHead(202, { location: `${pathname}upload` }).end();
      if (method === 'PATCH') stored.set(`sha256:${createHash('sha256').update(body).digest('hex')}`, body);
      if (method === 'PUT' && !searchParams.has('digest')) stored.set(name, body);
      if (method === 'PATCH' || method === 'PUT') {
        return void response.writeHead(method === 'PUT' ? 201 : 202, { location: pathname }).end();
      }
      response.writeHead(stored.has(name) ? 200 : 404).end(stored.get(name));
    });
  });
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as any).port;
}
