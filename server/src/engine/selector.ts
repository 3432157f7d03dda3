import { field, type Json, listAt, objectAt, stringAt } from './json';
import type { KubeObject } from './object';

/** One demand on one label. The last two operators exist only in kubectl's text. */
export interface Requirement {
  key: string;
  operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt';
  values: readonly string[];
}

/** Demands that must all hold. An empty selector selects everything. */
export type Selector = readonly Requirement[];

const NAME = '[A-Za-z0-9](?:[-\\w.]{0,61}[A-Za-z0-9])?';
const KEY = new RegExp(`^(?:[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?/)?${NAME}$`);
const VALUE = new RegExp(`^(?:${NAME})?$`);
const INTEGER = /^[-+]?\d+$/;
/** A key with `!` before it, or with a sign and a value or a word and a list after it. */
const CLAUSE = /^(?:!\s*([^\s!=<>(),]+)|([^\s!=<>(),]+)(?:\s*(==|!=|[=<>])\s*(\S*)|\s+(in|notin)\s*\(([^()]*)\))?)$/;
const OPERATORS: Readonly<Record<string, Requirement['operator']>> = {
  '=': 'In',
  '==': 'In',
  in: 'In',
  '!=': 'NotIn',
  notin: 'NotIn',
  '>': 'Gt',
  '<': 'Lt',
};

/** A selector as objects hold it, with `matchLabels` and `matchExpressions`. One that is absent selects everything. */
export function selectorOf(labelSelector: Json | undefined): Selector {
  const pairs = Object.entries(objectAt(labelSelector, 'matchLabels') ?? {});
  return [
    ...pairs.map(([key, value]): Requirement => ({ key, operator: 'In', values: texts([value]) })),
    ...listAt(labelSelector, 'matchExpressions').map((expression) => ({
      key: stringAt(expression, 'key') ?? '',
      operator: stringAt(expression, 'operator') as Requirement['operator'],
      values: texts(listAt(expression, 'values')),
    })),
  ];
}

function texts(values: Json[]): string[] {
  return values.filter((value) => typeof value === 'string');
}

/** A selector as `kubectl -l` takes it: `app=web,tier in (a, b),!canary`. Throws a SyntaxError on bad text. */
export function parseSelector(text: string): Selector {
  if (!text.trim()) return [];
  const clauses = [''];
  let inList = false;
  for (const part of text.split(/([(),])/)) {
    if (part === '(' || part === ')') inList = part === '(';
    clauses.push(part === ',' && !inList ? '' : `${clauses.pop() ?? ''}${part}`);
  }
  return clauses.map((clause) => requirementOf(clause.trim()));
}

function requirementOf(clause: string): Requirement {
  const match = CLAUSE.exec(clause);
  if (!match) {
    throw new SyntaxError(`"${clause}" is no label selector. Write key=value, key!=value, key in (a,b), key or !key.`);
  }
  const [, absent, key = absent ?? '', sign, value, word, list] = match;
  if (!KEY.test(key)) throw new SyntaxError(`"${key}" cannot be the key of a label.`);
  const operator = OPERATORS[sign ?? word ?? ''] ?? (absent ? 'DoesNotExist' : 'Exists');
  const values = list?.split(',').map((each) => each.trim()) ?? (value === undefined ? [] : [value]);
  const compares = operator === 'Gt' || operator === 'Lt';
  const bad = values.find((each) => !VALUE.test(each) || (compares && !INTEGER.test(each)));
  if (bad === undefined) return { key, operator, values };
  throw new SyntaxError(compares ? `"${bad}" is not a whole number.` : `"${bad}" cannot be the value of a label.`);
}

/** Whether an object's own labels meet a selector. */
export function selects(selector: Selector, object: KubeObject | undefined): boolean {
  return selectsLabels(selector, objectAt(object, 'metadata', 'labels'));
}

export function selectsLabels(selector: Selector, labels: Json | undefined): boolean {
  return selector.every((requirement) => meets(requirement, field(labels, requirement.key)));
}

function meets({ operator, values }: Requirement, value: Json | undefined): boolean {
  if (typeof value !== 'string') return operator === 'NotIn' || operator === 'DoesNotExist';
  if (operator === 'In' || operator === 'NotIn') return values.includes(value) === (operator === 'In');
  if (operator !== 'Gt' && operator !== 'Lt') return operator === 'Exists';
  if (!INTEGER.test(value)) return false;
  const [given, bound] = [BigInt(value), BigInt(values[0] ?? 0)];
  return operator === 'Gt' ? given > bound : given < bound;
}
