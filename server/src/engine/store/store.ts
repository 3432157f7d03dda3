import type { KubeObject } from '../object';
import type { Target, WriteResult } from '../write';
import { prepare } from './prepare';
import { withGeneration, withServerFields } from './server-fields';
import { validate } from './validation/validate';

/** The last part of every write. It takes a decoded object whose ownership is settled, and stores or refuses it. */
export function store(decoded: KubeObject, target: Target): WriteResult {
  const object = withGeneration(prepare(withServerFields(decoded, target), target), target);
  const problems = validate(object, target);
  return problems.length ? { status: 'invalid', problems, merged: object } : { status: 'stored', object };
}
