import { at, field, isObject, type Json, type JsonObject, listAt, objectAt, type Pointer, stringAt } from './json';
import type { Kind } from './kind';
import { keyElement, nameOf, type Path, valueElement } from './path';

type Components = Kind['components'];

/** How server-side apply treats one value. */
export type Shape = 'leaf' | 'map' | 'keyed' | 'set';

const EXTENSION = 'x-kubernetes-';
const RAW_EXTENSION = 'io.k8s.apimachinery.pkg.runtime.RawExtension';
const roots = new WeakMap<Kind, Schema>();

export function schemaOf(kind: Kind): Schema {
  let schema = roots.get(kind);
  if (!schema) {
    const node: JsonObject = kind.root ? { $ref: kind.root } : {};
    roots.set(kind, (schema = new Schema(node, kind.components, false)));
  }
  return schema;
}

/** One node of a kind's OpenAPI schema, with its reference followed. Children resolve lazily: types can recurse. */
export class Schema {
  /** The schema of a value about which nothing is declared. */
  static readonly FREE = new Schema({}, {}, true);

  /** The OpenAPI node. What stands beside a reference overrides its target. */
  readonly node: JsonObject;
  /** The component that the node refers to, such as `io.k8s.api.core.v1.Container`. */
  readonly typeName: string | undefined;
  /** `object`, `array`, `string` and so on. Undefined where the value decides. */
  readonly type: string | undefined;
  /** The key fields of a keyed list; otherwise empty. */
  readonly keys: readonly string[];
  /** The parts of `x-kubernetes-patch-strategy`: `merge`, `retainKeys`, `replace`. */
  readonly patchStrategies: readonly string[];
  // Nodes come in countless shapes, which makes reading them slow. So these, which every value asks for, are copied.
  /** Whether it declares its keys. */
  readonly isStruct: boolean;
  /** Whether it says that it takes any key. */
  readonly isMap: boolean;
  readonly format: string | undefined;
  /** The only values that it takes, if it lists them. */
  readonly choices: readonly Json[] | undefined;
  private readonly extensions = new Map<string, Json>();
  private readonly declaredShape: Shape | undefined;
  private readonly properties: JsonObject | undefined;
  private readonly open: boolean;
  private readonly declared = new Map<string, Schema>();
  private anyKey: Schema | undefined;
  private anyItem: Schema | undefined;
  /** One prediction asks for an item's key many times. */
  private elements: WeakMap<JsonObject, string> | undefined;

  constructor(
    node: JsonObject,
    private readonly components: Components,
    belowOpen: boolean,
  ) {
    const ref =
      stringAt(node, '$ref') ?? (listAt(node, 'allOf').length === 1 ? stringAt(node, 'allOf', 0, '$ref') : undefined);
    this.typeName = ref?.slice(ref.lastIndexOf('/') + 1);
    const target = this.typeName === undefined ? undefined : objectAt(components, this.typeName);
    this.node = target ? { ...target, ...node } : node;
    for (const key of Object.keys(this.node)) {
      if (key.startsWith(EXTENSION)) this.extensions.set(key.slice(EXTENSION.length), this.node[key] as Json);
    }
    this.type = stringAt(this.node, 'type') || undefined;
    this.properties = objectAt(this.node, 'properties');
    this.isStruct = Boolean(this.node.properties);
    this.isMap = Boolean(this.node.additionalProperties);
    this.format = stringAt(this.node, 'format');
    this.choices = this.node.enum ? listAt(this.node, 'enum') : undefined;
    this.open = this.extension('preserve-unknown-fields') === true || (belowOpen && !target);
    this.patchStrategies = stringAt(this.node, 'x-kubernetes-patch-strategy')?.split(',') ?? [];
    this.declaredShape = this.readShape();
    const keys = this.extension('list-map-keys') ?? [this.extension('patch-merge-key') ?? null];
    this.keys = this.declaredShape === 'keyed' && Array.isArray(keys) ? keys.filter((k) => typeof k === 'string') : [];
  }

