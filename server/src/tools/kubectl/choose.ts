import { claimsOf } from '../../engine/claims';
import { at } from '../../engine/json';
import { entriesOf, type Entry } from '../../engine/managed-fields';
import { schemaOf } from '../../engine/schema';
import { LAST_APPLIED_PATH } from '../../engine/writes/last-applied';
import { shellText } from '../../findings/fixes/shell';
import { isPlaceholder } from '../../findings/managers';
import { Undecided } from '../../findings/not-checked';
import type { Candidate } from '../../plan/write';
import type { Choice, Lookup } from '../../units/tool';
import type { Applier } from '../send/applier';
import { defaultsIn, kubercNotes } from './kuberc';
import { kubectl, type KubectlFlags } from './send/apply';

const NAMING = [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']];

const NO_FORCE = '--force-conflicts has no effect: the object is taken to be applied client-side.';

export function chooseKubectl(lookup: Lookup): Choice {
  const { applier: tool, serverSide, fieldManager, forceConflicts, force } = lookup.options;
  const isInferred = tool === 'auto' || serverSide === 'auto';
  const asked = typeof serverSide === 'boolean' ? serverSide : undefined;
  const defaults = defaultsIn(lookup.kuberc);
  const applierOf = (usual: KubectlFlags | undefined): Applier =>
    kubectl({
      serverSide: asked ?? usual?.serverSide ?? false,
      manager: fieldManager ?? usual?.manager,
      force: forceConflicts ?? usual?.force,
      recreates: force,
      defaults,
    });
  const seen = isInferred
    ? appliersSeen(lookup, asked)
        .flatMap((flags) => asRunHere(flags, defaults))
        .map(applierOf)
    : [];
  const distinct = [...new Map(seen.map((each) => [each.subject, each])).values()];
  const style = isInferred && lookup.style ? asRunHere(lookup.style, defaults).at(-1) : undefined;
  const [applier = applierOf(style ?? defaults)] = distinct;
  const usesKuberc = defaults !== undefined && applier.subject === applierOf(defaults).subject;
  const isForceIdle = forceConflicts && !applier.serverSide;
  if (isForceIdle && !isInferred) {
    throw new Undecided(
      'bad-flags',
      'kubectl takes --force-conflicts only with --server-side. Add that, or drop this.',
    );
  }
  if (force && applier.serverSide && !isInferred) {
    throw new Undecided('bad-flags', 'kubectl does not take --force with --server-side. Drop one.');
  }
  const basis = !isInferred ? 'said' : distinct.length > 0 ? 'read' : 'guessed';
  return {
    applier,
    basis,
    style: basis === 'read' ? { serverSide: applier.serverSide, manager: applier.manager } : undefined,
    madeFrom: [defaults],
    candidates: distinct.length > 1 ? distinct.map(candidateOf) : undefined,
    notes: [...(isForceIdle ? [NO_FORCE] : []), ...(usesKuberc ? kubercNotes(lookup) : [])],
  };
}

/**
 * Of those who have applied the object: the one that owns most of the manifest's paths, then any other that owns
 * half of them. A hotfix that is forced can outweigh the pipeline, but an operator that applies a few fields is no rival.
 */
function appliersSeen({ manifest, target, options }: Lookup, serverSide: boolean | undefined): KubectlFlags[] {
  const fitsFlags = ({ manager, operation }: Entry): boolean =>
    (options.fieldManager ?? manager) === manager &&
    (serverSide === undefined || serverSide === (operation === 'Apply'));
  const hasApplied = ({ manager, operation, fields }: Entry): boolean =>
    manager !== 'kubectl-last-applied' && (operation === 'Apply' || fields.has(LAST_APPLIED_PATH));
  const writers = entriesOf(target.live).filter(({ subresource }) => !subresource);
  const applied = writers.filter(fitsFlags).filter(hasApplied);
  // The object's only manager is its applier, even if the manifest has replaced every field that it owns.
  if (writers.length === 1 || applied.length === 0) return applied.map(flagsOf);
  const claims = claimsOf(schemaOf(target.kind), manifest);
  const scored = applied.map((entry) => ({ entry, score: claims.intersect(entry.fields).paths().length }));
  // Nobody owns the fields that name an object, and in a small one they would outweigh the rest.
  const naming = NAMING.filter((pointer) => at(manifest, ...pointer) !== undefined);
  const half = (claims.paths().length - naming.length) / 2;
  const enough = Math.min(Math.max(...scored.map(({ score }) => score)), half);
  return scored
    .filter(({ entry, score }) => score >= enough && (score > 0 || entry.operation === 'Update'))
    .sort((a, b) => b.score - a.score)
    .map(({ entry }) => flagsOf(entry));
}

/**
 * What someone's command would be for this user. An applier that the kuberc describes is the user. A plain
 * `kubectl apply` may have been the user's or a pipeline's, so it stands for both.
 */
function asRunHere(seen: KubectlFlags, defaults: KubectlFlags | undefined): KubectlFlags[] {
  if (!defaults) return [seen];
  const [theirs, ours, plain] = [seen, defaults, { serverSide: false, manager: undefined }].map(
    ({ serverSide, manager }) => kubectl({ serverSide, manager }).subject,
  );
  if (theirs === ours) return [defaults];
  return theirs === plain ? [defaults, seen] : [seen];
}

/** A placeholder comes to own last-applied through other commands than an apply, so it is no name to apply under. */
function flagsOf({ manager, operation }: Entry): KubectlFlags {
  return operation === 'Apply'
    ? { serverSide: true, manager }
    : { serverSide: false, manager: isPlaceholder(manager) ? undefined : manager };
}

function candidateOf(applier: Applier): Candidate {
  const { words = [] } = applier;
  const flags = shellText(['--applier=kubectl', ...words.slice(2)]);
  return { applier, pin: { title: `It is applied with ${words.join(' ')}`, preferred: false, flags } };
}
