import { claim, configMap, deployment, secret, yaml } from '../support/objects';
import { Dice } from './dice';
import type { Stage } from './stage';
import type { TeamUnit, Tool } from './tool';

const RBAC = 'rbac.authorization.k8s.io/v1';
const PLACES: Record<string, [prefix: string, plural: string]> = {
  ConfigMap: ['/api/v1', 'configmaps'],
  Secret: ['/api/v1', 'secrets'],
  PersistentVolumeClaim: ['/api/v1', 'persistentvolumeclaims'],
  Deployment: ['/apis/apps/v1', 'deployments'],
  Role: [`/apis/${RBAC}`, 'roles'],
};

/** The API paths that list every kind which a team deploys. */
export const LISTS = Object.values(PLACES).map((place) => place.join('/'));

const MAKERS: ((name: string) => any)[] = [
  (name) => configMap(name, { a: '1', b: '2' }),
  (name) => secret(name, { a: 'one' }),
  (name) => claim(name),
  (name) => deployment(name, { replicas: 2 }),
  (name) => ({ apiVersion: RBAC, kind: 'Role', metadata: { name }, rules: [ruleFor('pods')] }),
];

/** What one merge brings to one team. */
export interface Merge {
  /** Each edit in a few words. */
  edits: string[];
  /** Whether a definition that stays has changed. Its unit may then run before or after it learns of that. */
  changesDefinition: boolean;
}

/**
 * A part of the repository with a namespace of its own: a root unit, and the units that this deploys. Teams share
 * nothing, so one commit is a merge for each of them.
 */
export class Team {
  private readonly units: TeamUnit[] = [];
  private readonly dice: Dice;
  /** A definition that is dropped leaves its folder behind, so no unit fails only because its files went first. */
  private readonly left: TeamUnit[] = [];
  private names = 0;

  constructor(
    readonly name: string,
    seed: number,
    private readonly tool: Tool,
    private readonly url: string,
  ) {
    this.dice = new Dice(seed);
    this.addUnit();
    this.addUnit();
  }

  get root(): any {
    return this.definitionOf({ name: `${this.name}-root`, path: `${this.name}/units`, settings: {} });
  }

  /** By path from the top of the repository. */
  get files(): Record<string, string> {
    const definitions = this.units.map((unit) => [
      `${this.name}/units/${unit.name}.yaml`,
      yaml(this.definitionOf(unit)),
    ]);
    const manifests = [...this.units, ...this.left].flatMap((unit) => {
      const plain = unit.objects.map((object) => [`${object.metadata.name}.yaml`, yaml(object)]);
      const files = {
        'README.md': 'It keeps the folder in git.\n',
        ...(this.tool.filesOf?.(unit) ?? Object.fromEntries(plain)),
      };
      return Object.entries(files).map(([name, text]) => [`${unit.path}/${name}`, text]);
    });
    return Object.fromEntries([...definitions, ...manifests]);
  }

  owns({ namespace, name }: { namespace?: string; name: string }): boolean {
    return namespace === this.name || name.replace('sh.helm.release.v1.', '').startsWith(`${this.name}-`);
  }

  /** Edits the files. */
  merge(): Merge {
    const { dice } = this;
    if (!dice.oneIn(4)) {
      const edits = Array.from({ length: 1 + dice.below(3) }, () => this.editFiles());
      return { edits, changesDefinition: false };
    }
    const unit = dice.pick(this.units);
    const withFiles = dice.oneIn(3) ? [this.editFiles()] : [];
    const [edit, changesDefinition] = this.editDefinition(unit);
    return { edits: [...withFiles, edit], changesDefinition };
  }

  /** Now and then someone changes or deletes a live object. Says what was done. */
  async changeByHand(stage: Stage, live: any[]): Promise<string | undefined> {
    const { dice } = this;
    const own = live.filter(({ kind, metadata }) => metadata.namespace === this.name && kind in PLACES);
    // Both dice are thrown whatever the cluster holds, so that the edits that follow depend on the seed alone.
    const [acts, roll, how] = [dice.oneIn(4), dice.below(1000), dice.below(4)];
    const object = own[roll % own.length];
    if (!acts || !object) return undefined;
    const { kind, metadata } = object;
    const [prefix, plural] = PLACES[kind]!;
    const path = `${prefix}/namespaces/${this.name}/${plural}/${metadata.name}`;
    if (how === 0) {
      await stage.plane.request('DELETE', path);
      return `by hand, delete ${metadata.name}`;
    }
    const patches: Record<string, object> = {
      Deployment: { spec: { replicas: 5 } },
      ConfigMap: { data: how === 1 ? { a: 'by hand' } : { extra: 'by hand' } },
    };
    const patch = patches[kind] ?? { metadata: { labels: { seen: 'yes' } } };
    await stage.patch(path, patch, dice.pick(['kubectl-edit', 'operator']));
    return `by hand, patch ${metadata.name} with ${JSON.stringify(patch)}`;
  }