  /** The value of `x-kubernetes-NAME`. */
  extension(name: string): Json | undefined {
    return this.extensions.get(name);
  }

  /** How a value merges here. One of the wrong type is a leaf. */
  shapeOf(value: Json | undefined): Shape {
    const shape = this.declaredShape ?? (isObject(value) ? 'map' : 'leaf');
    if (value === undefined || value === null) return shape;
    return (shape === 'map' ? isObject(value) : Array.isArray(value)) ? shape : 'leaf';
  }

  /** Whether this is a map or list that the schema declares to be owned and replaced whole. */
  get isAtomic(): boolean {
    return this.declaredShape === 'leaf' && (this.type === 'object' || this.type === 'array');
  }

  declares(key: string): boolean {
    return this.declared.has(key) || field(this.properties, key) !== undefined;
  }

  get declaredKeys(): string[] {
    return Object.keys(this.properties ?? {});
  }

  /** Whether server-side apply accepts this key here. */
  allows(key: string): boolean {
    return this.open || !this.properties || this.declares(key) || this.isMap;
  }

  /** The schema of a map key's value. A key that is not allowed reads as free-form. */
  field(key: string): Schema {
    let schema = this.declared.get(key);
    if (schema) return schema;
    const node = this.properties && objectAt(this.properties, key);
    if (!node) return (this.anyKey ??= this.other('additionalProperties'));
    this.declared.set(key, (schema = new Schema(node, this.components, this.open)));
    return schema;
  }

  get items(): Schema {
    return (this.anyItem ??= this.other('items'));
  }

  /** The path element of an item of this keyed list or set. Omitted key fields take their defaults. */
  elementOf(item: Json): string {
    if (this.declaredShape !== 'keyed') return valueElement(item);
    if (!isObject(item)) return this.keyOf(item);
    let element = this.elements?.get(item);
    if (element === undefined) (this.elements ??= new WeakMap()).set(item, (element = this.keyOf(item)));
    return element;
  }

  at(path: Path): Schema {
    return path.reduce<Schema>((schema, element) => {
      const name = nameOf(element);
      return name === undefined ? schema.items : schema.field(name);
    }, this);
  }

  /** The path of the field that holds a place in a document. It ends at the first leaf on the way. */
  pathOf(root: Json | undefined, [step, ...rest]: Pointer): Path {
    const shape = this.shapeOf(root);
    if (step === undefined || shape === 'leaf') return [];
    const child = at(root, step);
    if (typeof step === 'string') return [`f:${step}`, ...this.field(step).pathOf(child, rest)];
    return child === undefined ? [] : [this.elementOf(child), ...this.items.pathOf(child, rest)];
  }

  private keyOf(item: Json): string {
    const key: JsonObject = {};
    for (const name of this.keys) {
      const given = field(item, name);
      const value = given === undefined ? this.items.field(name).node.default : given;
      if (value !== undefined) key[name] = value;
    }
    return keyElement(key);
  }

  private other(name: 'items' | 'additionalProperties'): Schema {
    const node = this.node[name];
    return isObject(node) ? new Schema(node, this.components, this.open) : Schema.FREE;
  }

  private readShape(): Shape | undefined {
    if (this.typeName === RAW_EXTENSION) return 'leaf';
    if (this.type === 'object') return this.extension('map-type') === 'atomic' ? 'leaf' : 'map';
    if (this.type === undefined) return this.node.oneOf || this.extension('int-or-string') ? 'leaf' : undefined;
    if (this.type !== 'array') return 'leaf';
    const listType = this.extension('list-type');
    if (listType !== undefined) return listType === 'map' ? 'keyed' : listType === 'set' ? 'set' : 'leaf';
    if (!this.patchStrategies.includes('merge')) return 'leaf';
    return this.extension('patch-merge-key') ? 'keyed' : 'set';
  }
}
