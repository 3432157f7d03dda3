// Kustomize takes far longer to start and to read its schemas than to build a small kustomization. So the builds that
// wait for their turn share one run. Each gets namespaces of its own there, by a prefix that is taken off afterwards.
// That keeps its objects from colliding with those of the others, and from being renamed after them.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { LimitFunction } from 'p-limit';
import { stringAt, stringifyJson } from '../../engine/json';
import { rememberingFor } from '../../engine/remembering';
import { plainValue } from '../../manifest/syntax/scalars';
import type { RenderEnvironment } from '../environment';
import type { Finished } from '../program';
import type { EditedTexts, Sources } from '../sources';
import type { Inputs } from './inputs';
import { everyKustomization, type Kustomization } from './kustomization';

/** Kustomize compares each object of a run with each other, so a larger batch is slower again. */
const MOST_OBJECTS = 120;

/** The keys that mean the same in a base as at the top, and have no effect outside their own kustomization. */
const LOCAL_KEYS = new Set([
  ...['apiVersion', 'kind', 'metadata', 'resources', 'bases', 'components', 'namespace', 'namePrefix', 'nameSuffix'],
  ...['patches', 'patchesStrategicMerge', 'patchesJson6902', 'images', 'replicas', 'replacements'],
  ...['labels', 'commonLabels', 'commonAnnotations', 'configMapGenerator', 'secretGenerator', 'generatorOptions'],
]);

/** Kustomize knows these kinds to have no namespace, or follows references from them into other namespaces. */
const CROSSING_KINDS = new Set([
  ...['Namespace', 'CustomResourceDefinition', 'APIService', 'ClusterRole', 'ClusterRoleBinding', 'RoleBinding'],
  ...[
    'MutatingWebhookConfiguration',
    'ValidatingWebhookConfiguration',
    'PodSecurityPolicy',
    'CertificateSigningRequest',
  ],
  ...['PersistentVolume', 'StorageClass', 'CSIDriver', 'CSINode', 'VolumeAttachment', 'Node', 'ComponentStatus'],
  ...['PriorityClass', 'RuntimeClass', 'IngressClass', 'FlowSchema', 'PriorityLevelConfiguration'],
]);

/** These annotations keep an object out of the output, where it cannot be checked, or hash its namespace too. */
const SPECIAL_ANNOTATION = /local-config|needs-?hash/i;

/** One build that waits. */
export interface Wish {
  dir: string;
  sources: Sources;
  changes: EditedTexts;
  environment: RenderEnvironment;
  /** Builds share a run only if these are equal. */
  flags: string[];
  /** From `sizeInBatch`. */
  size: number;
}

interface Member extends Wish {
  settle: (output: string | undefined) => void;
}

/** Runs Kustomize on the folder that `fill` returns. */
export type BuildFolder = (
  fill: (folder: string) => Promise<string>,
  flags: string[],
  environment: RenderEnvironment,
) => Promise<Finished>;

/** About how many objects a build has. Undefined if it cannot share a run. */
export function sizeInBatch(top: Kustomization, inputs: Inputs, sources: Sources): number | undefined {
  const all = everyKustomization(top);
  const keys = all.flatMap(({ document }) => Object.keys(document.value ?? {}));
  const resources = inputs.parts
    .filter(({ reference }) => reference.role === 'resource')
    .flatMap((part) => inputs.of(part));
  const generates = keys.some((key) => key.endsWith('Generator'));
  const hasNamespaces =
    Boolean(stringAt(top.document.value, 'namespace')) ||
    (!generates && resources.every(({ value }) => stringAt(value, 'metadata', 'namespace')));
  const canShare =
    hasNamespaces &&
    keys.every((key) => LOCAL_KEYS.has(key)) &&
    resources.every(({ value }) => !CROSSING_KINDS.has(stringAt(value, 'kind') ?? '')) &&
    sources.files.every((file) => !SPECIAL_ANNOTATION.test(sources.content(file).toString()));
  return canShare && resources.length < MOST_OBJECTS / 2 ? resources.length + 1 : undefined;
}

const waitingFor = rememberingFor((_queue: LimitFunction) => new Set<Member>());

