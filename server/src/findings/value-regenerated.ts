import { equal } from '../engine/json';
import { nameOf, type Path, valueAt } from '../engine/path';
import { isSecret } from '../engine/secret';
import type { Assessment } from './assessment';
import type { Descriptor, Found } from './finding';
import { fieldName, sentences } from './wording';

/**
 * The cause is a function such as `randAlphaNum` or `genCA`. A database that was set up with the old password then
 * refuses the new one.
 *
 * > `helm upgrade` will replace data.password with a new random value, as every upgrade of this chart does.
 *
 * Set the value in the chart's values, or have the chart use a Secret that it does not make. Under Helm and Flux a
 * chart can also keep the live value with `lookup`. An annotation of a pod template that changes like this only
 * restarts the pods, so there it is information.
 */
export const VALUE_REGENERATED: Descriptor<'value-regenerated'> = {
  code: 'value-regenerated',
  severity: 'warning',
  meaning: 'A chart draws a value at random, so each upgrade replaces the live one.',
  find: regenerated,
};

function regenerated({ situation, schema, applier, live, result }: Assessment): Found[] {
  if (!live || !result) return [];
  return (situation.random ?? []).flatMap((pointer): Found[] => {
    const written = schema.pathOf(situation.manifest, pointer);
    const path = isSecret(live) && nameOf(written[0]) === 'stringData' ? ['f:data', ...written.slice(1)] : written;
    const old = valueAt(live, path);
    if (old === undefined || equal(old, valueAt(result, path))) return [];
    const what = `${applier.subject} will replace ${fieldName(path)} with a new random value, as every upgrade of this chart does.`;
    if (isMetadata(path)) return [{ path, message: what, managers: [], severity: 'information' }];
    const message = sentences(
      what,
      "Whatever was set up with the old value stops working. Set it in the chart's values, or have the chart use an existing Secret.",
      applier.keepsRecord && 'A template can also keep the live value with `lookup`.',
    );
    return [{ path, message, managers: [] }];
  });
}

/** Charts put a random annotation into a pod template on purpose, so that each upgrade restarts the pods. */
function isMetadata(path: Path): boolean {
  return nameOf(path.at(-3)) === 'metadata';
}
