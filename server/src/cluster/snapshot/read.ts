import { codeOf, megabytes, readTextUpTo } from '../../bytes/bytes';
import { at, isObject, type Json, type JsonObject, objectAt, parseJson, stringAt } from '../../engine/json';
import { Unavailable } from '../cluster';
import { FORMAT, RECORDED_FAILURES, type Snapshot, VERSION } from './format';

export async function readSnapshot(file: string, limit: number): Promise<Snapshot> {
  const bad = (how: string, next = 'Record it again with `applylens snapshot`.'): Unavailable =>
    new Unavailable('bad-snapshot', `The snapshot ${file} ${how}. ${next}`);
  const text = await readTextUpTo(file, limit).catch((error: unknown) => {
    throw bad(codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${codeOf(error)})`, 'Check the path.');
  });
  if (text === undefined) {
    throw bad(`is larger than the limit of ${megabytes(limit)}`, 'Record fewer manifests in one snapshot.');
  }
  let content: Json;
  try {
    content = parseJson(text);
  } catch {
    throw bad('is not valid JSON');
  }
  const version = at(content, 'version');
  if (stringAt(content, 'format') !== FORMAT) throw bad('is not an Apply Lens snapshot');
  if (typeof version === 'number' && version > VERSION) {
    throw bad(`has format version ${version}, and this release reads up to ${VERSION}`, 'Update Apply Lens.');
  }
  const damage = version === VERSION ? damageIn(content) : 'version';
  if (damage) throw bad(`is damaged at ${JSON.stringify(damage.slice(0, 200))}`);
  return content as unknown as Snapshot;
}

/** Names the first part that does not have its shape. */
function damageIn(content: Json): string | undefined {
  const contexts = objectAt(content, 'contexts');
  if (Number.isNaN(Date.parse(stringAt(content, 'recordedAt') ?? ''))) return 'recordedAt';
  if (!contexts) return 'contexts';
  for (const [name, recording] of Object.entries(contexts)) {
    const [answers, components] = [objectAt(recording, 'answers'), objectAt(recording, 'components')];
    if (!answers || !components || !stringAt(recording, 'namespace')) return name;
    const damaged = Object.entries(answers).find(([key, entry]) => !isRecorded(key, entry, components));
    if (damaged) return damaged[0];
  }
  return undefined;
}

function isRecorded(key: string, entry: Json, components: JsonObject): boolean {
  if (RECORDED_FAILURES.some((reason) => reason === at(entry, 'failure'))) return true;
  const value = at(entry, 'value');
  switch (key.split(' ')[0]) {
    case 'version':
      return isVersion(value);
    case 'apiVersions':
      return isStrings(value);
    case 'resource':
      return value === null || isResource(value);
    case 'kind': {
      const root = at(value, 'root');
      const rooted = root === undefined || (typeof root === 'string' && isObject(at(components, root)));
      const described = isResource(at(value, 'resource')) && typeof at(value, 'builtIn') === 'boolean';
      return rooted && described && isVersion(at(value, 'server'));
    }
    case 'object':
      return value === null || isNamed(value);
    case 'list':
      return Array.isArray(value) && value.every(isNamed);
    default:
      return true; // A later release may record more.
  }
}

function isResource(value: Json | undefined): boolean {
  return (
    ['apiVersion', 'kind', 'plural'].every((key) => stringAt(value, key)) &&
    ['subresources', 'servedAt'].every((key) => isStrings(at(value, key))) &&
    isStrings(at(value, 'aliases') ?? []) &&
    typeof at(value, 'namespaced') === 'boolean'
  );
}

function isVersion(value: Json | undefined): boolean {
  return ['major', 'minor', 'patch'].every((key) => typeof at(value, key) === 'number');
}

function isStrings(value: Json | undefined): boolean {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

function isNamed(value: Json | undefined): boolean {
  return stringAt(value, 'metadata', 'name') !== undefined;
}
