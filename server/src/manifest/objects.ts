import { at, field, isObject, type Json, type Pointer, stringAt } from '../engine/json';
import { groupOf, type KubeObject } from '../engine/object';
import { fragmentReason } from './fragment';
import type { Source } from './syntax/source';

/** An object, and where it is in its document: at the top, or in the `items` of a list. */
export interface Found {
  object: KubeObject;
  prefix: Pointer;
  fragment?: string;
}

export interface Contents {
  found: Found[];
  refusals: { pointer: Pointer; message: string }[];
  kubernetes: boolean;
}

/** Files for tools, which look like objects but never go to a cluster. */
const TOOL_GROUPS =
  /^(?:(?!.*\.x-k8s\.io).*\.config\.k8s\.io|kind\.x-k8s\.io|kubeadm\.k8s\.io|skaffold|audit\.k8s\.io)$/;

/** The objects that kubectl would take from a document, and why it would refuse others. */
export function contentsOf({ value, error, text }: Source): Contents {
  const contents: Contents = { found: [], refusals: [], kubernetes: looksLikeObject(error ? headerOf(text) : value) };
  if (value === null) return contents;
  if (field(value, 'items') === undefined) take(value, [], contents);
  else takeItems(value, contents);
  return contents;
}

function takeItems(list: Json, contents: Contents): void {
  const [apiVersion = '', kind = ''] = [stringAt(list, 'apiVersion'), stringAt(list, 'kind')];
  const items = field(list, 'items') ?? [];
  const refuse = (message: string, ...pointer: Pointer): void => void contents.refusals.push({ pointer, message });
  const untyped = typeRefusal(list);
  if (untyped) return refuse(untyped.message, ...untyped.pointer);
  if (!Array.isArray(items)) return refuse('kubectl takes "items" for a list of objects. Make it one.', 'items');
  if (!kind.endsWith('List')) {
    refuse(
      'kubectl takes anything with "items" for a List, and would drop the object itself. Remove "items".',
      'items',
    );
  }
  for (const [i, item] of items.entries()) {
    const inherits = isObject(item) && !field(item, 'kind') && !field(item, 'apiVersion');
    if (field(item, 'items') !== undefined) refuse('kubectl cannot read a List in a List. Flatten it.', 'items', i);
    else take(inherits ? { ...item, apiVersion, kind: kind.replace(/List$/, '') } : item, ['items', i], contents);
  }
}

function take(object: Json, prefix: Pointer, { found, refusals }: Contents): void {
  if (!isObject(object)) {
    refusals.push({ pointer: prefix, message: `This is not an object with apiVersion and kind. ${adviceFor(object)}` });
    return;
  }
  const refusal = typeRefusal(object) ?? nameRefusal(object);
  if (refusal) refusals.push({ pointer: [...prefix, ...refusal.pointer], message: refusal.message });
  else found.push({ object, prefix, fragment: fragmentReason(object) });
}

function adviceFor(value: Json): string {
  if (Array.isArray(value)) return 'Separate objects with "---", or put them in a List.';
  const isComment = typeof value === 'string' && /^\/[/*]/.test(value);
  return isComment ? 'Remove the comment, since JSON has none.' : 'Correct or remove it.';
}

type Refusal = Contents['refusals'][number] | undefined;

function typeRefusal(object: Json): Refusal {
  const refusal = required(object, 'kind') ?? required(object, 'apiVersion');
  if (refusal || /^[^/]*\/?[^/]+$/.test(stringAt(object, 'apiVersion') ?? '')) return refusal;
  return { pointer: ['apiVersion'], message: 'apiVersion is malformed. Write it as VERSION or GROUP/VERSION.' };
}

function nameRefusal(object: Json): Refusal {
  if (at(object, 'metadata', 'generateName') && (at(object, 'metadata', 'name') ?? '') === '') {
    const message = 'kubectl apply cannot use generateName. Add metadata.name, or use kubectl create.';
    return { pointer: ['metadata', 'generateName'], message };
  }
  return required(object, 'metadata', 'name') ?? mustBeString(object, 'metadata', 'namespace');
}

function required(object: Json, ...pointer: string[]): Refusal {
  if ((at(object, ...pointer) ?? '') !== '') return mustBeString(object, ...pointer);
  return { pointer, message: `This object has no ${pointer.join('.')}, so kubectl would refuse it. Add one.` };
}

function mustBeString(object: Json, ...pointer: string[]): Refusal {
  const value = at(object, ...pointer) ?? '';
  if (typeof value === 'string') return undefined;
  const type = typeof value === 'object' ? 'a map or a list' : typeof value === 'boolean' ? 'a boolean' : 'a number';
  return { pointer, message: `${pointer.join('.')} must be a string, but YAML reads it as ${type}. Put it in quotes.` };
}

function looksLikeObject(value: Json): boolean {
  const [apiVersion, kind] = [stringAt(value, 'apiVersion'), stringAt(value, 'kind')];
  if (TOOL_GROUPS.test(groupOf(apiVersion ?? '')) || (kind === 'Config' && (apiVersion ?? 'v1') === 'v1')) return false;
  if (apiVersion && kind) return true;
  return Boolean(apiVersion ?? kind) && kind !== 'Kustomization' && field(value, 'metadata') !== undefined;
}

/** What can still be told of text that does not parse. */
function headerOf(text: string): Json {
  const find = (key: string): string | null =>
    new RegExp(`(?:^\\ufeff?|[{,]\\s*|^[ \\t]*(?="))"?${key}"?: *["']?([\\w./-]+)`, 'm').exec(text)?.[1] ?? null;
  return { apiVersion: find('apiVersion'), kind: find('kind'), ...(/^metadata:/m.test(text) && { metadata: null }) };
}
