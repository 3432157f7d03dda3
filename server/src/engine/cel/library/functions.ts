import { fail, spend, Unknowable } from '../limits';
import { addTo } from '../../maps';
import { counted, type Functions, List, typeOf, type Value } from '../values';
import { LIST_FUNCTIONS } from './lists';
import { MEASURE_FUNCTIONS } from './measures';
import { NETWORK_FUNCTIONS } from './network';
import { STANDARD_FUNCTIONS } from './standard';
import { STRING_FUNCTIONS } from './strings';
import { TIME_FUNCTIONS } from './time';

interface Overload {
  types: string[];
  run: (...args: Value[]) => Value;
}

/** What stands before the dot in a function such as `sets.contains(a, b)`, which is no method. */
const NAMESPACES = /^(sets|lists|strings|optional|format|ip|jsonpatch)\./;
const OPERATOR = /^[-+*/<>=!]=?$/;
/** These take the same time for any size. */
const CONSTANT_TIME = new Set(['size', '.size', 'dyn', 'type', '==', '!=']);

let overloads: Map<string, Overload[]> | undefined;

/** By name. A method's name starts with a dot, and its receiver is its first argument. */
function overloadsOf(name: string): Overload[] | undefined {
  overloads ??= indexed({
    ...STANDARD_FUNCTIONS,
    ...STRING_FUNCTIONS,
    ...LIST_FUNCTIONS,
    ...TIME_FUNCTIONS,
    ...NETWORK_FUNCTIONS,
    ...MEASURE_FUNCTIONS,
  });
  return overloads.get(name);
}

function indexed(functions: Functions): Map<string, Overload[]> {
  const index = new Map<string, Overload[]>();
  for (const [signature, run] of Object.entries(functions)) {
    const [head = '', parameters = ''] = signature.split(/[()]/);
    const dot = NAMESPACES.test(head) ? -1 : head.indexOf('.');
    const name = head.slice(Math.max(dot, 0));
    const types = [head.slice(0, Math.max(dot, 0)), ...parameters.split(', ')].filter(Boolean);
    addTo(index, name, { types, run: run as Overload['run'] });
  }
  return index;
}

export function isFunction(name: string): boolean {
  return overloadsOf(name) !== undefined;
}

/** The sum of an empty list is a zero of the type that its items would have had. Only the other operand tells which. */
function withFittingZero(args: Value[]): Value[] {
  const other = args.find((value) => value !== 0n) ?? null;
  const type = typeOf(other);
  const zero = type === 'duration' || type === 'uint' ? counted(type, 0n) : type === 'double' ? 0 : 0n;
  return args.map((value) => (value === 0n ? zero : value));
}

export function call(name: string, operands: Value[]): Value {
  const args = operands.includes(0n) && OPERATOR.test(name) ? withFittingZero(operands) : operands;
  const given = args.map(typeOf);
  const candidates = overloadsOf(name)?.filter(({ types }) => types.length === args.length);
  if (!candidates?.length) throw new Unknowable(`it calls ${name.replace(/^\./, '')}, which is not known here`);
  const overload = candidates.find(({ types }) => types.every((type, i) => type === 'dyn' || type === given[i]));
  if (!overload) fail(`${name.replace(/^\.|_$/, '')} does not take ${given.join(' and ')}`);
  if (!CONSTANT_TIME.has(name)) for (const value of args) spend(stepsToRead(value));
  return overload.run(...args);
}

function stepsToRead(value: Value): number {
  if (value instanceof List) return value.items.length;
  return typeof value === 'string' || value instanceof Uint8Array ? value.length / 10 : 0;
}
