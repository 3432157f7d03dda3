import type { FieldEdit } from '../engine/edit';
import { equal, type Pointer } from '../engine/json';
import { addTo } from '../engine/maps';
import { identityOf, type KubeObject } from '../engine/object';
import { type Path, pointerOf, valueAt } from '../engine/path';
import { shortKind } from '../engine/references/kinds';
import type { Part, Reference } from '../engine/references/references';
import type { Use } from '../engine/references/table';
import type { Schema } from '../engine/schema';
import { type Descriptor, type Finding, findingOf, type Fix } from './finding';
import type { Trial } from './fixes/trial';
import { listed, sentences } from './wording';

/**
 * > New pods of Deployment web cannot start: they need Secret logn, which does not exist. The nearest name is login.
 *
 * > The running pods of Deployment web will fail at their next restart: they need the key db of ConfigMap web, which
 * > this change removes.
 *
 * Correct the name, deploy what it names, or mark the reference as optional. See [which references are
 * checked](afterwards.md#broken-references).
 */
export const BROKEN_REFERENCE: Descriptor<'broken-reference'> = {
  code: 'broken-reference',
  severity: 'warning',
  meaning: 'After the deploy, an object refers to something that does not exist.',
  passing: true,
};

/** One reference that does not hold. */
export interface Break {
  referrer: KubeObject;
  reference: Reference;
  /** Set if the target is there, and lacks this. */
  part?: Part;
  /** Whether the referrer makes new pods, so that they fail at once. */
  startsPods: boolean;
}

/** A name that exists and was probably meant, and the fields that would get it. */
export interface Correction {
  value: string | number;
  paths: Path[];
}

const CONSEQUENCES: Record<Exclude<Use, 'pod'>, string> = {
  endpoints: 'cannot pass on traffic',
  backend: 'cannot pass on requests',
  gateway: 'cannot get requests',
  class: 'will be served by no controller',
  storage: 'cannot get a volume',
  role: 'will grant nothing',
  scale: 'will have nothing to scale',
  webhook: 'cannot be called',
  api: 'cannot be served',
  reconcile: 'cannot be reconciled',
};

/** For a reference that the deploy adds, or that is broken already. */
export function brokenReference(found: Break, path: Path, correction: Correction | undefined): Finding {
  const isSelector = found.reference.selector !== undefined && !found.part;
  const message = sentences(
    isSelector
      ? `${consequenceOf([found])}, and no workload has such pods.`
      : `${consequenceOf([found])}, which does not exist.`,
    correction && `The nearest ${isSelector ? 'value' : (found.part?.type ?? 'name')} is ${correction.value}.`,
  );
  const fixes = correction && ((trial: Trial): Fix[] => corrected(trial, correction));
  return findingOf(BROKEN_REFERENCE, { path, message, managers: [], fixes });
}

/** For a target that the deploy takes away. All the breaks are for want of the same thing. */
export function takenAway(
  breaks: readonly Break[],
  path: Path,
  nearest: string | number | undefined,
  advice: Fix[],
): Finding {
  const groups = new Map<string, Break[]>();
  for (const each of breaks) {
    const key = `${each.reference.use} ${each.startsPods}`;
    addTo(groups, key, each);
  }
  const [first] = breaks;
  const isSelector = first?.reference.selector !== undefined && !first.part;
  const fate = isSelector ? 'and this change leaves none' : 'which this change removes';
  const message = sentences(
    ...[...groups.values()].map((group) => `${consequenceOf(group)}, ${fate}.`),
    nearest !== undefined && `The nearest ${isSelector ? 'value' : (first?.part?.type ?? 'name')} is ${nearest}.`,
  );
  return findingOf(BROKEN_REFERENCE, { path, message, managers: [], advice });
}

/** "New pods of Deployment web cannot start: they need Secret login". */
function consequenceOf(breaks: readonly Break[]): string {
  const { reference, part, startsPods, referrer } = breaks[0] as Break;
  const names = [...new Set(breaks.map((each) => nameIn(each.referrer, reference.target.namespace)))];
  const what = describe(reference, part, identityOf(referrer).namespace);
  if (reference.use !== 'pod') {
    return `${listed(names)} ${CONSEQUENCES[reference.use]}: ${names.length > 1 ? 'they need' : 'it needs'} ${what}`;
  }
  return startsPods
    ? `New pods of ${listed(names)} cannot start: they need ${what}`
    : `The running pods of ${listed(names)} will fail at their next restart: they need ${what}`;
}

function nameIn(object: KubeObject, here: string | undefined): string {
  const { kind, namespace, name } = identityOf(object);
  return namespace === undefined || namespace === here ? `${kind} ${name}` : `${kind} ${namespace}/${name}`;
}

/** What a reference names, as a phrase for someone in the namespace `here`. */
export function describe({ target, selector }: Reference, part: Part | undefined, here: string | undefined): string {
  const where = target.namespace === undefined || target.namespace === here ? '' : `${target.namespace}/`;
  const whole = selector ? `pods with the labels ${target.name}` : `${shortKind(target.kind)} ${where}${target.name}`;
  return part ? `the ${part.type} ${part.value} of ${whole}` : whole;
}

/** The edit that makes a reference name something else, if the apply then stores that name and nothing worse follows. */
export function corrected(trial: Trial, { value, paths }: Correction): Fix[] {
  const { manifest } = trial.assessment.situation;
  const edits = paths.flatMap((path): FieldEdit[] => {
    const pointer = pointerOf(manifest, path);
    return pointer ? [{ op: 'set', pointer, value }] : [];
  });
  const result = edits.length === paths.length ? trial.attempt(paths, { edits })?.after.result : undefined;
  if (!paths.every((path) => equal(valueAt(result, path), value))) return [];
  // A near name is only a guess at what was meant, so an editor must not take it unasked.
  return [{ title: `Change it to ${value}`, preferred: false, edits }];
}

/** A field's path, also where it lies inside a list or a map that is owned as a whole. */
export function pathTo(schema: Schema, object: KubeObject, pointer: Pointer): Path {
  const owned = schema.pathOf(object, pointer);
  const rest = pointer.slice(owned.length).map((step) => (typeof step === 'number' ? `i:${step}` : `f:${step}`));
  return [...owned, ...rest];
}
