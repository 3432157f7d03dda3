import { ifPresent } from '../../engine/fact';
import { at, listAt, objectAt, type Pointer, stringAt } from '../../engine/json';
import { identityOf } from '../../engine/object';
import { InputError } from '../../manifest/input-error';
import type { Location, Manifest } from '../../manifest/manifest';
import type { Repository } from '../../units/tool';
import type { Definition } from '../../units/unit';
import { textsIn } from '../texts';

export type Variable =
  /** `place` is the line that sets it, if that is in the checkout and may be shown. */
  | { value: string; isSecret: boolean; place?: Location }
  /** A sentence on why the value is not known. */
  | { unknown: string };

/** What a Kustomization's `postBuild` gives. */
export interface VariableScope {
  variables: Map<string, Variable>;
  /** Set if a source could not be read, so that a variable that is not in the map may still have a value. */
  unknown?: string;
  /** The files in which the sources are written. */
  files: string[];
}

const POST_BUILD = ['spec', 'postBuild'];

export async function scopeOf({ object, manifest }: Definition, repository: Repository): Promise<VariableScope> {
  const scope: VariableScope = { variables: new Map(), files: [] };
  const { namespace } = identityOf(object);
  for (const [i, reference] of listAt(object, ...POST_BUILD, 'substituteFrom').entries()) {
    const [kind = '', name = ''] = [stringAt(reference, 'kind'), stringAt(reference, 'name')];
    const found = await repository.find(kind, namespace, name);
    if (found.is === 'absent' && at(reference, 'optional') !== true) {
      const message = `Flux cannot substitute from the ${kind} ${name}: it is neither in the checkout nor in the cluster. Add it, or mark it as optional.`;
      throw new InputError(message, manifest?.locate([...POST_BUILD, 'substituteFrom', i])[0]);
    }
    if (found.is === 'present') await addSource(scope, found.value, repository);
    if (found.is !== 'unreadable') continue;
    scope.unknown = `The ${kind} ${name} cannot be read. ${found.message}`;
    scope.variables.clear();
  }
  for (const [name, value] of Object.entries(objectAt(object, ...POST_BUILD, 'substitute') ?? {})) {
    const pointer = [...POST_BUILD, 'substitute', name];
    scope.variables.set(name, variable(typeof value === 'string' ? value : '', false, manifest, pointer));
  }
  const bad = [...scope.variables.keys()].find((name) => !/^[A-Za-z_]\w*$/.test(name));
  if (bad === undefined) return scope;
  const message = `Flux refuses the variable name ${JSON.stringify(bad)}. Use only letters, digits and _, and no digit first.`;
  throw new InputError(message, manifest?.locate([...POST_BUILD, 'substitute', bad])[0]);
}

/** An object that is encrypted in the checkout gives its names, and the cluster's copy gives their values. */
async function addSource(scope: VariableScope, { object, manifest }: Definition, { world }: Repository): Promise<void> {
  const { kind, namespace, name } = identityOf(object);
  if (manifest) scope.files.push(manifest.locate([])[0].file);
  const isHidden = manifest?.fragment !== undefined;
  const plain = isHidden ? ifPresent(await world.get(kind, namespace, name)) : object;
  const isRecorded = kind === 'Secret' && world.cluster.recordedAt !== undefined && (isHidden || !manifest);
  const values = textsIn(isRecorded ? undefined : plain);
  for (const key of textsIn(object).keys()) {
    const value = values.get(key);
    const unknown = `Its value in the ${kind} ${name} ${isRecorded ? 'is in no snapshot' : 'is encrypted, and cannot be read from the cluster'}.`;
    scope.variables.set(
      key,
      value === undefined ? { unknown } : variable(value, kind === 'Secret' || isHidden, manifest, ['data', key]),
    );
  }
}

/** A value that was itself filled in from a Secret stays secret. */
function variable(text: string, isSecret: boolean, holder: Manifest | undefined, pointer: Pointer): Variable {
  const inherits = holder?.secrets?.values.some((secret) => text.includes(secret)) === true;
  const value = text.replaceAll('\n', '');
  return isSecret || inherits ? { value, isSecret: true } : { value, isSecret, place: holder?.locate(pointer)[0] };
}
