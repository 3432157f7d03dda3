import type { Pointer } from '../engine/json';
import { identityOf } from '../engine/object';
import { isSecret, SHORTEST_TELLTALE } from '../engine/secret';
import type { Manifest } from '../manifest/manifest';
import { scalarsOf } from '../render/fields';
import { textsIn } from '../render/helm/secrets';
import type { Definition, Rendered } from '../units/unit';

/** The keys under which a definition hands values to what it deploys. */
const HANDING = /^(values|valuesObject|parameters|substitute|elements)$/;

/**
 * An Application or a HelmRelease is an object of its parent's too. The values in it that end in a Secret of its own
 * unit are hidden there. This changes the contents of the parents.
 */
export function hideHandedSecrets(units: readonly Rendered[]): void {
  const generators = new Map<Definition, Definition | undefined>(
    units.flatMap(({ unit, contents }) => (contents.defines ?? []).map((each) => [each, unit.deployedBy] as const)),
  );
  const handed = new Map<Manifest, string[]>();
  for (const { unit, contents } of units) {
    const holder = unit.deployedBy && (generators.get(unit.deployedBy) ?? unit.deployedBy).manifest;
    const texts = contents.manifests.flatMap(({ object }) => (isSecret(object) ? textsIn(object) : []));
    if (holder && texts.length > 0) handed.set(holder, [...(handed.get(holder) ?? []), ...texts]);
  }
  for (const rendered of units) {
    if (!rendered.contents.manifests.some((manifest) => handed.has(manifest))) continue;
    const manifests = rendered.contents.manifests.map((manifest) => hiding(manifest, handed.get(manifest) ?? []));
    rendered.contents = { ...rendered.contents, manifests };
  }
}

function hiding(manifest: Manifest, secrets: readonly string[]): Manifest {
  const holds = (text: string, part: string): boolean => part.length >= SHORTEST_TELLTALE && text.includes(part);
  const isHanded = (pointer: Pointer): boolean => pointer.some((step) => HANDING.test(String(step)));
  const { name } = identityOf(manifest.object);
  const fields = (secrets.length > 0 ? scalarsOf(manifest.object) : [])
    .filter(({ pointer, value }) => typeof value !== 'boolean' && value !== name && isHanded(pointer))
    .filter(({ value }) => {
      const text = String(value);
      // Values can be YAML in a string, where a short one shows by standing after a key.
      const isInText = (secret: string): boolean => holds(text, secret) || text.includes(`: ${secret}\n`);
      return secrets.some((secret) => secret !== '' && (secret === text || holds(secret, text) || isInText(secret)));
    })
    .map(({ pointer }) => pointer);
  if (fields.length === 0) return manifest;
  const value = { fields: [...(manifest.secrets?.fields ?? []), ...fields], values: manifest.secrets?.values ?? [] };
  return Object.create(manifest, { secrets: { value } }) as Manifest;
}
