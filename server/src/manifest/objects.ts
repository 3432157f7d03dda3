import { MEGABYTE } from '../bytes/bytes';
import { at, field, isObject, type Json, type Pointer, stringAt } from '../engine/json';
import { annotation, groupOf, type KubeObject, label, LAST_APPLIED } from '../engine/object';
import { LIMITS, tooMany } from './limits';
import type { Source } from './syntax/source';

/** An object, and where it is in its document: at the top, or in the `items` of a list. */
export interface HeldObject {
  object: KubeObject;
  prefix: Pointer;
  fragment?: string;
}

export interface DocumentObjects {
  found: HeldObject[];
  refusals: { pointer: Pointer; message: string }[];
  kubernetes: boolean;
}

/** Files for tools, which look like objects but never go to a cluster. */
const TOOL_GROUPS =
  /^(?:(?!.*\.x-k8s\.io).*\.config\.k8s\.io|kind\.x-k8s\.io|kubeadm\.k8s\.io|skaffold|audit\.k8s\.io)$/;

/** Argo CD and Helm create their hooks, which can therefore do without a name. */
const HOOKS = ['argocd.argoproj.io/hook', 'helm.sh/hook'];

const MAY_HOLD_OBJECT = /^\ufeff?(?:["']?(?:apiVersion|kind)\b|[{<?&!*])|[\r\n]---[^]|applylens/m;

/** The objects that kubectl would take from a document, and why it would refuse others. */
export function contentsOf({ value, error, text }: Source): DocumentObjects {
  const contents: DocumentObjects = {
    found: [],
    refusals: [],
    kubernetes: looksLikeObject(error ? headerOf(text) : value),
  };
  if (value === null) return contents;
  if (field(value, 'items') === undefined) take(value, [], contents);
  else takeItems(value, contents);
  return contents;
}

function takeItems(list: Json, contents: DocumentObjects): void {
  const [apiVersion = '', kind = ''] = [stringAt(list, 'apiVersion'), stringAt(list, 'kind')];
  const items = field(list, 'items') ?? [];
  const refuse = (message: string, ...pointer: Pointer): void => void contents.refusals.push({ pointer, message });
  const untyped = typeRefusal(list);
  if (untyped) return refuse(untyped.message, ...untyped.pointer);
  if (!Array.isArray(items)) return refuse('kubectl takes "items" for a list of objects. Make it one.', 'items');
  if (items.length > LIMITS.fileDocuments) return refuse(tooMany('document', LIMITS.fileDocuments, 'items'), 'items');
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

function take(object: Json, prefix: Pointer, { found, refusals }: DocumentObjects): void {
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

type Objection = DocumentObjects['refusals'][number] | undefined;

function typeRefusal(object: Json): Objection {
  const refusal = required(object, 'kind') ?? required(object, 'apiVersion');
  if (refusal || /^[^/]*\/?[^/]+$/.test(stringAt(object, 'apiVersion') ?? '')) return refusal;
  return { pointer: ['apiVersion'], message: 'apiVersion is malformed. Write it as VERSION or GROUP/VERSION.' };
}

function nameRefusal(object: Json): Objection {
  if (hasGeneratedName(object)) {
    if (HOOKS.some((key) => at(object, 'metadata', 'annotations', key))) return undefined;
    const message = 'kubectl apply cannot use generateName. Add metadata.name, or use kubectl create.';
    return { pointer: ['metadata', 'generateName'], message };
  }
  return required(object, 'metadata', 'name') ?? mustBeString(object, 'metadata', 'namespace');
}

function hasGeneratedName(object: Json): boolean {
  return Boolean(at(object, 'metadata', 'generateName')) && (at(object, 'metadata', 'name') ?? '') === '';
}

function required(object: Json, ...pointer: string[]): Objection {
  if ((at(object, ...pointer) ?? '') !== '') return mustBeString(object, ...pointer);
  return { pointer, message: `This object has no ${pointer.join('.')}, so kubectl would refuse it. Add one.` };
}

function mustBeString(object: Json, ...pointer: string[]): Objection {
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

/** For text that is not parsed. */
export function looksLikeManifest(text: string): boolean {
  return looksLikeObject(headerOf(text));
}

/** One large block of YAML that cannot be an object, such as a lock file. It is not worth parsing. */
export function isLargeData(text: string): boolean {
  return text.length > MEGABYTE && /^(?:\w|- )/m.test(text) && !MAY_HOLD_OBJECT.test(text);
}

/** What can still be told of text that does not parse. */
function headerOf(text: string): Json {
  const find = (key: string): string | null =>
    new RegExp(`(?:^\\ufeff?|[{,]\\s*|^[ \\t]*(?="))"?${key}"?: *["']?([\\w./-]+)`, 'm').exec(text)?.[1] ?? null;
  return { apiVersion: find('apiVersion'), kind: find('kind'), ...(/^metadata:/m.test(text) && { metadata: null }) };
}

const PLACEHOLDER = /(?<!\$)\$\{[A-Za-z_]\w*(?::?[-=?+][^${}]*)?\}/;
const CHART_TEMPLATE = /\{\{-? *(?:\.(?:Values|Release|Chart)\.|include ")/;
/** Under these keys, `${…}` and `{{ … }}` are meant for a program that runs later. */
const PROGRAM_TEXT = new Set(['command', 'args', 'script', 'description', LAST_APPLIED]);
const FILE_NAME = /\.[a-z]+$/;
const SUBSTITUTE = 'kustomize.toolkit.fluxcd.io/substitute';

/** Why an object is not what will be applied, if it is not. docs/configuration.md gives the rule. */
export function fragmentReason(object: KubeObject): string | undefined {
  if (at(object, 'sops', 'mac') !== undefined) {
    return 'This object is encrypted with SOPS, so it is not applied as it stands. Check the output of `sops -d` with `-f -`.';
  }
  if (hasGeneratedName(object)) {
    return 'This hook has only a generateName, which kubectl apply cannot use. Check the Application that deploys it, with --repo.';
  }
  if (stringAt(object, 'kind') === 'CustomResourceDefinition') return undefined;
  // A chart may render the values that a HelmRelease or an Application hands to it.
  const handsOverValues = /^(?:Helm|Application)/.test(stringAt(object, 'kind') ?? '');
  if (!handsOverValues && holds(object, CHART_TEMPLATE, false)) {
    return 'This object holds a {{ … }} template, so it is not applied as it stands. Check its chart with --chart.';
  }
  const optedOut = [annotation(object, SUBSTITUTE), label(object, SUBSTITUTE)].includes('disabled');
  if (optedOut || !holds(object, PLACEHOLDER, false)) return undefined;
  return 'This object holds a ${…} placeholder, so it is not applied as it stands. Substitute it, and check the result with `-f -`.';
}

function holds(value: Json | undefined, pattern: RegExp, keysAreFiles: boolean): boolean {
  if (typeof value === 'string') return value.includes('{') && !value.includes('\n') && pattern.test(value);
  if (Array.isArray(value)) return value.some((item) => holds(item, pattern, false));
  if (!isObject(value)) return false;
  for (const key in value) {
    if (!holds(value[key], pattern, key === 'data' || key === 'stringData')) continue;
    if (!PROGRAM_TEXT.has(key) && !(keysAreFiles && FILE_NAME.test(key))) return true;
  }
  return false;
}
