import type { Kind } from '../kind';
import type { KubeObject } from '../object';
import { schemaOf } from '../schema';
import type { Problem } from '../write';
import { BuiltInDecoder } from './decode-built-in';
import { CustomDecoder } from './decode-custom';
import { Place } from './place';

export interface Decoded {
  object: KubeObject;
  /** Values that the server cannot read (`wrong-type`), which are kept, and `unknown-field`s, which are dropped. */
  problems: Problem[];
}

/**
 * An object as it is once the server has read it into its real type: pruned, canonical and with defaults.
 * The `merged` object of a server-side apply takes another way in than the body of a `request`:
 * a custom resource is not pruned there, so its nulls reach validation.
 */
export function decode(kind: Kind, object: KubeObject, source: 'request' | 'merged' = 'request'): Decoded {
  const problems: Problem[] = [];
  const decoder = kind.builtIn
    ? new BuiltInDecoder(kind, problems)
    : new CustomDecoder(kind, problems, source === 'request');
  return { object: decoder.decode(new Place(schemaOf(kind), object)) as KubeObject, problems };
}

/** What a creation is compared with: the zero value of the kind's Go type, without defaults. */
export function emptyObject(kind: Kind): KubeObject {
  const empty = { apiVersion: kind.resource.apiVersion, kind: kind.resource.kind, metadata: {} };
  if (!kind.builtIn) return empty;
  return new BuiltInDecoder(kind, [], false).decode(new Place(schemaOf(kind), empty)) as KubeObject;
}
