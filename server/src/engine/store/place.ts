import { field, isEmpty, isObject, type Json } from '../json';
import type { Path } from '../path';
import { remembering } from '../remembering';
import type { Schema } from '../schema';
import type { Problem } from '../write';

const stepsIn = remembering((names) => names.split('.'));

/** A value, present or not, that knows its schema and where it lies. The path is worked out only for a problem. */
export class Place {
  constructor(
    readonly schema: Schema,
    readonly value: Json | undefined,
    readonly parent?: Place,
    readonly step: string | number = '',
  ) {}

  child(step: string | number): Place {
    const { schema, value } = this;
    if (typeof step === 'string') return new Place(schema.field(step), field(value, step), this, step);
    return new Place(schema.items, Array.isArray(value) ? value[step] : undefined, this, step);
  }

  /** The place below this one at `names`, which are joined by dots. */
  at(names: string): Place {
    if (!names.includes('.')) return this.child(names);
    return stepsIn(names).reduce<Place>((place, name) => place.child(name), this);
  }

  /** The items of a list, or the values of a map. */
  get children(): Place[] {
    if (Array.isArray(this.value)) return this.value.map((_, index) => this.child(index));
    return isObject(this.value) ? Object.keys(this.value).map((key) => this.child(key)) : [];
  }

  /** Whether there is a value other than null. */
  get present(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  /** Whether there is no value, or only `""`, `{}` or `[]`. */
  get blank(): boolean {
    return this.value === '' || isEmpty(this.value);
  }

  /** The value if it is a string; otherwise empty. */
  get text(): string {
    return typeof this.value === 'string' ? this.value : '';
  }

  get root(): Place {
    return this.parent?.root ?? this;
  }

  get path(): Path {
    return this.parent ? [...this.parent.path, this.elementIn(this.parent)] : [];
  }

  problem(cause: Problem['cause'], detail: string, rivals?: Place[]): Problem {
    return { cause, path: this.path, detail, ...(rivals && { rivals: rivals.map((rival) => rival.path) }) };
  }

  private elementIn(parent: Place): string {
    if (typeof this.step === 'string') return `f:${this.step}`;
    const shape = parent.schema.shapeOf(parent.value);
    const named = !parent.belowLeaf && (shape === 'set' || (shape === 'keyed' && isObject(this.value)));
    return named ? parent.schema.elementOf(this.value ?? null) : `i:${this.step}`;
  }

  private get belowLeaf(): boolean {
    const { parent } = this;
    return parent !== undefined && (parent.schema.shapeOf(parent.value) === 'leaf' || parent.belowLeaf);
  }
}
