import { type Json, stringifyJson } from '../../json';
import type { ServerVersion } from '../../kind';
import type { Problem } from '../../write';
import type { Place } from '../place';

/** One check of a struct. */
export type Rule = (struct: Place, server: ServerVersion) => Problem[];

/** The rules for each Go type, wherever it occurs. */
export type Rules = Readonly<Record<string, Rule[]>>;

/** Says what is wrong with a value, if anything. */
export type Format = (value: Json) => string | undefined;

export type Condition = (struct: Place, server: ServerVersion) => boolean;

/**
 * Rules name their fields in one string: `image ports.*.name`. Spaces part the fields, dots lead downwards,
 * and `*` stands for every item or map value.
 */
export function selector(fields: string): (struct: Place) => Place[] {
  const routes = fields.split(' ').map((route) => route.split('.'));
  return (struct) => {
    const found: Place[] = [];
    for (const route of routes) collect(struct, route, 0, found);
    return found;
  };
}

function collect(place: Place, route: string[], depth: number, found: Place[]): void {
  const step = route[depth];
  if (step === undefined) found.push(place);
  else if (!place.present) return;
  else if (step !== '*') collect(place.child(step), route, depth + 1, found);
  else for (const child of place.children) collect(child, route, depth + 1, found);
}

/** A rule that looks at each of some fields by itself. A field whose parent is absent is skipped. */
export function each(fields: string, check: (place: Place, struct: Place) => Problem | false | undefined): Rule {
  const select = selector(fields);
  return (struct) => {
    const problems: Problem[] = [];
    for (const place of select(struct)) {
      const problem = check(place, struct);
      if (problem) problems.push(problem);
    }
    return problems;
  };
}

export function required(fields: string, detail = 'is required'): Rule {
  return each(fields, (place) => place.blank && place.problem('required', detail));
}

/** Like `required`, for fields in which `""` or `{}` is a value. */
export function given(fields: string): Rule {
  return each(fields, (place) => !place.present && place.problem('required', 'is required'));
}

/** Absent and empty values pass: that is a matter for `required`. */
export function valid(fields: string, format: Format): Rule {
  return each(fields, (place) => {
    const detail = place.value === '' || !place.present ? undefined : format(place.value ?? null);
    return detail !== undefined && place.problem('invalid-value', detail);
  });
}

export function validKeys(maps: string, format: Format): Rule {
  return each(maps.replace(/( |$)/g, '.*$1'), (place) => {
    const detail = format(place.step);
    return detail !== undefined && place.problem('invalid-value', `is not a valid key: it ${detail}`);
  });
}

export function refused(fields: string, detail: string): Rule {
  return each(fields, (place) => place.present && place.problem('invalid-value', detail));
}

/** Fields that the value of `rival` rules out. */
export function excludedBy(rival: string, values: string[], fields: string): Rule {
  const rule = each(fields, (place, struct) => {
    const other = struct.at(rival);
    return place.present && place.problem('one-of', `may not be set when ${rival} is ${other.text}`, [other]);
  });
  return when(is(rival, ...values), rule);
}

export function atMostOne(fields: string): Rule {
  const names = fields.split(' ');
  return (struct) => doubled(struct.children.filter((child) => names.includes(String(child.step))));
}

export function exactlyOne(fields: string): Rule {
  const names = fields.split(' ');
  return (struct) => {
    const given = struct.children.filter((child) => names.includes(String(child.step)));
    return given.length ? doubled(given) : [struct.problem('required', `needs one of ${names.join(', ')}`)];
  };
}

export function doubled([first, ...rivals]: Place[]): Problem[] {
  if (!first || !rivals.length) return [];
  return [
    first.problem('one-of', `may not be set together with ${rivals.map(({ step }) => step).join(' or ')}`, rivals),
  ];
}

/** No two of `items` may agree in all of `keys`. Items that lack the first key do not count. */
export function unique(items: string, ...keys: [string, ...string[]]): Rule {
  const select = selector(items);
  return (struct) => {
    const all = select(struct);
    if (all.length < 2) return [];
    const seen = new Map<string, Place>();
    return all.flatMap((item) => {
      const place = item.child(keys[0]);
      if (place.blank) return [];
      const identity = keys.map((key) => stringifyJson(item.child(key).value ?? '')).join(' ');
      const first = seen.get(identity);
      if (!first) seen.set(identity, place);
      const detail = `must be unique, but another item has the same ${keys.join(' and ')}`;
      return first ? [place.problem('duplicate', detail, [first])] : [];
    });
  };
}

export function when(condition: Condition, rule: Rule): Rule {
  return (struct, server) => (condition(struct, server) ? rule(struct, server) : []);
}

export function is(field: string, ...values: (Json | undefined)[]): Condition {
  return (struct) => values.includes(struct.at(field).value);
}

export function has(field: string): Condition {
  return (struct) => !struct.at(field).blank;
}
