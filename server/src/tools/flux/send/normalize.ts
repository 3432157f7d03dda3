import { at, isObject, listAt, objectAt, type Pointer, put, withValue } from '../../../engine/json';
import type { Kind } from '../../../engine/kind';
import { groupKindOf, identityOf, type KubeObject } from '../../../engine/object';
import { schemaOf } from '../../../engine/schema';
import { isSecret } from '../../../engine/secret';
import { BuiltInDecoder } from '../../../engine/store/decode-built-in';
import { Place } from '../../../engine/store/place';
import type { Problem } from '../../../engine/write';

const DEFINITION = 'CustomResourceDefinition.apiextensions.k8s.io';
const ROLES = ['Role.rbac.authorization.k8s.io', 'ClusterRole.rbac.authorization.k8s.io'];
/** Built into the server, but not into the client that Flux uses. */
const UNTYPED = [DEFINITION, 'APIService.apiregistration.k8s.io'];

const TEMPLATE = ['spec', 'template', 'spec'];
const POD_SPECS = new Map<string, Pointer>([
  ['Pod', ['spec']],
  ...['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps', 'ReplicaSet.apps', 'Job.batch'].map(
    (name): [string, Pointer] => [name, TEMPLATE],
  ),
  ['CronJob.batch', ['spec', 'jobTemplate', ...TEMPLATE]],
]);

/**
 * An object as Flux sends it. A built-in kind passes through its Go type, which drops unknown fields and most zero
 * values. One with a value of the wrong type goes as it is written.
 */
export function normalized(manifest: KubeObject, kind: Kind): KubeObject {
  const groupKind = groupKindOf(identityOf(manifest));
  if (ROLES.includes(groupKind)) return manifest;
  const typed = kind.builtIn && kind.root && !UNTYPED.includes(groupKind) ? throughType(manifest, kind) : undefined;
  const object = typed ? withoutStringData(withProtocols(typed, groupKind)) : manifest;
  const undated = withValue(object, ['metadata', 'creationTimestamp'], undefined);
  return groupKind === DEFINITION ? undated : withValue(undated, ['status'], undefined);
}

function throughType(manifest: KubeObject, kind: Kind): KubeObject | undefined {
  const problems: Problem[] = [];
  const typed = new BuiltInDecoder(kind, problems, false).decode(new Place(schemaOf(kind), manifest));
  return isObject(typed) && problems.every(({ cause }) => cause === 'unknown-field') ? typed : undefined;
}

/** The ports of init containers are left alone. */
function withProtocols(object: KubeObject, groupKind: string): KubeObject {
  const pod = POD_SPECS.get(groupKind);
  const containers = pod ? listAt(object, ...pod, 'containers').map((_, i) => [...pod, 'containers', i]) : [];
  return (groupKind === 'Service' ? [['spec']] : containers)
    .flatMap((holder) => listAt(object, ...holder, 'ports').map((_, i) => [...holder, 'ports', i, 'protocol']))
    .reduce((result, pointer) => (at(result, ...pointer) ? result : withValue(result, pointer, 'TCP')), object);
}

function withoutStringData(object: KubeObject): KubeObject {
  const plain = isSecret(object) ? objectAt(object, 'stringData') : undefined;
  if (!plain) return object;
  const data = { ...objectAt(object, 'data') };
  for (const [key, text] of Object.entries(plain)) put(data, key, Buffer.from(text as string).toString('base64'));
  return withValue({ ...object, data }, ['stringData'], undefined);
}
