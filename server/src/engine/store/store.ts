import type { KubeObject } from '../object';
import type { Target, WriteResult } from '../write';
import { prepare } from './prepare';
import { withGeneration, withServerFields } from './server-fields';

/** The last part of every write. It takes a decoded object whose ownership is settled, and stores or refuses it. */
export function store(decoded: KubeObject, target: Target): WriteResult {
  const object = withGeneration(prepare(withServerFields(decoded, target), target), target);
  return { status: 'stored', object };
}
