import { type Feature, supports } from '../../features';
import { at, equal, field, type Json, stringifyJson } from '../../json';
import type { ServerVersion } from '../../kind';
import type { KubeObject } from '../../object';
import type { Problem } from '../../write';
import { Place } from '../place';

/** What a rule may know besides the object. */
export interface Occasion {
  server: ServerVersion;
  /** Undefined for a creation. */
  live: KubeObject | undefined;
}

/** One check of a struct. */
export interface ValidationRule {
  (struct: Place, occasion: Occasion): Problem[];
  /** Only servers with this feature have the rule. */
  feature?: Feature;
  /** Servers with this feature no longer have the rule. */
  until?: Feature;
  /** If set, the rule finds nothing in a struct that has none of these fields. */
  about?: readonly string[];
}

/** The rules for each Go type, wherever it occurs. */
export type ValidationRules = Readonly<Record<string, ValidationRule[]>>;

/** Says what is wrong with a value, if anything. */
export type Format = (value: Json) => string | undefined;

export type Condition = (struct: Place, occasion: Occasion) => boolean;

interface Selector extends Pick<ValidationRule, 'about'> {
  (struct: Place): Place[];
}

type Check = (place: Place, struct: Place) => Problem | false | undefined;

/**
 * Rules name their fields in one string: `image ports.*.name`. Spaces part the fields, dots lead downwards,
 * and `*` stands for every item or map value. A field whose parent is absent is never found.
 */
export function selector(fields: string, absent: 'found' | 'skipped' = 'skipped'): Selector {
  const routes = fields.split(/\s+/).map((route) => route.split('.'));
  const collect = (place: Place, route: string[], depth: number, found: Place[]): void => {
    const step = route[depth];
    if (step === undefined) found.push(place);
    else if (step === '*') for (const child of place.children) collect(child, route, depth + 1, found);
    else if ((field(place.value, step) ?? null) !== null) collect(place.child(step), route, depth + 1, found);
    else if (absent === 'found' && depth === route.length - 1) found.push(place.child(step));
  };
  const select: Selector = (struct) => {
    const found: Place[] = [];
    for (const route of routes) collect(struct, route, 0, found);
    return found;
  };
  const findsAnyway = routes.some((route) => route[0] === '*' || (absent === 'found' && route.length === 1));
  select.about = findsAnyway ? undefined : routes.map(([first = '']) => first);
  return select;
}

/** Marks a rule that finds nothing unless one of its parts does. */
function madeOf(parts: readonly Pick<ValidationRule, 'about'>[], rule: ValidationRule): ValidationRule {
  rule.about = parts.every(({ about }) => about) ? parts.flatMap(({ about = [] }) => about) : undefined;
  return rule;
}

/** A rule that looks at each of some fields by itself. */
export function each(fields: string, check: Check, absent?: 'found'): ValidationRule {
  const select = selector(fields, absent);
  return madeOf([select], (struct) => {
    const problems: Problem[] = [];
    for (const place of select(struct)) {
      const problem = check(place, struct);
      if (problem) problems.push(problem);
    }
    return problems;
  });
}

export function required(fields: string, detail = 'is required'): ValidationRule {
  return each(fields, (place) => place.blank && place.problem('required', detail), 'found');
}

/** Like `required`, for fields in which `""` or `{}` is a value. */
export function given(fields: string, detail = 'is required'): ValidationRule {
  return each(fields, (place) => !place.present && place.problem('required', detail), 'found');
}

/** An absent value passes. Decoding has dropped each `""` that the server takes for absent, so the others are judged. */
export function valid(fields: string, format: Format): ValidationRule {
  return each(fields, (place) => formatProblem(place, format(place.value ?? null)));
}

export function formatProblem(place: Place, detail: string | undefined): Problem | undefined {
  if (detail === undefined) return undefined;
  if (place.value !== '') return place.problem('invalid-value', detail);
  // A field whose published default is "" holds that when it is left out.
  return place.schema.node.default === '' && typeof place.step === 'string'
    ? place.problem('required', 'is required')
    : place.problem('invalid-value', `is empty, and ${detail}`);
}

export function enumProblems(place: Place): Problem[] {
  const allowed = place.schema.choices ?? [];
  const spell = (value: Json | undefined): string =>
    typeof value === 'string' && value ? value : stringifyJson(value);
  if (allowed.some((value) => stringifyJson(value) === stringifyJson(place.value))) return [];
  return [place.problem('invalid-value', `must be one of ${allowed.map(spell).join(', ')}`)];
}

export function validKeys(maps: string, format: Format): ValidationRule {
  return each(maps.replace(/( |$)/g, '.*$1'), (place) => {
    const detail = format(place.step);
    return detail !== undefined && place.problem('invalid-value', `is not a valid key: it ${detail}`);
  });
}

/** Fields that cannot be set, or not while `isWrong`. */
export function refused(
  fields: string,
  detail: string,
  isWrong?: (place: Place, struct: Place) => boolean,
): ValidationRule {
  return each(fields, (place, struct) => (isWrong?.(place, struct) ?? true) && place.problem('invalid-value', detail));
}

/** Fields that the value of `rival` rules out. */
export function excludedBy(rival: string, values: Json[], fields: string): ValidationRule {
  const rule = each(fields, (place, struct) => {
    const other = struct.at(rival);
    return place.problem('one-of', `cannot be set when ${rival} is ${other.text || stringifyJson(other.value)}`, [
      other,
    ]);
  });
  return when(is(rival, ...values), rule);
}

