import {
  at,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  type Pointer,
  stringAt,
  stringifyJson,
  withValue,
} from '../../engine/json';
import { annotation, type KubeObject } from '../../engine/object';
import { readManifests } from '../../manifest/reader';
import type { YamlDocument } from '../../manifest/yaml-document';
import { isScalar, mapScalars } from '../fields';
import { optional } from '../problem';
import { build, type BuildJob } from './build';
import type { Input, Inputs, DocumentField } from './inputs';
import { everyKustomization, type Kustomization, type KustomizationPart } from './kustomization';

/** Keys by which list items merge. */
export const MERGE_KEYS: readonly string[] = [
  'mountPath',
  'devicePath',
  'containerPort',
  'port',
  'ip',
  'topologyKey',
  'name',
];

// Kustomize finds, merges or rewrites things by these, so a tag would change the build.
const UNTAGGED = new Set([
  ...MERGE_KEYS,
  ...['apiVersion', 'apiGroup', 'kind', 'namespace', 'image', 'type', 'protocol', '$patch'],
  ...['serviceAccountName', 'secretName', 'claimName', 'serviceName', 'priorityClassName'],
]);
const PLAIN_KEYS =
  /^(apiVersion|kind|metadata|resources|bases|components|patches|namespace|images|replicas|labels|common(Labels|Annotations)|(configMap|secret)Generator|generatorOptions)$/;
const ORIGIN = 'applylens-origin';
const TAG = /zq(\d+)qz/;

/** A build in which each scalar bears a suffix of its own. Kustomize checks no types, so the winner's survives. */
export class TaggedBuild {
  private readonly places: (DocumentField & { input: Input })[] = [];
  private readonly resources: Input[] = [];
  private twins = new Map<KubeObject, KubeObject>();

  static async of(job: BuildJob, top: Kustomization, inputs: Inputs, clean: KubeObject[]): Promise<TaggedBuild> {
    const tagged = new TaggedBuild();
    if (isPlain(top, inputs, clean)) return tagged;
    const finished = await optional(build(job, tagged.changesFor(inputs)));
    const objects = finished?.ok ? readManifests(finished.stdout, '').manifests.map(({ object }) => object) : [];
    if (objects.length === clean.length && objects.every(({ kind }, i) => kind === clean[i]?.kind)) {
      tagged.twins = new Map(clean.map((object, i) => [object, objects[i] ?? object]));
    }
    return tagged;
  }

  has(object: KubeObject): boolean {
    return this.twins.has(object);
  }

  /** The resource that an object started as. */
  originOf(object: KubeObject): Input | undefined {
    return this.resources[Number(TAG.exec(annotation(this.twins.get(object), ORIGIN) ?? '')?.[1])];
  }

  /** The scalar that won a field, if the tagged value is otherwise the clean one. */
  winnerOf(object: KubeObject, pointer: Pointer): (DocumentField & { input: Input }) | undefined {
    const [value, tagged] = [at(object, ...pointer), stringAt(this.twins.get(object), ...pointer)];
    if (!isScalar(value) || tagged?.replace(TAG, '') !== String(value)) return undefined;
    return this.places[Number(TAG.exec(tagged)?.[1])];
  }

  private changesFor(inputs: Inputs): Map<string, string> {
    const changes = new Map<string, string>();
    const owners = new Map<YamlDocument, JsonObject>();
    for (const part of inputs.parts) {
      const { file, owner, reference } = part;
      const documents = inputs.documentsOf(part);
      if (documents.length === 0 || changes.has(file ?? '')) continue;
      const own = new Map(documents.map((document): [YamlDocument, Input[]] => [document, []]));
      for (const input of inputs.of(part)) own.get(input.document)?.push(input);
      const text = [...own].map((entry) => stringifyJson(this.tagDocument(...entry))).join('\n---\n');
      const value = owners.get(owner) ?? owner.value;
      if (file !== undefined) changes.set(file, text);
      // Only a kustomization is sure to be the one document of its file.
      else if (isObject(value) && reference.pointer[0] !== 'paths') {
        owners.set(owner, withValue(value, reference.pointer, text));
      }
    }
    for (const [{ file }, value] of owners) changes.set(file, stringifyJson(value));
    return changes;
  }

  private tagDocument({ value }: YamlDocument, inputs: Input[]): Json {
    const tagOne = (root: JsonObject, input: Input): JsonObject =>
      withValue(root, ['document', ...input.pointer], this.tag(input));
    const { document = null } = inputs.reduce(tagOne, { document: value });
    // A JSON patch's tests would fail on tagged values.
    return Array.isArray(document) ? document.filter((operation) => stringAt(operation, 'op') !== 'test') : document;
  }

  private tag(input: Input): Json {
    const tagged = mapScalars(input.value, (value, below) => {
      if (!takesTag([...(input.path ?? []), ...below])) return value;
      const id = this.places.push({ input, document: input.document, pointer: [...input.pointer, ...below] }) - 1;
      return `${value}zq${id}qz`;
    });
    if (input.part.reference.role !== 'resource' || !isObject(tagged)) return tagged;
    return withValue(tagged, ['metadata', 'annotations', ORIGIN], `zq${this.resources.push(input) - 1}qz`);
  }
}

/** Whether nothing copies values, and names show which resource and patches each object has. Tags then add nothing. */
function isPlain(top: Kustomization, inputs: Inputs, objects: KubeObject[]): boolean {
  const keys = new Set(everyKustomization(top).flatMap(({ document }) => Object.keys(document.value ?? {})));
  if ([...keys].some((key) => !PLAIN_KEYS.test(key))) return false;
  if (!inputs.parts.every((part) => part.reference.role !== 'patch' || isDirect(part, inputs))) return false;
  const generates = keys.has('configMapGenerator') || keys.has('secretGenerator');
  return objects.every((object) => {
    const { length } = inputs.resourcesLike(object);
    return length === 1 || (length === 0 && generates);
  });
}

/** Whether a patch says by type and name which objects it is for, and moves no item of a list. */
function isDirect(part: KustomizationPart, inputs: Inputs): boolean {
  const target = objectAt(part.owner.value, ...part.reference.pointer.slice(0, -1), 'target') ?? {};
  const isName = ([key, text]: [string, Json]): boolean =>
    typeof text === 'string' &&
    (key === 'group' ? /^[\w.-]+$/ : /^[\w-]+$/).test(text) &&
    ['group', 'version', 'kind', 'name'].includes(key);
  const staysInPlace = (operation: Json): boolean =>
    stringAt(operation, 'op') === 'replace' ||
    (['add', 'remove'].includes(stringAt(operation, 'op') ?? '') &&
      !/\/(\d+|-)$/.test(stringAt(operation, 'path') ?? ''));
  return (
    Object.entries(target).every(isName) &&
    inputs.documentsOf(part).every(({ value }) => listAt(value).every(staysInPlace))
  );
}

/** Targets select objects by their own labels and annotations. */
function takesTag(pointer: Pointer): boolean {
  return pointer[0] !== 'metadata' && !UNTAGGED.has(String(pointer.at(-1)));
}
