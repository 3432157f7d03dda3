import { claimsOf } from '../../engine/claims';
import { entriesOf, type Entry } from '../../engine/managed-fields';
import { schemaOf } from '../../engine/schema';
import { LAST_APPLIED_PATH } from '../../engine/writes/last-applied';
import { shellText } from '../../findings/fixes/commands';
import { notChecked } from '../../findings/not-checked';
import { listed } from '../../findings/wording';
import { kubectl, type KubectlFlags } from '../../tools/kubectl/send/apply';
import { type Choice, type Lookup, Undecided } from './lookup';

/** These come to own last-applied through other commands than an apply, so they are no name to apply under. */
const BYSTANDERS = /^(kubectl(-.*)?|before-first-apply|ancient-changes)$/;

const NO_FORCE = '--force-conflicts has no effect: the object is taken to be applied client-side.';

export function chooseKubectl(lookup: Lookup): Choice {
  const { applier, serverSide, fieldManager, forceConflicts } = lookup.options;
  const inferred = applier === 'auto' || serverSide === 'auto';
  const asked = typeof serverSide === 'boolean' ? serverSide : undefined;
  const usual = inferred ? infer(lookup, asked) : undefined;
  const flags = {
    serverSide: asked ?? usual?.serverSide ?? false,
    manager: fieldManager ?? usual?.manager,
    force: forceConflicts,
  };
  if (forceConflicts && !flags.serverSide) {
    if (inferred) return { applier: kubectl(flags), inferred, notes: [NO_FORCE] };
    throw new Undecided(
      notChecked('bad-flags', 'kubectl takes --force-conflicts only with --server-side. Add that, or drop this.'),
    );
  }
  return { applier: kubectl(flags), inferred };
}

/** Of those who have applied the object, the one that owns most of the manifest's paths. */
function infer({ manifest, target, options }: Lookup, serverSide: boolean | undefined): KubectlFlags | undefined {
  const fitsFlags = ({ manager, operation }: Entry): boolean =>
    (options.fieldManager ?? manager) === manager &&
    (serverSide === undefined || serverSide === (operation === 'Apply'));
  const applied = entriesOf(target.live)
    .filter(fitsFlags)
    .filter(
      ({ manager, operation, subresource, fields }) =>
        !subresource && manager !== 'kubectl-last-applied' && (operation === 'Apply' || fields.has(LAST_APPLIED_PATH)),
    );
  // The object's only manager is its applier, even if the manifest has replaced every field that it owns.
  const isAlone = entriesOf(target.live).filter(({ subresource }) => !subresource).length === 1;
  if (isAlone) return applied.map(flagsOf)[0];
  const claims = applied.length > 0 ? claimsOf(schemaOf(target.kind), manifest) : undefined;
  const scores = applied.map(({ fields }) => claims?.intersect(fields).paths().length ?? 0);
  const best = Math.max(0, ...scores);
  const leaders = applied.filter((entry, i) => scores[i] === best && (best > 0 || entry.operation === 'Update'));
  const candidates = [...new Map(leaders.map(flagsOf).map((flags) => [kubectl(flags).subject, flags])).values()];
  if (candidates.length > 1) throw ambiguous(candidates);
  return candidates[0];
}

function flagsOf({ manager, operation }: Entry): KubectlFlags {
  return operation === 'Apply'
    ? { serverSide: true, manager }
    : { serverSide: false, manager: BYSTANDERS.test(manager) ? undefined : manager };
}

function ambiguous(candidates: KubectlFlags[]): Undecided {
  const appliers = candidates.map(kubectl);
  const why = `${listed(appliers.map(({ subject }) => subject))} own as much of this manifest as each other. Say which one applies it.`;
  const advice = appliers.map(({ subject, words = [] }) => ({
    title: `It is applied with ${subject.replaceAll('`', '')}`,
    preferred: false,
    flags: shellText(['--applier=kubectl', ...words.slice(2)]),
  }));
  return new Undecided({ ...notChecked('ambiguous', why), advice });
}
