import { identityOf, type KubeObject } from '../engine/object';
import { fieldPath } from '../engine/path';
import type { Options } from '../options/options';
import type { Applier, Prediction } from '../tools/send/applier';
import type { Verdict } from './verdict';

/** What it means for a new object that its namespace is absent or being deleted: a refusal, or only a note. */
export function namespaceEffect(
  state: Verdict['namespaceIs'],
  sent: KubeObject,
  { tool }: Applier,
  { createNamespace }: Options,
): { refusal?: Prediction; note?: string } {
  if (!state) return {};
  // Argo CD and Flux are commonly set up to create it, in ways that are not modelled.
  const isCreated = tool === 'helm' ? createNamespace : tool !== 'kubectl';
  if (state === 'absent' && isCreated) return { note: 'Its namespace does not exist. The tool is taken to create it.' };
  const remedy =
    tool === 'helm' ? 'Check -n, or add --create-namespace' : 'Create it first, or put it in the same input';
  const why =
    state === 'absent'
      ? `does not exist. ${remedy}`
      : 'is being deleted and takes no new objects. Wait, and create it again';
  const detail = `is ${identityOf(sent).namespace ?? ''}, which ${why}`;
  const path = fieldPath('metadata', 'namespace');
  return { refusal: { sent, result: { status: 'invalid', problems: [{ cause: 'invalid-value', path, detail }] } } };
}
