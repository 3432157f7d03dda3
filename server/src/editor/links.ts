// What the reference under the cursor points to.
import type { Outlook } from '../consequences/outlook';
import { Targets } from '../consequences/targets';
import type { Pointer } from '../engine/json';
import { identityOf, type KubeObject } from '../engine/object';
import {
  leadsTo,
  missingFrom,
  namedOf,
  type Part,
  partsIn,
  type Reference,
  referencesOf,
} from '../engine/references/references';
import { describe, pathTo } from '../findings/broken-reference';
import { listed, sentences } from '../findings/wording';
import type { Location, Manifest, Position } from '../manifest/manifest';
import { startsWith } from '../render/fields';
import { findLines } from '../render/missed-lines';
import type { PlanItem } from '../units/unit';
import type { Link } from './file';

/** What a check of an open file has found, as far as links need it. */
export interface LinkSources {
  items: readonly PlanItem[];
  /** By context. */
  outlooks: () => Promise<ReadonlyMap<string, Outlook>>;
  nearby?: () => Promise<readonly Manifest[]>;
}

/** One for each object that has a reference at this place. The cluster is asked only if there is any. */
export async function linksAt(file: string, position: Position, sources: LinkSources): Promise<Link[]> {
  const found = sources.items.flatMap(({ step: { assessment, context = '' }, manifest }) => {
    const [pointer] = manifest?.fieldsAt(file, position) ?? [];
    if (!assessment || !pointer) return [];
    const written = assessment.situation.manifest;
    if (assessment.isSecretAt(pathTo(assessment.schema, written, pointer))) return [];
    return referencesOf(written).flatMap((reference) => {
      const part = reference.parts.find((each) => startsWith(pointer, each.pointer));
      if (!part && !startsWith(pointer, reference.pointer)) return [];
      return [{ reference, part, context, here: identityOf(written).namespace }];
    });
  });
  if (found.length === 0) return [];
  const outlooks = await sources.outlooks();
  const links = found.map(async ({ reference, part, context, here }): Promise<Link[]> => {
    const outlook = outlooks.get(context);
    return outlook ? [await linkOf(reference, part, here, outlook, sources)] : [];
  });
  return (await Promise.all(links)).flat();
}

async function linkOf(
  reference: Reference,
  part: Part | undefined,
  here: string | undefined,
  outlook: Outlook,
  { items, nearby }: LinkSources,
): Promise<Link> {
  const { objects, unread } = await new Targets(outlook).of(reference, 'after');
  const inDeploy = objects.flatMap((object) => {
    const fate = outlook.fateOf(namedOf(object));
    return fate?.manifest ?? items.find(({ step }) => step === fate?.step)?.manifest ?? [];
  });
  const written =
    inDeploy.length > 0 ? inDeploy : ((await nearby?.()) ?? []).filter(({ object }) => leadsTo(reference, object));
  await findLines(written);
  const definitions = [...new Set(written)].map((manifest) => placeOf(manifest, part));
  const isThere = objects.length > 0 && (!part || missingFrom(objects, [part]).length === 0);
  const what = describe(reference, part, here);
  if (isThere) return { text: sentences(`Points to ${what}.`, whereItIs(reference, objects, outlook)), definitions };
  const lack = unread ? 'which cannot be read' : 'which the cluster will not have after this deploy';
  return { text: sentences(`Points to ${what}, ${lack}.`, reference.isOptional && 'It can do without.'), definitions };
}

function whereItIs({ selector }: Reference, objects: readonly KubeObject[], outlook: Outlook): string {
  if (selector) {
    const names = objects.map(identityOf).map(({ kind, name }) => `${kind} ${name}`);
    return `They are those of ${listed([...new Set(names)])}.`;
  }
  const fate = objects[0] && outlook.fateOf(namedOf(objects[0]));
  if (!fate) return 'It is in the cluster, and not part of this deploy.';
  const verbs: Record<string, string> = { create: 'creates it', change: 'changes it', unchanged: 'leaves it as it is' };
  return `This deploy ${verbs[fate.step?.outcome ?? ''] ?? 'applies it'}.`;
}

/** The line of the key or the port, or else that of the name. */
function placeOf(manifest: Manifest, part: Part | undefined): Location {
  const own = part && partsIn(manifest.object, part.type)?.find(({ value }) => value === part.value);
  const pointer: Pointer = own?.pointer ?? ['metadata', 'name'];
  return manifest.locate(pointer)[0];
}
