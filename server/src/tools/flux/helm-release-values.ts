import { ifPresent } from '../../engine/fact';
import { at, equal, isObject, type Json, type JsonObject, listAt, objectAt, stringAt } from '../../engine/json';
import { identityOf } from '../../engine/object';
import { required } from '../../world/world';
import { Undecided } from '../../findings/not-checked';
import { InputError } from '../../manifest/input-error';
import type { Location } from '../../manifest/manifest';
import { readYaml } from '../../manifest/yaml-document';
import { scalarsOf } from '../../render/fields';
import { assignmentsOf, merged, withAssignments } from '../../render/helm/assignments';
import type { InlineLayer, SetLayer } from '../../render/helm/request';
import type { Repository } from '../../units/tool';
import type { Definition } from '../../units/unit';
import { textsIn } from '../texts';

type Layer = InlineLayer | SetLayer;

/** What a HelmRelease gives its chart. */
export interface ReleaseValues {
  /** The weakest first. */
  layers: Layer[];
  /** The layers as one, as Helm's record would have them. */
  whole: Json;
  /** The texts among them that come from a Secret. */
  hidden: string[];
  notes: string[];
}

/** One item of `valuesFrom`. */
interface ValuesReference {
  item: Json;
  /** "the key values.yaml of the Secret shop" */
  what: string;
  location?: Location;
}

type Stores = Pick<Repository, 'find' | 'world'>;

/** `valuesFrom` in order, then `values`. Rejects with an InputError where Flux fails, and else with `Undecided`. */
export async function releaseValues(definition: Definition, repository: Stores): Promise<ReleaseValues> {
  const { object, manifest } = definition;
  const inline = objectAt(object, 'spec', 'values') ?? {};
  const [weaker, stronger, notes]: [Layer[], Layer[], string[]] = [[], [], []];
  let sofar: Json = {};
  for (const [i, item] of listAt(object, 'spec', 'valuesFrom').entries()) {
    const what = `the key ${keyOf(item)} of the ${stringAt(item, 'kind')} ${stringAt(item, 'name')}`;
    const reference = { item, what, location: manifest?.locate(['spec', 'valuesFrom', i])[0] };
    const found = await textOf(reference, identityOf(object).namespace, repository, notes);
    if (!found) continue;
    const layer = layerOf(reference, found);
    const wins = layer.type !== 'inline' && beatsInline(layer, reference, inline, sofar);
    (wins ? stronger : weaker).push(layer);
    sofar = withLayer(layer.type === 'inline' ? sofar : merged(sofar, inline), layer);
  }
  const origin = manifest && { manifest, pointer: ['spec', 'values'] };
  const layers = [...weaker, { type: 'inline' as const, values: inline, origin }, ...stronger];
  const hidden = layers
    .flatMap((layer) => (layer.secret ? scalarsOf(withLayer({}, layer)) : []))
    .flatMap(({ value }) => (typeof value === 'boolean' || value === '' ? [] : [String(value)]));
  return { layers, whole: layers.reduce(withLayer, {}), hidden, notes };
}

function keyOf(item: Json): string {
  return stringAt(item, 'valuesKey') || 'values.yaml';
}

function withLayer(values: Json, layer: Layer): Json {
  return layer.type === 'inline' ? merged(values, layer.values) : withAssignments(values, assignmentsOf(layer));
}

type FoundValues = Pick<Layer, 'origin' | 'secret'> & { text: string };

/** Undefined if it is optional, and missing. */
async function textOf(
  { item, what, location }: ValuesReference,
  namespace: string | undefined,
  { world, find }: Stores,
  notes: string[],
): Promise<FoundValues | undefined> {
  const [kind = '', name = '', key] = [stringAt(item, 'kind'), stringAt(item, 'name'), keyOf(item)];
  if (kind !== 'Secret' && kind !== 'ConfigMap') {
    throw new InputError('Flux takes values only from a ConfigMap or a Secret. Check the kind.', location);
  }
  const unknown = `The values in ${what} are not known.`;
  const { object, manifest } = required(await find(kind, namespace, name), unknown) ?? {};
  let text = textsIn(object).get(key);
  if (text === undefined) {
    if (at(item, 'optional') === true) return undefined;
    // An operator may yet make it. `broken-reference` says so where none can.
    const cause = object ? 'It has no such key' : 'It is neither in the checkout nor in the cluster';
    throw new Undecided('bad-input', `${unknown} ${cause}, and Flux waits for it. Add it, or mark it as optional.`);
  }
  const isHidden = manifest?.fragment !== undefined;
  if (kind === 'Secret' && world.cluster.recordedAt !== undefined && (isHidden || !manifest)) {
    throw new Undecided('not-recorded', `${unknown} A snapshot holds no Secret's values.`);
  }
  if (!isHidden) {
    const secret = kind === 'Secret' || manifest?.secrets?.fields.some(([, own]) => own === key);
    return { text, secret, origin: manifest && { manifest, pointer: ['data', key] } };
  }
  // A value with a variable that is not known is the user's to edit, and the cluster's copy would hide that edit.
  const isEncrypted = text.includes('ENC[');
  text = isEncrypted ? textsIn(ifPresent(await world.get(kind, namespace, name))).get(key) : undefined;
  if (text === undefined) throw new Undecided('fragment', `${unknown} ${manifest.fragment}`);
  notes.push(`The ${kind} ${name} is encrypted in the checkout, so its values are the cluster's. An edit is not seen.`);
  return { text, secret: true };
}

/** No message quotes the text, or what a parser says of it. */
function layerOf({ item, what, location }: ValuesReference, { text, ...given }: FoundValues): Layer {
  const path = stringAt(item, 'targetPath');
  if (!path) {
    const { documents, problems } = readYaml(text, 'values');
    const values = documents[0]?.value ?? {};
    if (problems.length === 0 && isObject(values)) return { type: 'inline', values, ...given };
    throw new InputError(`Flux cannot read ${what}: it is no YAML map. Mend it, or give it a targetPath.`, location);
  }
  const layer: SetLayer =
    at(item, 'literal') === true
      ? { type: 'set-literal', text: `${path}=${text}`, ...given }
      : /^(["']).*\1$/s.test(text)
        ? { type: 'set-string', text: `${path}=${text.replace(/^["']+|["']+$/g, '')}`, secret: given.secret }
        : { type: 'set', text: `${path}=${text}`, ...given };
  try {
    assignmentsOf(layer);
    return layer;
  } catch {
    const advice = 'It reads the value as after --set, so write each comma as \\,';
    throw new InputError(`Flux cannot put ${what} at ${path}. ${advice}`, location);
  }
}

/**
 * Flux's manual says that a `targetPath` beats `values`. Its code merges `values` last, and so keeps that promise only
 * by writing into a map or list that it has taken whole from `values`.
 */
function beatsInline(layer: SetLayer, { item, what }: ValuesReference, inline: JsonObject, sofar: Json): boolean {
  const { pointer = [], value } = assignmentsOf(layer)[0] ?? {};
  const isTakenWhole = pointer.slice(1).some((_, i) => {
    const way = pointer.slice(0, i + 1);
    const own = at(inline, ...way);
    return Array.isArray(own) || (isObject(own) && !isObject(at(sofar, ...way)));
  });
  const rival = at(inline, ...pointer);
  if (isTakenWhole || rival === undefined || equal(rival, value)) return isTakenWhole;
  const clash = `Both spec.values and ${what} set ${stringAt(item, 'targetPath')}`;
  throw new Undecided('ambiguous', `${clash}, and Flux's manual and its code disagree on which wins. Remove one.`);
}
