// A CRD's CEL rules, `x-kubernetes-validations`.
import { exposed } from '../../cel/data';
import { evaluate, evaluateMessage, type Scope } from '../../cel/evaluate';
import { Budget } from '../../cel/limits';
import { readsOldSelf } from '../../cel/parse';
import { Optional } from '../../cel/values';
import { supports } from '../../features';
import { at, isObject, type Json, listAt, objectAt, stringAt } from '../../json';
import type { Kind } from '../../kind';
import { groupKindOf } from '../../object';
import { pathKey } from '../../path';
import { Schema } from '../../schema';
import type { Problem, Ruling } from '../../write';
import type { Place } from '../place';
import { isUnchanged, pastsBelow } from './correlation';

const RULES = 'x-kubernetes-validations';
const UNCHANGING = /^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$/;
const FIELD_STEP = /\.([^.[]+)|\['((?:[^'\\]|\\.)*)'\]/g;

/** A place whose rules are due. */
interface RuleSite {
  place: Place;
  old: Place | undefined;
  /** Whether a rule that is broken here was broken before, and so only brings a warning. */
  isRatcheted: () => boolean;
}

export function rulesRuling(root: Place, old: Place | undefined, kind: Kind): Ruling {
  const budget = new Budget();
  const rulings: Ruling[] = [];
  const skipped = kind.resource.subresources.includes('status') ? 'status' : undefined;
  const ratchets = supports(kind.server, 'ratcheting');

  const visit = (site: RuleSite): void => {
    const { place } = site;
    if (!place.present || !hasRules(place.schema.node)) return;
    for (const rule of listAt(place.schema.node, RULES)) rulings.push(ruleRuling(rule, site, kind, budget));
    const pastOf = pastsBelow(site.old);
    for (const child of place.children) {
      if (child.schema === Schema.FREE || (place === root && child.step === skipped)) continue;
      const past = pastOf(child);
      // What has no past of its own is unchanged if the nearest thing around it with one is.
      const isRatcheted = past ? once(() => ratchets && isUnchanged(child, past)) : site.isRatcheted;
      visit({ place: child, old: past, isRatcheted });
    }
  };
  visit({ place: root, old, isRatcheted: () => false });

  const unverified = new Map(rulings.flatMap((each) => each.unverified ?? []).map((each) => [each.message, each]));
  return {
    problems: oneForEachPath(rulings.flatMap((each) => each.problems ?? [])),
    warnings: rulings.flatMap((each) => each.warnings ?? []),
    unverified: [...unverified.values()],
  };
}

/** A path gets one finding, so that one carries what every rule has to say there. */
function oneForEachPath(problems: Problem[]): Problem[] {
  const byPath = new Map<string, Problem>();
  for (const problem of problems) {
    const key = `${problem.cause} ${pathKey(problem.path)}`;
    const earlier = byPath.get(key)?.detail.replace(/\.$/, '');
    const isNew = earlier && earlier !== problem.detail;
    byPath.set(key, isNew ? { ...problem, detail: `${earlier}. ${problem.detail}` } : problem);
  }
  return [...byPath.values()];
}

function once(ask: () => boolean): () => boolean {
  let answer: boolean | undefined;
  return () => (answer ??= ask());
}

const withRules = new WeakMap<object, boolean>();

/** Whether a schema has a rule at any depth. Most have none, and are then not walked. */
function hasRules(node: Json | undefined): boolean {
  if (!isObject(node)) return false;
  let found = withRules.get(node);
  if (found === undefined) {
    const below = [node.items, node.additionalProperties, ...Object.values(objectAt(node, 'properties') ?? {})];
    withRules.set(node, (found = node[RULES] !== undefined || below.some(hasRules)));
  }
  return found;
}

function ruleRuling(rule: Json, { place, old, isRatcheted }: RuleSite, kind: Kind, budget: Budget): Ruling {
  const source = stringAt(rule, 'rule')?.trim() ?? '';
  const isTransition = readsOldSelf(source);
  const isOptional = at(rule, 'optionalOldSelf') === true && supports(kind.server, 'ratcheting');
  const past = old?.present ? old : undefined;
  if (!source || (isTransition && !past && !isOptional)) return {};

  const result = evaluate(source, scopeOf(place, past, isOptional), budget);
  const stated = stringAt(rule, 'message')?.trim();
  if (result.status === 'unknown') {
    const name = source.replace(/\s+/g, ' ');
    const message = `The rule "${stated || name}" of ${groupKindOf(kind.resource)} was not evaluated: ${result.why}.`;
    return { unverified: [{ type: 'rule', name, message }] };
  }
  // A rule on the whole object has no line of its own.
  const home = place.parent ? place : (result.from ?? place);
  if (result.status === 'error') {
    return { problems: [home.problem('invalid-value', `The CRD's rule "${stated || source}" fails: ${result.why}`)] };
  }
  if (result.value === true) return {};

  const said = evaluateMessage(stringAt(rule, 'messageExpression'), scopeOf(place, past, false), budget) ?? stated;
  const detail = said ? `The CRD says: ${said}` : `The CRD requires ${source.replace(/\s+/g, ' ')}`;
  const fieldPath = stringAt(rule, 'fieldPath');
  const faulted = fieldPath ? placeAt(place, fieldPath) : home;
  if (!isTransition && isRatcheted()) {
    const message = `${detail.replace(/\.$/, '')}. The server lets it pass as long as this value does not change.`;
    return { warnings: [{ path: faulted.path, message }] };
  }
  if (!UNCHANGING.test(source)) return { problems: [faulted.problem('invalid-value', detail)] };
  return { problems: [faulted.problem('immutable', said ? detail : 'cannot be changed, by a rule of its CRD')] };
}

function scopeOf(place: Place, old: Place | undefined, isOptional: boolean): Scope {
  let self: ReturnType<Scope>;
  let oldSelf: ReturnType<Scope>;
  return (name) => {
    if (name === 'self') return (self ??= exposed(place, { typed: true, traced: true }));
    if (name !== 'oldSelf') return undefined;
    oldSelf ??= old && exposed(old, { typed: true });
    return isOptional ? { value: new Optional(oldSelf?.value) } : oldSelf;
  };
}

/** A rule's `fieldPath`, such as `.limits['example.com/gpu']`. */
function placeAt(place: Place, fieldPath: string): Place {
  return [...fieldPath.matchAll(FIELD_STEP)].reduce(
    (here, [, name, quoted = '']) => here.child(name ?? quoted.replace(/\\(.)/g, '$1')),
    place,
  );
}
