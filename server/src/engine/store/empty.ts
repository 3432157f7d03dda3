import type { Kind } from '../kind';
import type { KubeObject } from '../object';
import { schemaOf } from '../schema';
import { BuiltInDecoder } from './decode-built-in';
import { Place } from './place';

/** What a creation is compared with: the zero value of the kind's Go type, without defaults. */
export function emptyObject(kind: Kind): KubeObject {
  const empty = { apiVersion: kind.resource.apiVersion, kind: kind.resource.kind, metadata: {} };
  if (!kind.builtIn) return empty;
  return new BuiltInDecoder(kind, [], false).decode(new Place(schemaOf(kind), empty)) as KubeObject;
}
