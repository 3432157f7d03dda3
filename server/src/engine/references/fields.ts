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
  const steps = stepsOf(path);
  const found: Found[] = [];
  const visit = (value: Json, pointer: Pointer, depth: number): void => {
    const step = steps[depth];
    const child = step && field(value, step.name);
    if (!step) found.push({ pointer, value });
    else if (!step.isList && child !== undefined && child !== null) visit(child, [...pointer, step.name], depth + 1);
    else if (step.isList && Array.isArray(child)) {
      child.forEach((item, index) => visit(item, [...pointer, step.name, index], depth + 1));
    }
  };
  const start = at(object, ...from);
  if (start !== undefined) visit(start, from, 0);
  return found;
}

const stepsOf = remembering((path) =>
  (path === '' ? [] : path.split('.')).map((step) => ({
    name: step.replace(/\[\]$/, ''),
    isList: step.endsWith('[]'),
  })),
);

export function textsAt(object: Json, path: string, from: Pointer = []): string[] {
  return fieldsAt(object, path, from).flatMap(({ value }) => (typeof value === 'string' ? [value] : []));
}
