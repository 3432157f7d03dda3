import { at, type Json, stringAt } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import { isSecret, SECRET_FIELDS, SHORTEST_TELLTALE } from '../../engine/secret';
import type { Manifest } from '../../manifest/manifest';
import { scalarsOf } from '../fields';
import type { Sources } from '../sources';
import type { Inputs } from './inputs';
import { everyKustomization, type Kustomization, type KustomizationPart, placesOf } from './kustomization';

/**
 * The secret values that a build reads. `written` are those of Secrets, as they are spelled there. `generated` are what
 * secret generators read, before base64. `patched` are what JSON patches put into the data of a Secret or a ConfigMap.
 */
export function secretsOf(
  top: Kustomization,
  inputs: Inputs,
  sources: Sources,
): Record<'written' | 'generated' | 'patched', string[]> {
  const documents = inputs.parts.flatMap((part) => inputs.of(part));
  const written = documents.flatMap(({ value }) => (at(value, 'kind') === 'Secret' ? valuesOf(value) : []));
  const patched = documents.flatMap(({ value, path }) =>
    SECRET_FIELDS.includes(path?.[0] ?? '') ? textsIn(value) : [],
  );
  const generated = everyKustomization(top).flatMap(({ document: { value }, parts }) => {
    const files = parts.flatMap((part) => (part.file && feedsSecret(part) ? sources.text(part.file) : []));
    const literals = placesOf(value, 'secretGenerator.*.literals.*').map((place) => stringAt(value, ...place) ?? '');
    const lines = [...literals, ...files.flatMap((text) => text.split(/\r?\n/))];
    const assigned = lines.map((line) => line.slice(line.indexOf('=') + 1));
    return [...files, ...assigned, ...assigned.map((text) => text.replace(/^(["'])(.*)\1$/, '$2'))];
  });
  return { written, generated, patched };
}

function feedsSecret({ owner, reference }: KustomizationPart): boolean {
  return /^secretGenerator$/i.test(String(reference.pointer[0])) || at(owner.value, 'kind') === 'SecretGenerator';
}

function valuesOf(secret: Json): string[] {
  return SECRET_FIELDS.flatMap((key) => textsIn(at(secret, key)));
}

function textsIn(value: Json | undefined): string[] {
  return scalarsOf(value).map((scalar) => String(scalar.value));
}

/**
 * The values of the Secrets that a build reads and leaves out, as a `local-config` one. `replacements` and `vars` can
 * copy them into other objects, spelled as the Secret has them.
 */
export function unseenSecrets(
  top: Kustomization,
  inputs: Inputs,
  sources: Sources,
  output: readonly KubeObject[],
): string[] {
  const copies = everyKustomization(top).some(({ document }) =>
    ['replacements', 'vars', 'transformers'].some((key) => at(document.value, key)),
  );
  if (!copies) return [];
  const { written, generated } = secretsOf(top, inputs, sources);
  const spellings = [...written, ...generated.map((text) => Buffer.from(text).toString('base64'))];
  const seen = new Set(output.filter(isSecret).flatMap(valuesOf));
  return [...new Set(spellings)].filter((text) => text.length >= 4 && !seen.has(text));
}

/** The fields of an object that hold one of these values. */
export function copiesIn(object: KubeObject, secrets: readonly string[]): Manifest['secrets'] {
  const within = (text: string): string[] =>
    secrets.filter((secret) => secret === text || (secret.length >= SHORTEST_TELLTALE && text.includes(secret)));
  const copies = (secrets.length > 0 ? scalarsOf(object) : []).filter(({ value }) => within(String(value)).length > 0);
  if (copies.length === 0) return undefined;
  return { fields: copies.map(({ pointer }) => pointer), values: copies.flatMap(({ value }) => within(String(value))) };
}