/** What Kustomize prints for a build alone. Undefined if it must be built alone: no other waits, or the run failed. */
export function buildInBatch(wish: Wish, run: BuildFolder): Promise<string | undefined> {
  const { queue } = wish.environment;
  if (!queue) return Promise.resolve(undefined);
  const waiting = waitingFor(queue);
  return new Promise((settle) => {
    const member = { ...wish, settle };
    waiting.add(member);
    void queue(async () => {
      await nextTurn();
      if (!waiting.has(member)) return;
      const members = takeWith(member, waiting);
      // Each build that is then run alone reports its own error.
      const outputs = members.length > 1 ? await outputsOf(members, member, run).catch(() => undefined) : undefined;
      for (const [i, each] of members.entries()) each.settle(outputs?.[i]);
    });
  });
}

function takeWith(first: Member, waiting: Set<Member>): Member[] {
  const members: Member[] = [];
  let size = 0;
  for (const member of waiting) {
    if (member.flags.join() !== first.flags.join()) continue;
    if ((size += member.size) > MOST_OBJECTS) break;
    members.push(member);
    waiting.delete(member);
  }
  return members;
}

async function outputsOf(
  members: Member[],
  { flags, environment }: Member,
  run: BuildFolder,
): Promise<string[] | undefined> {
  const mark = `b${randomBytes(6).toString('hex')}`;
  const fill = async (folder: string): Promise<string> => {
    const resources = members.map((_, i) => `${mark}-${i}`);
    for (const [i, { dir, sources, changes }] of members.entries()) {
      // Folders are slow to make and to remove, so the copy leaves out those above the sources.
      const top = sources.commonFolder(dir, changes);
      if (top === undefined) throw new Error('The sources lie on several drives.');
      const own = join(folder, `${mark}-${i}`);
      await sources.copyTo(own, changes, (path) => join(own, mark, relative(top, path)));
      const base = join(mark, relative(top, dir)).replaceAll(sep, '/');
      writeKustomization(own, { resources: [base], transformers: [prefixing(`${mark}-${i}-`)] });
    }
    writeKustomization(folder, { resources });
    return folder;
  };
  const { ok, stdout } = await whileWanted(members, (signal) =>
    run(fill, flags, { ...environment, signal, queue: undefined }),
  );
  return ok ? separated(stdout, mark, members.length) : undefined;
}

/** The work is cancelled once every member is. */
async function whileWanted<T>(members: Member[], work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const signals = members.map(({ environment }) => environment.signal);
  const stop = new AbortController();
  const check = (): void => {
    if (signals.every((signal) => signal?.aborted)) stop.abort();
  };
  for (const signal of signals) signal?.addEventListener('abort', check);
  check();
  try {
    return await work(stop.signal);
  } finally {
    for (const signal of signals) signal?.removeEventListener('abort', check);
  }
}

function writeKustomization(folder: string, content: object): void {
  writeFileSync(join(folder, 'kustomization.yaml'), stringifyJson(content));
}

function prefixing(prefix: string): string {
  return `apiVersion: builtin
kind: PrefixTransformer
metadata: {name: prefix}
prefix: ${prefix}
fieldSpecs: [{path: metadata/namespace}]
`;
}

/** Each member's objects without the prefix. Undefined if a patch has made an object that the prefix did not keep apart. */
function separated(output: string, mark: string, count: number): string[] | undefined {
  const prefixed = new RegExp(`^  namespace: ${mark}-(\\d+)-([\\w\${}-]+)$`, 'm');
  const documents = Array.from({ length: count }, (): string[] => []);
  for (const text of output === '' ? [] : output.split(/^---\n/m)) {
    const [line = '', index, namespace = ''] = prefixed.exec(text) ?? [];
    const plain = text.replace(line, () => `  namespace: ${namespace}`);
    const kind = /^kind: (.*)$/m.exec(text)?.[1] ?? '';
    // Alone, Kustomize would put quotes around a namespace such as 123.
    const isQuoted = !/^[a-z$]/.test(namespace) || plainValue(namespace) !== namespace;
    if (index === undefined || isQuoted || plain.includes(mark) || CROSSING_KINDS.has(kind)) return undefined;
    documents[Number(index)]?.push(plain);
  }
  return documents.map((texts) => texts.join('---\n'));
}
