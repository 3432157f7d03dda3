import { stringify } from 'yaml';
import type { FieldEdit } from '../../../engine/edit';
import { ifPresent } from '../../../engine/fact';
import {
  at,
  isObject,
  type Json,
  listAt,
  type Pointer,
  stringAt,
  stringifyJson,
  withoutKeys,
} from '../../../engine/json';
import { annotation, identityKey, identityOf, type KubeObject } from '../../../engine/object';
import { isSecret } from '../../../engine/secret';
import { Undecided } from '../../../findings/not-checked';
import { InputError } from '../../../manifest/input-error';
import { type Manifest, startOf } from '../../../manifest/manifest';
import { readManifests } from '../../../manifest/reader';
import type { RenderEnvironment } from '../../../render/environment';
import { evaluateTemplates } from '../../../render/helm/go-templates';
import { tracedManifest } from '../../../render/traced-manifest';
import type { Definition } from '../../../units/unit';
import type { World } from '../../../world/world';
import { OPERATOR_PREFIX } from '../send/operator';
import type { Input } from './inputs';

const ACTION = /<<((?:"(?:[^"\\]|\\.)*"|`[^`]*`|[^"`])*?)>>|\{\{/g;
const WORD = /"(?:[^"\\]|\\.)*"|`[^`]*`|(?<![\w.$])(?:inputs\b(?:\.(\w+))?|slugify\b)/g;
const WHOLE_INPUT = /^<<-?\s*inputs((?:\.\w+)+)\s*(\|\s*(quote|int)\s*)?-?>>$/;
/** For ASCII only: the operator also spells out the letters of other alphabets. A long name is cut after a whole word. */
const SLUGIFY = `{{- define "slugify" }}
  {{- if regexMatch "[^ -~\\\\s]" . }}{{ fail "not ASCII" }}{{ end }}
  {{- $words := lower . | replace "&" "and" | replace "@" "at" | replace "'" "" | replace "\\"" "" }}
  {{- $slug := regexReplaceAll "[^a-z0-9_]+" $words "-" | trimAll "-_" }}
  {{- if gt (len $slug) 63 }}{{ regexReplaceAll "^(.{0,63})-.*" $slug "\${1}" | trunc 63 }}{{ else }}{{ $slug }}{{ end }}
{{- end }}`;
const MISSING = 'no input named ';
const COPIED = 'Flux Operator fills this object from another, whose data is not known. It counts as present.';
const CHECKSUM = 'Flux Operator adds a checksum of other objects here, so it is not known.';

/** One template of a ResourceSet, filled in with one input. */
interface Filling {
  /** An item of `resources`, or a `resourcesTemplate`. */
  pointer: Pointer;
  text: string;
  input?: Input;
}

/** The objects of a ResourceSet. Of two with one identity, the first counts. */
export async function resourcesOf(
  set: Definition,
  inputs: Input[],
  world: World,
  environment: RenderEnvironment,
): Promise<Manifest[]> {
  const { object } = set;
  const steps = listAt(object, 'spec', 'steps').map((_, i) => ['spec', 'steps', i]);
  const templates = [['spec'], ...steps].flatMap((holder) => [
    ...listAt(object, ...holder, 'resources').map((resource, i) => ({
      pointer: [...holder, 'resources', i],
      // The operator prints each as YAML too, with no quotes where none are needed.
      text: stringify(resource, { lineWidth: 0, singleQuote: true, version: '1.1' }),
    })),
    { pointer: [...holder, 'resourcesTemplate'], text: stringAt(object, ...holder, 'resourcesTemplate') ?? '' },
  ]);
  const fillings = templates
    .filter(({ text }) => text !== '')
    .flatMap((template): Filling[] =>
      inputs.length > 0 ? inputs.map((input) => ({ ...template, input })) : [template],
    );
  const texts = await filled(fillings, set, environment);
  const manifests = new Map<string, Manifest>();
  for (const [i, filling] of fillings.entries()) {
    const reading = readManifests(texts[i] ?? '', 'resource');
    const [problem] = reading.problems;
    if (problem) {
      const message = `Flux Operator cannot read what this template gives. ${problem.message}`;
      throw new InputError(message, set.manifest?.locate(filling.pointer)[0]);
    }
    for (const { object: made } of reading.manifests) {
      const key = identityKey(identityOf(made));
      const isOff = annotation(made, `${OPERATOR_PREFIX}/reconcile`) === 'disabled';
      if (isOff || manifests.has(key)) continue;
      const whole = await withCopiedData(made, world);
      const manifest = manifestOf(whole ?? made, filling, set, inputs.length > 1);
      manifests.set(key, whole ? manifest : { ...manifest, fragment: COPIED });
    }
  }
  return [...manifests.values()];
}

/** With the data of the ConfigMap or the Secret that `copyFrom` names. Undefined if the object's data is not known. */
async function withCopiedData(object: KubeObject, world: World): Promise<KubeObject | undefined> {
  if (annotation(object, `${OPERATOR_PREFIX}/convertKubeConfigFrom`)) return undefined;
  const [namespace, name] = annotation(object, `${OPERATOR_PREFIX}/copyFrom`)?.split('/') ?? [];
  const { apiVersion, kind } = identityOf(object);
  if (!name || apiVersion !== 'v1' || !['ConfigMap', 'Secret'].includes(kind)) return object;
  // A snapshot holds no Secret's values.
  if (isSecret(object) && world.cluster.recordedAt) return undefined;
  const source = ifPresent(await world.get(kind, namespace, name));
  if (source?.data === undefined) return undefined;
  const { data, binaryData, type } = source;
  if (isSecret(object)) return { type: type ?? 'Opaque', ...withoutKeys(object, ['stringData']), data };
  return { ...object, data, ...(binaryData && { binaryData }) };
}

async function filled(fillings: Filling[], set: Definition, environment: RenderEnvironment): Promise<string[]> {
  if (fillings.every(({ text }) => !text.includes('<<'))) return fillings.map(({ text }) => text);
  const work = fillings.map(({ text, input }) => ({
    text: `{{ $_ := set $ "inputs" ${goLiteral(input?.values ?? {})} }}${forHelm(text)}`,
    parameters: {},
  }));
  const result = await evaluateTemplates(work, SLUGIFY, environment);
  if (Array.isArray(result)) return result;
  const missing = new RegExp(`: ${MISSING}(\\w+)`).exec(result.complaint)?.[1];
  if (missing === undefined) {
    throw new Undecided('beyond-model', 'A template of the ResourceSet could not be evaluated.');
  }
  const message = `A template uses inputs.${missing}, which an input lacks, so Flux Operator applies nothing. Add it to each input.`;
  throw new InputError(message, set.manifest?.locate(['spec', 'inputs'])[0]);
}

/** The operator reads a whole number as an integer. As a parameter of Helm it would be a float, and print as 1e+06. */
function goLiteral(value: Json): string {
  if (Array.isArray(value)) return `(list ${value.map(goLiteral).join(' ')})`;
  if (isObject(value)) return `(dict ${Object.entries(value).flat().map(goLiteral).join(' ')})`;
  return value === null ? 'nil' : stringifyJson(value);
}

/** The operator's actions stand between `<<` and `>>`, and to it a missing key is an error. */
function forHelm(template: string): string {
  const translated = (word: string, key?: string): string => {
    if (word === 'slugify') return 'include "slugify"';
    if (word === 'inputs') return '$.inputs';
    return key ? `(or (and (hasKey $.inputs "${key}") $.inputs) (fail (print "${MISSING}" "${key}"))).${key}` : word;
  };
  return template.replace(ACTION, (_, code?: string) =>
    code === undefined ? '{{ "{{" }}' : `{{${code.replace(WORD, translated)}}}`,
  );
}

/** A field that is one input is shown and edited at that input. Any other is at the template, which all inputs share. */
function manifestOf(object: KubeObject, filling: Filling, set: Definition, isShared: boolean): Manifest {
  const { manifest } = set;
  const isStructured = typeof filling.pointer.at(-1) === 'number';
  const inTemplate = (pointer: Pointer): Pointer => [...filling.pointer, ...(isStructured ? pointer : [])];
  const inputOf = (pointer: Pointer): Input['written'] => {
    const path = isStructured && WHOLE_INPUT.exec(stringAt(set.object, ...inTemplate(pointer)) ?? '')?.[1];
    const { written } = filling.input ?? {};
    return path && written ? { ...written, pointer: [...written.pointer, ...path.slice(1).split('.')] } : undefined;
  };
  const edit = async (one: FieldEdit): ReturnType<Manifest['edit']> => {
    const input = inputOf(one.pointer);
    if (input && one.op === 'set') {
      const uses = stringifyJson(set.object.spec ?? {}).split(`inputs.${String(input.pointer.at(-1))}`).length - 1;
      return uses === 1 ? input.manifest.edit([{ ...one, pointer: input.pointer }]) : undefined;
    }
    const isTemplated =
      one.op === 'set' && stringifyJson(at(set.object, ...inTemplate(one.pointer)) ?? '').includes('<<');
    return isShared || !isStructured || isTemplated
      ? undefined
      : manifest?.edit([{ ...one, pointer: inTemplate(one.pointer) }]);
  };
  const checksums = [['metadata'], ['spec', 'template', 'metadata']]
    .map((metadata) => [...metadata, 'annotations'])
    .filter((pointer) => at(object, ...pointer, `${OPERATOR_PREFIX}/checksumFrom`) !== undefined);
  return tracedManifest({
    object,
    home: manifest?.locate(inTemplate(['kind'])) ?? [startOf('')],
    uncertain: checksums.map((pointer) => ({ pointer, why: CHECKSUM })),
    secrets: manifest?.secrets && { ...manifest.secrets, fields: [] },
    directives: [],
    places: (pointer) => {
      const input = inputOf(pointer);
      return [...(input?.manifest.locate(input.pointer) ?? []), ...(manifest?.locate(inTemplate(pointer)) ?? [])];
    },
    plainText: () => undefined,
    edit: async ([only, another]) => (only && !another ? edit(only) : undefined),
    comment: () => undefined,
  });
}