/** A number that cannot be greater than another of the same struct, where both are given. */
export function notAbove(name: string, limit: string): ValidationRule {
  return each(name, (place, struct) => {
    const most = struct.at(limit);
    const passes = most.present && Number(place.value) > Number(most.value);
    return passes && place.problem('invalid-value', `cannot be more than ${limit}`, [most]);
  });
}

export function atMostOne(fields: string): ValidationRule {
  const select = selector(fields);
  return madeOf([select], (struct) => doubled(select(struct).filter(({ value }) => value !== '')));
}

export function exactlyOne(fields: string): ValidationRule {
  const [select, detail] = [selector(fields), `needs one of ${fields.split(/\s+/).join(', ')}`];
  return (struct) => {
    const given = select(struct);
    return given.length ? doubled(given) : [struct.problem('required', detail)];
  };
}

export function doubled([first, ...rivals]: Place[]): Problem[] {
  if (!first || !rivals.length) return [];
  return [
    first.problem('one-of', `cannot be set together with ${rivals.map(({ step }) => step).join(' or ')}`, rivals),
  ];
}

/** No two of `items` may agree in all of `keys`, or without keys be equal. Items that lack the first key do not count. */
export function unique(items: string, ...keys: string[]): ValidationRule {
  const select = selector(items);
  const detail = `must be unique, but another item ${keys.length ? `has the same ${keys.join(' and ')}` : 'is the same'}`;
  return madeOf([select], (struct) => {
    const all = select(struct);
    if (all.length < 2) return [];
    const seen = new Map<string, Place>();
    return all.flatMap((item) => {
      const parts = keys.length ? keys.map((key) => item.at(key)) : [item];
      const [place = item] = parts;
      if (keys.length && !place.present) return [];
      const identity = stringifyJson(parts.map(({ value }) => value ?? ''));
      const first = seen.get(identity);
      if (!first) seen.set(identity, place);
      return first ? [place.problem('duplicate', detail, [first])] : [];
    });
  });
}

/** Each of `fields` must hold one of the `names` that the same struct declares. */
export function naming(fields: string, what: string, names: (struct: Place) => Place[]): ValidationRule {
  const select = selector(fields);
  return madeOf([select], (struct) => {
    const users = select(struct);
    const known = new Set(users.length ? names(struct).map(({ text }) => text) : []);
    return users
      .filter(({ text }) => text && !known.has(text))
      .map((user) => user.problem('invalid-value', `must name ${what}, and there is none called ${user.text}`));
  });
}

export function problemsBy(rules: readonly ValidationRule[], struct: Place, occasion: Occasion): Problem[] {
  const problems: Problem[] = [];
  for (const rule of rules) for (const problem of rule(struct, occasion)) problems.push(problem);
  return problems;
}

export function when(condition: Condition, ...rules: ValidationRule[]): ValidationRule {
  return madeOf(rules, (struct, occasion) => (condition(struct, occasion) ? problemsBy(rules, struct, occasion) : []));
}

/** Applies rules to the structs at `fields`, where their type has other rules elsewhere. */
export function within(fields: string, ...rules: ValidationRule[]): ValidationRule {
  const select = selector(fields);
  return madeOf([select], (struct, occasion) => select(struct).flatMap((inner) => problemsBy(rules, inner, occasion)));
}

export function since(feature: Feature, ...rules: ValidationRule[]): ValidationRule {
  return Object.assign(
    when((_, { server }) => supports(server, feature), ...rules),
    { feature },
  );
}

export function until(feature: Feature, ...rules: ValidationRule[]): ValidationRule {
  return Object.assign(
    when((_, { server }) => !supports(server, feature), ...rules),
    { until: feature },
  );
}

/**
 * A rule that a newer version added for values that older ones have stored. An update is refused for such a value even
 * if it leaves the value alone, unless `isExcused`.
 */
export function evenIfStored(rule: ValidationRule, isExcused?: Condition): ValidationRule {
  // A problem that the live object has too is otherwise taken to be tolerated.
  return when((struct, occasion) => struct.root.value !== occasion.live && !isExcused?.(struct, occasion), rule);
}

/** Like `valid`, for a whole object. A value that the live object has in any of these fields passes. */
export function validUnlessStored(fields: string, format: Format): ValidationRule {
  const select = selector(fields);
  return (object, { live }) => {
    const stored = new Set(select(new Place(object.schema, live)).map(({ text }) => text.trim()));
    return select(object)
      .filter(({ text }) => !stored.has(text.trim()))
      .flatMap((place) => formatProblem(place, format(place.value ?? null)) ?? []);
  };
}

/** For a whole object: whether an update leaves one of its top fields as it is. */
export function isUnchanged(name: string): Condition {
  return ({ value }, { live }) => live !== undefined && equal(at(value, name), live[name]);
}

export const isCreation: Condition = (_, { live }) => !live;

export function is(name: string, ...values: (Json | undefined)[]): Condition {
  const pointer = name.split('.');
  return ({ value }) => values.includes(at(value, ...pointer) ?? undefined);
}

export function has(name: string): Condition {
  return not(is(name, undefined));
}

export function not(condition: Condition): Condition {
  return (struct, occasion) => !condition(struct, occasion);
}
