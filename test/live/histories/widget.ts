import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlane } from '../../support/control-plane';

const text = { type: 'string' };
const count = { type: 'integer' };
const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more });
const mapOf = (additionalProperties: object, more = {}) => ({ type: 'object', additionalProperties, ...more });
const listOf = (items: object, type?: string, keys?: string[]) => ({
  type: 'array',
  items,
  'x-kubernetes-list-type': type,
  'x-kubernetes-list-map-keys': keys,
});
const atomic = { 'x-kubernetes-map-type': 'atomic' };
const open = { 'x-kubernetes-preserve-unknown-fields': true };

const spec = object({
  replicas: count,
  mode: { ...text, default: 'auto' },
  note: { ...text, nullable: true },
  port: { 'x-kubernetes-int-or-string': true },
  plainList: listOf(text),
  atomicList: listOf(object({ name: text, weight: { ...count, default: 1 } }), 'atomic'),
  tags: listOf(text, 'set'),
  numbers: listOf(count, 'set'),
  pairs: listOf(mapOf(text, atomic), 'set'),
  rules: listOf(
    object({ name: text, value: text, hosts: listOf(text, 'set'), limits: mapOf(count) }, { required: ['name'] }),
    'map',
    ['name'],
  ),
  routes: listOf(
    object({ port: count, protocol: { ...text, default: 'TCP' }, target: text }, { required: ['port'] }),
    'map',
    ['port', 'protocol'],
  ),
  references: listOf(object({ name: text, key: text }, { ...atomic, required: ['name'] }), 'map', ['name']),
  settings: mapOf(text),
  groups: mapOf(object({ size: count, owner: text })),
  selector: mapOf(text, atomic),
  retry: object({ limit: count, backoff: object({ seconds: count }) }),
  tuning: object({ level: { ...count, default: 3 }, label: text }, { default: {} }),
  window: object({ from: count, to: count }, atomic),
  values: { type: 'object', ...open },
  anything: open,
  mixed: object({ known: object({ size: count }) }, open),
  template: { type: 'object', 'x-kubernetes-embedded-resource': true, ...open },
});

const schema = { openAPIV3Schema: object({ spec, status: object({ phase: text, replicas: count }) }) };
const subresources = {
  status: {},
  scale: { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' },
};

/** A custom resource with every list and map type. It has a second version, and one that is not served. */
export const WIDGET_CRD = JSON.parse(
  JSON.stringify({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [
        { name: 'v1', served: true, storage: true, schema, subresources },
        { name: 'v1beta1', served: true, storage: false, schema, subresources },
        { name: 'v1alpha2', served: false, storage: false, schema, subresources },
      ],
    },
  }),
);

/** Returns once the schema is published, which is a moment after the CRD is established. */
export async function installWidget(plane: ControlPlane): Promise<void> {
  await plane.must(['create', '-f', '-'], JSON.stringify(WIDGET_CRD));
  const deadline = Date.now() + 60_000;
  const has = async (path: string, word: string) => (await plane.request('GET', path)).text.includes(word);
  while (!(await has('/openapi/v3', 'example.com/v1"')) || !(await has('/apis', 'example.com/v1"'))) {
    if (Date.now() > deadline) throw new Error('The Widget CRD was not published.');
    await sleep(100);
  }
}
