import { at, type Json, type JsonObject, type Pointer, stringifyJson } from '../../engine/json';
import type { Resource } from '../../engine/kind';
import { groupOf, identityOf, type KubeObject } from '../../engine/object';
import { keyOf, type Path, pointerOf } from '../../engine/path';
import { patchApplier } from '../../tools/kubectl/send/imperative';
import type { Assessment, Invocation } from '../assessment';
import { contextFlagOf, takesInput } from '../../tools/send/applier';
import { shellText } from './shell';

/** Words as a command for the user's shell. */
export function commandText({ situation }: Assessment, words: readonly string[]): string {
  const { shell, passesArguments } = situation.invocation ?? {};
  return shellText(words, shell) + (passesArguments ? ' "$@"' : '');
}

/** Whether the user's shell puts one command's output into another's arguments with `"$(…)"`. */
export function canSubstitute({ situation }: Assessment): boolean {
  return (situation.invocation?.shell ?? 'posix') === 'posix';
}

/** The flags that aim a command at a cluster. Inside a Pod it has no name that kubectl would know. */
export function clusterFlags({ aim, context: read, kubeconfig }: Invocation, contextFlag = '--context'): string[] {
  const { cluster, context } = aim ?? { context: read };
  const config = kubeconfig ? [`--kubeconfig=${kubeconfig}`] : [];
  // Only kubectl can name a cluster apart from a context.
  if (cluster && contextFlag === '--context') return [...config, `--cluster=${cluster}`];
  return context && context !== 'in-cluster' ? [...config, `${contextFlag}=${context}`] : config;
}

export function clusterWords({ situation }: Assessment, contextFlag?: string): string[] {
  return clusterFlags(situation.invocation ?? {}, contextFlag);
}

/** An object as kubectl names it, at this very version. */
export function resourceName({ apiVersion, plural }: Resource, name: string): string {
  const group = groupOf(apiVersion);
  return `${group ? `${plural}.${apiVersion.slice(group.length + 1)}.${group}` : plural}/${name}`;
}

/** `kubectl VERB… RESOURCE/NAME`, aimed at the live object. */
export function kubectlOn(assessment: Assessment, verb: string[], flags: string[] = []): string {
  const { name, namespace } = identityOf(assessment.situation.manifest);
  const where = [...(namespace ? [`--namespace=${namespace}`] : []), ...clusterWords(assessment)];
  return commandText(assessment, [
    'kubectl',
    ...verb,
    resourceName(assessment.kind.resource, name),
    ...where,
    ...flags,
  ]);
}

/** The applier's own command with its input, if a person runs one. */
export function applyCommand(assessment: Assessment, words: string[] | undefined): string | undefined {
  const input = assessment.situation.invocation?.input;
  if (!words || !input) return undefined;
  // Only kubectl takes manifests by -f or -k. If another tool applies them, it is not known what that is run on.
  if (!takesInput(assessment.applier, input)) return undefined;
  return commandText(assessment, [...words, ...input, ...clusterWords(assessment, contextFlagOf(assessment.applier))]);
}

export function patchCommand(assessment: Assessment, operations: JsonObject[]): string {
  return kubectlOn(assessment, ['patch'], ['--type=json', '-p', stringifyJson(operations)]);
}

/** The live object after `patchCommand`, if the server would accept that. */
export function afterPatch({ situation }: Assessment, operations: JsonObject[]): KubeObject | undefined {
  const { result } = patchApplier({ type: 'json', patch: operations }).predict(situation.manifest, situation.target);
  return result.status === 'stored' ? result.object : undefined;
}

export function jsonPointer(pointer: Pointer): string {
  return pointer.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

/**
 * A JSON Patch that removes or sets one field. It first tests the keys of the list items on the way, so that it
 * fails rather than hit another item if the list has changed since.
 */
export function operationsAt(document: JsonObject, path: Path, value?: Json): JsonObject[] | undefined {
  const parent = pointerOf(document, path.slice(0, -1));
  const last = path.at(-1) ?? '';
  const added = last[0] === 'f' ? last.slice(2) : '-';
  const existing = pointerOf(document, path);
  const pointer = existing ?? (parent && value !== undefined ? [...parent, added] : undefined);
  if (!pointer) return undefined;
  const tests = pointer.flatMap((step, i): JsonObject[] => {
    const [element = '', item] = [path[i], pointer.slice(0, i + 1)];
    if (typeof step !== 'number') return [];
    const places = element[0] === 'k' ? Object.keys(keyOf(element)).map((name) => [...item, name]) : [item];
    const present = places.filter((place) => at(document, ...place) !== undefined);
    return present.map((place) => ({ op: 'test', path: jsonPointer(place), value: at(document, ...place) ?? null }));
  });
  const target = jsonPointer(pointer);
  return [
    ...tests,
    value === undefined ? { op: 'remove', path: target } : { op: existing ? 'replace' : 'add', path: target, value },
  ];
}
