import type { KubeObject } from '../../engine/object';
import type { Scope } from '../http/paths';
import type { Transport } from '../http/transport';
import { keyOf, listAll, sorted } from '../live/objects';
import { type Answer, reloadAll } from './answer';
import type { Subject } from './feed';

/** Keeps the answer to a `list` up to date. */
export function listSubject(transport: Transport, scope: Scope, answer: Answer): Subject {
  return {
    scope,
    sync: async () => {
      const { items, version } = await listAll(transport, scope);
      answer.set(items);
      return version;
    },
    read: () => reloadAll([answer]),
    changed: (object, deleted) => {
      const key = keyOf(object);
      const others = (answer.value as KubeObject[]).filter((item) => keyOf(item) !== key);
      answer.set(deleted ? others : sorted([...others, object]));
    },
    lost: (cause, since) => answer.fail(cause, since),
  };
}
