import { at, type Json, type Pointer, withValue } from '../engine/json';
import { identityOf, type KubeObject } from '../engine/object';
import { isWithin } from '../engine/path';
import { isSecret } from '../engine/secret';
import type { Manifest } from '../manifest/manifest';
import { fragmentReason } from '../manifest/objects';
import { isCipherText, isEncrypted, NAME_HASH, placeholderFor } from '../render/encrypted';
import { scalarsOf } from '../render/fields';
import { type ObjectAnswer, planObject, type ObjectRequest } from './object';

/** Whether an object is not applied as it stands only because some of its values are encrypted with SOPS. */
export function hasPartsInClear({ object, fragment }: Manifest): boolean {
  if (!fragment || !isEncrypted(object) || fragmentReason(withValue(object, ['sops'], undefined))) return false;
  const identity = identityOf(object);
  return !Object.values(identity).some(isCipherText) && !NAME_HASH.test(identity.name);
}

/**
 * An encrypted object is `not-checked`, with the findings on its parts in clear. Those come from predicting it with
 * stand-ins for its encrypted values. That prediction is then dropped, so that no stand-in is shown or fixed.
 */
export async function planEncrypted(request: ObjectRequest): Promise<ObjectAnswer> {
  const { job } = request;
  const { step: halt } = await planObject(request);
  const { object, holes } = withHoles(job.manifest.object);
  const predict = (live: KubeObject | undefined): Promise<ObjectAnswer> => {
    const filled = holes.reduce(
      (result, { pointer, value }) => withValue(result, pointer, at(live, ...pointer) ?? value),
      object,
    );
    const manifest = Object.assign(Object.create(job.manifest) as Manifest, { object: filled, fragment: undefined });
    return planObject({ ...request, job: { ...job, manifest, options: { ...job.options, dryRun: false } } });
  };
  const first = await predict(undefined);
  const { step } = first.site?.live ? await predict(first.site.live) : first;
  if (!step.assessment || halt.type !== 'none') return { step: halt };
  const { schema, situation } = step.assessment;
  const paths = holes.map(({ pointer }) => schema.pathOf(situation.manifest, pointer));
  const findings = step.findings
    .filter(({ path }) => path.length > 0 && !paths.some((hole) => isWithin(path, hole) || isWithin(hole, path)))
    .map((finding) => ({ ...finding, advice: undefined }));
  const outcome =
    step.outcome === 'rejected' && findings.some(({ severity }) => severity === 'error') ? 'rejected' : 'unknown';
  return {
    step: {
      ...halt,
      identity: step.identity,
      context: step.context,
      outcome,
      findings: [...findings, ...halt.findings],
    },
  };
}

/** The object without SOPS's own key, and each place whose value is not known, with a value that would fit there. */
function withHoles(encrypted: KubeObject): { object: KubeObject; holes: { pointer: Pointer; value: Json }[] } {
  let object = withValue(encrypted, ['sops'], undefined);
  if (isSecret(object) && !object.data && !object.stringData) {
    return { object, holes: [{ pointer: ['data'], value: {} }] };
  }
  const holes = scalarsOf(object).flatMap(({ pointer, value }) => {
    const [first, ...rest] = pointer;
    const isData = isSecret(object) && first === 'data';
    if (!isCipherText(value) && !(isData && isCipherText(Buffer.from(String(value), 'base64').toString()))) return [];
    if (!isSecret(object) || first !== 'stringData') return [{ pointer, value: placeholderFor(String(value)) }];
    // The server stores these under `data`.
    object = withValue(object, pointer, undefined);
    return [{ pointer: ['data', ...rest], value: placeholderFor('') }];
  });
  return { object, holes };
}
