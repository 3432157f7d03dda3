import { at, objectAt, stringifyJson } from '../../engine/json';
import { annotation, identityOf, type KubeObject } from '../../engine/object';
import { isSecret } from '../../engine/secret';
import type { Manifest } from '../../manifest/manifest';
import { scalarsOf } from '../../render/fields';
import { FLUX_PREFIX } from './send/reconcile';

const CIPHER = 'ENC[AES256_GCM,';
/** What Kustomize adds to the name of a generated object. */
export const NAME_HASH = /-[245-9bcdfghkmt]{10}$/;

const ENCRYPTED =
  'Flux decrypts this object with SOPS, so its values are not known. It counts as present. To check it, pass the output of `sops -d` with `-f -`.';
const HASHED = 'This name ends in a hash of values that are encrypted with SOPS, so it is not known.';

/** A build as it is known without the keys: encrypted values are not, nor is a name that holds a hash of them. */
export function withUnknownValues(manifests: readonly Manifest[]): Manifest[] {
  const encrypted = new Set(manifests.filter(({ object }) => isEncrypted(object)));
  const hashed = [...encrypted].map(({ object }) => identityOf(object).name).filter((name) => NAME_HASH.test(name));
  return manifests.map((manifest) => {
    if (encrypted.has(manifest)) return { ...manifest, fragment: ENCRYPTED };
    const uses =
      hashed.length > 0 ? scalarsOf(manifest.object).filter(({ value }) => hashed.includes(String(value))) : [];
    if (uses.length === 0) return manifest;
    return { ...manifest, uncertain: uses.map(({ pointer }) => ({ pointer, why: HASHED })) };
  });
}

/** A Secret can also be generated from encrypted files, or hold one as a value. */
function isEncrypted(object: KubeObject): boolean {
  if (annotation(object, `${FLUX_PREFIX}/decrypt`)?.toLowerCase() === 'disabled') return false;
  if (at(object, 'sops', 'mac') !== undefined) return true;
  if (!isSecret(object)) return false;
  const decodes = (value: unknown): boolean =>
    typeof value === 'string' && Buffer.from(value, 'base64').includes(CIPHER);
  return Object.values(objectAt(object, 'data') ?? {}).some(decodes) || stringifyJson(object).includes(CIPHER);
}
