import { equal, field, isEmpty, isObject } from '../engine/json';
import { entriesOf, type Entry } from '../engine/managed-fields';
import { groupKindOf } from '../engine/object';
import { nameOf, type Path, samePath } from '../engine/path';
import { type Assessment, REPLICAS } from './assessment';
import { dropped, dropsNothing, type Evidence } from './dropped';
import type { Descriptor, Found } from './finding';
import { putBack } from './fixes/contested';
import { removeLeftover } from './fixes/leftover';
import { managersOf, relationOf } from './managers';
import type { Part } from './parts';
import { fieldName, showValue } from './wording';

const HALFWAY =
  'the move to server-side apply stops with a warning, because the server refuses the step that prunes. The next apply of this file will fail';

interface Leftover {
  path: Path;
  /** The part that is owned: for a key inside an atomic map, the map. */
  owned: Part;
  evidence: Evidence;
}

/**
 * It is only information if an earlier identity set the field.
 *
 * > `kubectl apply --server-side` will leave data.debug ("true") in place, though the manifest lacks it: it is kept by
 * > a manual `kubectl edit` (kubectl-edit).
 *
 * Client-side, set the field to `null`. Otherwise run the patch that removes it. `replicas` is not reported once an
 * autoscaler or a scale has it, since that is the reason for dropping it.
 */
export const FIELD_LEFT_BEHIND: Descriptor<'field-left-behind'> = {
  code: 'field-left-behind',
  severity: 'warning',
  meaning: 'A field that the manifest dropped stays in the cluster.',
  find: leftBehind,
  passing: true,
  followsFixes: true,
  hazard: 'leaves behind',
};

function leftBehind(assessment: Assessment): Found[] {
  const result = assessment.live && assessment.part('result');
  if (!result || dropsNothing(assessment)) return [];
  return leftovers(assessment, result, assessment.part('wanted')).map(({ path, owned, evidence }) => {
    const keepers = keepersOf(assessment, owned);
    const value = assessment.isSecretAt(path) ? '' : ` (${showValue(assessment.shown('result', path))})`;
    return {
      severity: evidence === 'applied' ? 'warning' : 'information',
      path,
      message: `${assessment.applier.subject} will leave ${fieldName(path)}${value} in place, though the manifest lacks it: ${cause(assessment, path, keepers)}.`,
      managers: managersOf(keepers),
      fixes: (trial) => [...removeLeftover(trial, path), ...putBack(trial, path)],
    };
  });
}

function leftovers(assessment: Assessment, result: Part, wanted: Part | undefined): Leftover[] {
  if (equal(result.value, wanted?.value) || isSetByServer(assessment, result)) return [];
  const live = assessment.part('live', result.path);
  if (!live) return [];
  if (result.isCollection || (wanted && !result.isLeaf)) {
    return [...result.children].flatMap(([element, child]) =>
      leftovers(assessment, child, wanted?.children.get(element)),
    );
  }
  if (wanted && assessment.sets(result.path)) return leftoverKeys(assessment, result, wanted);
  if ((result.isLeaf && !equal(result.value, live.value)) || isHandedOver(assessment, live)) return [];
  const evidence = dropped(assessment, live);
  if (!evidence) return [];
  // A struct may stay for the sake of other managers' fields alone, with all of the applier's own gone.
  const stays = result.isLeaf
    ? !isEmpty(result.value) || !wanted
    : result.leaves().some((leaf) => dropped(assessment, leaf));
  return stays ? [{ path: result.path, owned: live, evidence }] : [];
}

/** A client-side apply merges key by key into a map that is owned as one value, such as a Service's selector. */
function leftoverKeys(assessment: Assessment, result: Part, wanted: Part): Leftover[] {
  const live = assessment.part('live', result.path);
  if (!live || !isObject(result.value) || assessment.applier.serverSide) return [];
  const recorded = assessment.part('record', result.path)?.value;
  // Once the applier has written the map, its entry covers other people's keys too.
  const inherited = assessment.owners(live, 'earlier').length > 0;
  return Object.keys(result.value).flatMap((key): Leftover[] => {
    if (field(wanted.value, key) !== undefined) return [];
    const evidence = field(recorded, key) !== undefined ? 'applied' : inherited ? 'inherited' : undefined;
    return evidence ? [{ path: [...result.path, `f:${key}`], owned: live, evidence }] : [];
  });
}

/** No apply sets or removes a Namespace's finalizers. */
function isSetByServer({ kind }: Assessment, { path }: Part): boolean {
  return path[0] === 'f:spec' && groupKindOf(kind.resource) === 'Namespace';
}

// Leaving replicas to whoever scales the object is the reason for dropping it.
function isHandedOver(assessment: Assessment, live: Part): boolean {
  if (!samePath(live.path, REPLICAS)) return false;
  const scaled = assessment.owners(live, 'other').some(({ subresource }) => subresource === 'scale');
  return scaled || assessment.situation.autoscalers.length > 0;
}

function keepersOf(assessment: Assessment, { path }: Part): Entry[] {
  const owning = (entries: readonly Entry[]): Entry[] =>
    entries.filter((entry) => !entry.fields.at(path).isEmpty && relationOf(entry, assessment.applier) !== 'self');
  return owning(entriesOf(assessment.applier.serverSide ? assessment.result : assessment.live));
}

function cause(assessment: Assessment, path: Path, keepers: Entry[]): string {
  const { applier, prediction } = assessment;
  const name = nameOf(path.at(-1));
  if (name === 'serviceAccountName') return 'the server refills it from the deprecated serviceAccount field';
  if (prediction.leavesAlone && assessment.part('record', path)) return prediction.leavesAlone;
  if (assessment.alias(path) && (keepers.length === 0 || assessment.part('record', assessment.alias(path)))) {
    return 'it was written through stringData, and no apply takes such a key out of data';
  }
  const who = keepers.length > 0 ? assessment.name(managersOf(keepers)) : undefined;
  const unowned = entriesOf(assessment.live).every(({ fields }) => fields.at(path).isEmpty);
  if (applier.serverSide && who) return `it is kept by ${who}`;
  if (prediction.stopsHalfway && !unowned) return HALFWAY;
  if (applier.serverSide) {
    return unowned ? 'nobody owns it, and a server-side apply prunes only what it owned' : 'the server carries it over';
  }
  if (assessment.part('record', path)) return 'the server carries it over';
  const record = applier.keepsRecord ? 'the release record' : 'last-applied';
  return `${who ? `it was set by ${who}, and ` : ''}a client-side apply deletes only what is in ${record}`;
}
