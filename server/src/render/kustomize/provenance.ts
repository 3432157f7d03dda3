import { at, equal, type Json, type Pointer, stringAt } from '../../engine/json';
import { identityOf, type KubeObject } from '../../engine/object';
import type { YamlDocument } from '../../manifest/yaml-document';
import { isScalar, isSecretValue, scalarsOf } from '../fields';
import { correspond } from './correspond';
import { bestNamed, entryFor, generatedKey, generatorsFor } from './entries';
import { everyKustomization, type Kustomization, type Part } from './graph';
import type { Input, Inputs, Place } from './inputs';
import { MERGE_KEYS, type TaggedBuild } from './tagged-build';

export interface Evidence {
  top: Kustomization;
  inputs: Inputs;
  tagged: TaggedBuild;
}

/** Which line of which file set each field of one object. */
export class Provenance {
  /** The resource that the object started as. Absent if it is generated. */
  readonly origin: Input | undefined;
  /** The kustomizations that had a say, the one with the last word first. */
  readonly chain: Kustomization[];
  /** The patches that may apply to it, in the same order. */
  readonly patches: Input[];
  private readonly generators: Place[];

  constructor(
    private readonly object: KubeObject,
    private readonly evidence: Evidence,
  ) {
    const { top, inputs, tagged } = evidence;
    const all = everyKustomization(top);
    const generators = all.flatMap(({ document }) =>
      generatorsFor(document.value, object).map((generator) => ({ ...generator, document })),
    );
    const { name } = identityOf(object);
    const marked = tagged.originOf(object);
    const generated = bestNamed(generators, name, (generator) => generator.name)?.name;
    const guessed = marked ?? bestNamed(this.resourcesOfKind(), name, ({ value }) => nameIn(value));
    this.origin = marked ?? ((nameIn(guessed?.value) ?? '').length >= (generated ?? '').length ? guessed : undefined);
    const ownName = nameIn(this.origin?.value) ?? generated;
    this.generators = generators.filter((generator) => generator.name === ownName);
    const homes = all.filter(
      ({ parts, document }) =>
        parts.some((part) => part.file !== undefined && part.file === this.origin?.part.file) ||
        this.generators.some((generator) => generator.document === document),
    );
    this.chain = chainTo(top, homes);
    this.patches = this.chain
      .flatMap(({ parts }) => parts.filter(({ reference }) => reference.role === 'patch').reverse())
      .flatMap((part) => inputs.of(part).toReversed())
      .filter((patch) => this.isTargetOf(patch));
  }

  /** The other documents in the file of its resource. */
  get siblings(): YamlDocument[] {
    const { origin, evidence } = this;
    return origin ? evidence.inputs.documentsOf(origin.part).filter((document) => document !== origin.document) : [];
  }

  /** Where the object as a whole is written. */
  get home(): Place {
    if (this.origin) return { document: this.origin.document, pointer: [...this.origin.pointer, 'kind'] };
    const [generator] = this.generators;
    if (generator) return { document: generator.document, pointer: [...generator.pointer, 'name'] };
    return { document: this.evidence.top.document, pointer: [] };
  }

  /** The line that set a field, then the resource's own line if something overrode that. */
  placesOf(pointer: Pointer): Place[] {
    const inOrigin = this.origin && this.placeIn(this.origin, pointer);
    // A report quotes the lines that it points to, and can mask a value only in a whole Secret.
    if (isSecretValue(this.object, pointer)) return inOrigin ? [inOrigin] : [];
    const setter = this.setterOf(pointer, inOrigin);
    if (!setter) return inOrigin ? [inOrigin] : [];
    return inOrigin && inOrigin.document !== setter.document ? [setter, inOrigin] : [setter];
  }

  placeIn(input: Input, pointer: Pointer): Place | undefined {
    const own = correspond(this.object, pointer, input);
    return own && { document: input.document, pointer: own };
  }

