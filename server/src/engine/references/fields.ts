// Fields named by paths such as `containers[].env[].name`, which the compiler checks against a model.
import { at, field, type Json, type Pointer } from '../json';
import { remembering } from '../remembering';

type ItemOf<T> = NonNullable<T> extends (infer Item)[] ? Item : NonNullable<T>;
type StepTo<Name extends string, T> = NonNullable<T> extends unknown[] ? `${Name}[]` : Name;

/** Every path into a model. `[]` stands for each item of a list. */
export type FieldOf<T> = T extends string | number | boolean | Date
  ? never
  : string extends keyof T
    ? never
    : {
        [Name in keyof T & string]: StepTo<Name, T[Name]> | `${StepTo<Name, T[Name]>}.${FieldOf<ItemOf<T[Name]>>}`;
      }[keyof T & string];

/** The type at such a path. The empty path is the model itself. */
export type TypeAt<T, Path extends string> = Path extends ''
  ? T
  : Path extends `${infer First}.${infer Rest}`
    ? TypeAt<TypeAt<T, First>, Rest>
    : ItemOf<T[(Path extends `${infer Name}[]` ? Name : Path) & keyof T]>;

export interface Found {
  pointer: Pointer;
  value: Json;
}

/** The values that an object has at a path, which starts at `from`. */
export function fieldsAt(object: Json, path: string, from: Pointer = []): Found[] {
  const found: Found[] = [];
  const start = at(object, ...from);
  if (start !== undefined) collect(start, stepsOf(path), 0, [...from], found);
  return found;
}

/** `pointer` grows and shrinks on the way, since most paths lead nowhere. */
function collect(value: Json, steps: Step[], depth: number, pointer: Pointer[number][], found: Found[]): void {
  const step = steps[depth];
  if (!step) return void found.push({ pointer: [...pointer], value });
  const child = field(value, step.name) ?? null;
  if (child === null) return;
  pointer.push(step.name);
  if (!step.isList) collect(child, steps, depth + 1, pointer, found);
  else if (Array.isArray(child)) {
    for (let index = 0; index < child.length; index++) {
      pointer.push(index);
      collect(child[index] as Json, steps, depth + 1, pointer, found);
      pointer.pop();
    }
  }
  pointer.pop();
}

interface Step {
  name: string;
  isList: boolean;
}

const stepsOf = remembering((path): Step[] =>
  (path === '' ? [] : path.split('.')).map((step) => ({
    name: step.replace(/\[\]$/, ''),
    isList: step.endsWith('[]'),
  })),
);

export function textsAt(object: Json, path: string, from: Pointer = []): string[] {
  return fieldsAt(object, path, from).flatMap(({ value }) => (typeof value === 'string' ? [value] : []));
}
