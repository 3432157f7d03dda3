import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlane } from '../../support/control-plane';

/** The name of the objects that the tap sees. */
export const TAPPED = 'tapped';

/**
 * A mutating webhook on loopback. It is shown an object decoded and defaulted but not yet validated,
 * so it can tell what becomes of values that no valid object holds.
 */
export async function startTap(plane: Pick<ControlPlane, 'request' | 'caFile'>) {
  const cert = readFileSync(plane.caFile);
  const key = readFileSync(plane.caFile.replace(/crt$/, 'key'));
  const server = https.createServer({ cert, key }, async (request, response) => {
    const review = JSON.parse(Buffer.concat(await request.toArray()).toString());
    const { uid, object } = review.request;
    const refusal = { uid, allowed: false, status: { code: 418, message: JSON.stringify(object) } };
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ apiVersion: review.apiVersion, kind: review.kind, response: refusal }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const path = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations';
  const webhook = {
    name: 'tap.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { url, caBundle: cert.toString('base64') },
    matchConditions: [{ name: 'tapped', expression: `has(request.name) && request.name == '${TAPPED}'` }],
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['CREATE'] }],
  };
  await plane.request('POST', path, { metadata: { name: 'tap' }, webhooks: [webhook] });

  const send = (collection: string, object: unknown) => plane.request('POST', `${collection}?dryRun=All`, object);
  while ((await send('/api/v1/namespaces', { metadata: { name: TAPPED } })).status !== 418) await sleep(100);
  return {
    async decoded(collection: string, object: unknown) {
      const { status, json } = await send(collection, object);
      if (status !== 418) throw new Error(`${collection}: ${json.message}`);
      return JSON.parse(json.message.slice(json.message.indexOf('{')));
    },
    async stop() {
      await plane.request('DELETE', `${path}/tap`);
      server.close().closeAllConnections();
    },
  };
}