  private setterOf(pointer: Pointer, inOrigin: Place | undefined): Place | undefined {
    const value = at(this.object, ...pointer);
    if (!isScalar(value)) return this.soleSetterOf(pointer) ?? inOrigin ?? this.firstPatch(this.patches, pointer);
    const winner = this.evidence.tagged.winnerOf(this.object, pointer);
    if (winner) return winner;
    // A patch repeats these only to say what it is about.
    const identifies = pointer.length === 1 || MERGE_KEYS.includes(String(pointer.at(-1)));
    if (identifies && inOrigin && equal(valueOf(inOrigin), value)) return inOrigin;
    for (const { document, parts } of this.chain) {
      const entry = entryFor(document.value, this.object, pointer);
      const own = this.patches.filter(({ part }) => parts.includes(part));
      const place = entry ? { document, pointer: entry } : this.firstPatch(own, pointer, value);
      if (place) return place;
    }
    return this.generatedPlace(pointer);
  }

  /** A map or list belongs to a patch that gave all its tagged values, as when it replaced `args`. */
  private soleSetterOf(pointer: Pointer): Place | undefined {
    const scalars = scalarsOf(at(this.object, ...pointer), pointer);
    const setters = new Set(scalars.map((scalar) => this.evidence.tagged.winnerOf(this.object, scalar.pointer)?.input));
    const [sole] = setters;
    return sole && setters.size === 1 ? this.placeIn(sole, pointer) : undefined;
  }

  private firstPatch(patches: Input[], pointer: Pointer, value?: Json): Place | undefined {
    const places = patches.flatMap((patch) => this.placeIn(patch, pointer) ?? []);
    return places.find((place) => value === undefined || equal(valueOf(place), value));
  }

  private generatedPlace([map, key]: Pointer): Place | undefined {
    if (map !== 'data' && map !== 'binaryData') return undefined;
    const places = this.generators.flatMap((generator) => {
      const entry = generatedKey(valueOf(generator), String(key));
      return entry ? [{ document: generator.document, pointer: [...generator.pointer, ...entry] }] : [];
    });
    return places[0];
  }

  private resourcesOfKind(): Input[] {
    const { inputs } = this.evidence;
    const resources = inputs.parts.filter(({ reference }) => reference.role === 'resource');
    return resources.flatMap((part) => inputs.of(part)).filter(({ value }) => at(value, 'kind') === this.object.kind);
  }

  /** Selectors and patterns are taken to match: the value must still be the same before a patch is believed. */
  private isTargetOf({ part, value }: Input): boolean {
    const target = targetOf(part);
    const kind = stringAt(target ?? value, 'kind');
    const name = target ? stringAt(target, 'name') : nameIn(value);
    const fits = (wanted: string | undefined, ...names: (Json | undefined)[]): boolean =>
      wanted === undefined || /[*+|[(]/.test(wanted) || names.includes(wanted);
    const ownName = nameIn(this.origin?.value) ?? stringAt(this.generators[0] && valueOf(this.generators[0]), 'name');
    const isRenamed = name !== undefined && name.includes(ownName ?? '') && identityOf(this.object).name.includes(name);
    return fits(kind, this.object.kind) && (fits(name, ownName) || isRenamed);
  }
}

export function valueOf({ document, pointer }: Place): Json | undefined {
  return at(document.value, ...pointer);
}

function nameIn(object: Json | undefined): string | undefined {
  return stringAt(object, 'metadata', 'name');
}

function targetOf({ owner, reference }: Part): Json | undefined {
  return at(owner.value, ...reference.pointer.slice(0, -1), 'target');
}

/** The kustomizations from the top down to where an object starts, each followed by its components. */
function chainTo(top: Kustomization, homes: Kustomization[]): Kustomization[] {
  const chain = new Set<Kustomization>();
  const visit = (kustomization: Kustomization): void => {
    if (chain.has(kustomization)) return;
    chain.add(kustomization);
    for (const { reference, kustomization: inner } of kustomization.parts.toReversed()) {
      const leadsHome = inner && everyKustomization(inner).some((below) => homes.includes(below));
      if (inner && (leadsHome || reference.role === 'component')) visit(inner);
    }
  };
  visit(top);
  return [...chain];
}