  private definitionOf(unit: Omit<TeamUnit, 'objects'>): any {
    return this.tool.definitionOf(unit, this.name, this.url);
  }

  private newName(start: string): string {
    return `${start}${++this.names}`;
  }

  private newObject(): any {
    const object = this.dice.pick(MAKERS)(this.newName('o'));
    object.metadata.namespace = this.name;
    return object;
  }

  private addUnit(): string {
    const name = this.newName(`${this.name}-u`);
    const unit = { name, path: `${this.name}/${name}`, settings: {}, objects: [1, 2, 3].map(() => this.newObject()) };
    for (let times = this.dice.below(3); times > 0; times--) this.tool.editSettings(unit.settings, this.dice);
    this.units.push(unit);
    return `add the unit ${name}`;
  }

  private editDefinition(unit: TeamUnit): [edit: string, staysChanged: boolean] {
    const roll = this.dice.below(10);
    const { name, path } = unit;
    if (roll === 0 && this.units.length < 3) return [this.addUnit(), false];
    if (roll === 1 && this.units.length > 1) {
      this.left.push(...this.units.splice(this.units.indexOf(unit), 1));
      return [`drop the unit ${name}`, true];
    }
    if (roll === 2) {
      unit.name = this.newName(`${this.name}-u`);
      return [`rename the unit ${name} to ${unit.name}`, true];
    }
    if (roll === 3) {
      unit.path = `${this.name}/${this.newName('folder')}`;
      return [`move the folder ${path} to ${unit.path}`, true];
    }
    return [`${name}: ${this.tool.editSettings(unit.settings, this.dice)}`, true];
  }

  private editFiles(): string {
    const { dice } = this;
    const unit = dice.pick(this.units);
    const roll = unit.objects.length === 0 ? 0 : dice.below(14);
    if (roll <= 1) {
      unit.objects.push(this.newObject());
      return `add ${unit.objects.at(-1).metadata.name} to ${unit.name}`;
    }
    const object = dice.pick(unit.objects);
    const { name } = object.metadata;
    if (roll <= 4) {
      const other = roll === 4 ? this.units.find((each) => each !== unit) : undefined;
      unit.objects.splice(unit.objects.indexOf(object), 1);
      other?.objects.push(object);
      return other ? `move ${name} to ${other.name}` : `remove ${name}`;
    }
    if (roll === 5) {
      object.metadata.name = this.newName('o');
      return `rename ${name} to ${object.metadata.name}`;
    }
    if (roll <= 7) {
      object.metadata.annotations = object.metadata.annotations ? undefined : dice.pick(this.tool.annotations);
      return `annotate ${name} with ${JSON.stringify(object.metadata.annotations ?? {})}`;
    }
    return `${name}: ${editValues(object, dice)}`;
  }
}

function editValues(object: any, dice: Dice): string {
  const value = String(dice.below(100));
  const { kind, spec } = object;
  if (kind === 'ConfigMap' || kind === 'Secret') {
    const key = dice.pick(['a', 'b', 'c']);
    const isRemoved = key in object.data && dice.oneIn(2);
    if (isRemoved) delete object.data[key];
    else object.data[key] = kind === 'Secret' ? Buffer.from(value).toString('base64') : value;
    return `${isRemoved ? 'remove' : 'set'} the key ${key}`;
  }
  if (kind === 'Role') {
    object.rules = dice.pick([['pods'], ['pods', 'secrets'], ['services']]).map(ruleFor);
    return 'other rules';
  }
  if (kind === 'Deployment' && dice.oneIn(2)) {
    spec.template.spec.containers[0].image = `shop:${value}`;
    return 'another image';
  }
  if (kind === 'Deployment') {
    spec.replicas = dice.pick([undefined, 2, 3]);
    return `replicas ${spec.replicas}`;
  }
  if (dice.oneIn(4)) {
    spec.accessModes = [spec.accessModes[0] === 'ReadWriteOnce' ? 'ReadWriteMany' : 'ReadWriteOnce'];
    return 'another access mode, which is immutable';
  }
  object.metadata.labels = dice.pick([undefined, { tier: value }, { tier: value }, { tier: 'not valid' }]);
  return `the labels ${JSON.stringify(object.metadata.labels ?? {})}`;
}

function ruleFor(resource: string): object {
  return { apiGroups: [''], resources: [resource], verbs: ['get'] };
}
