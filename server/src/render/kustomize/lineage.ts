import { at, type Json, stringAt } from '../../engine/json';
import { identityOf, type KubeObject } from '../../engine/object';
import type { Directive } from '../../manifest/manifest';
import { bestNamed, generatorsFor } from './entries';
import type { Input, Inputs, DocumentField } from './inputs';
import { everyKustomization, type Kustomization } from './kustomization';
import type { TaggedBuild } from './tagged-build';

export interface BuildEvidence {
  top: Kustomization;
  inputs: Inputs;
  tagged: TaggedBuild;
}

/** What had a say in one object. Each list has the last word first. */
export interface Lineage {
  /** The resource that it started as. Absent if it is generated. */
  origin?: Input;
  /** The comments for the whole file that holds that resource. */
  fileDirectives: Directive[];
  generators: DocumentField[];
  chain: Kustomization[];
  /** The patches that may apply to it. */
  patches: Input[];
}

export function lineageOf(object: KubeObject, { top, inputs, tagged }: BuildEvidence): Lineage {
  const { name } = identityOf(object);
  const all = everyKustomization(top);
  const ofKind = all.flatMap(({ document }) =>
    generatorsFor(document.value, object).map((one) => ({ ...one, document })),
  );
  const generated = bestNamed(ofKind, name, (generator) => generator.name)?.name ?? '';
  const origin = tagged.originOf(object) ?? inputs.resourcesLike(object)[0] ?? guessOrigin(object, inputs, generated);
  const firstName = nameIn(origin?.value) ?? generated;
  const generators = ofKind.filter((generator) => generator.name === firstName);
  const homes = all.filter(
    ({ parts, document }) =>
      parts.some(({ file }) => file !== undefined && file === origin?.part.file) ||
      generators.some((generator) => generator.document === document),
  );
  const chain = chainTo(top, homes);
  const patches = chain
    .flatMap(({ parts }) => parts.filter(({ reference }) => reference.role === 'patch').reverse())
    .flatMap((part) => inputs.of(part).toReversed())
    .filter((patch) => mayTarget(patch, object, firstName));
  return { origin, generators, chain, patches, fileDirectives: origin ? inputs.fileDirectivesOf(origin.part) : [] };
}

/** By kind and name, unless a generator's name fits better. */
function guessOrigin(object: KubeObject, inputs: Inputs, generated: string): Input | undefined {
  const resources = inputs.parts
    .filter(({ reference }) => reference.role === 'resource')
    .flatMap((part) => inputs.of(part))
    .filter(({ value }) => at(value, 'kind') === object.kind && (nameIn(value) ?? '').length >= generated.length);
  return bestNamed(resources, identityOf(object).name, ({ value }) => nameIn(value));
}

/** Selectors and patterns are taken to match: the value must still be the same before a patch is believed. */
function mayTarget({ part: { owner, reference }, value }: Input, object: KubeObject, firstName: string): boolean {
  const target = at(owner.value, ...reference.pointer.slice(0, -1), 'target');
  const name = target ? stringAt(target, 'name') : nameIn(value);
  const fits = (wanted: string | undefined, actual: Json | undefined): boolean =>
    wanted === undefined || wanted === actual || /[*+|[(]/.test(wanted);
  const isLaterName = name?.includes(firstName) === true && identityOf(object).name.includes(name);
  const [version, group = ''] = identityOf(object).apiVersion.split('/').reverse();
  const isOfType =
    fits(stringAt(target ?? value, 'kind'), object.kind) &&
    fits(stringAt(target, 'group') || undefined, group) &&
    fits(stringAt(target, 'version') || undefined, version);
  return isOfType && (fits(name, firstName) || isLaterName);
}

function nameIn(object: Json | undefined): string | undefined {
  return stringAt(object, 'metadata', 'name');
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
