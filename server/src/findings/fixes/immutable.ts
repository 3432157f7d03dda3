import { objectAt } from '../../engine/json';
import { identityOf } from '../../engine/object';
import { fieldPath, isWithin, type Path, valueAt } from '../../engine/path';
import type { Assessment } from '../assessment';
import type { Fix } from '../finding';
import { kubectlOn } from './commands';
import { matchLive } from './contested';
import type { Trial } from './trial';

const SELECTOR = fieldPath('spec', 'selector');
/** Deleting one of these can destroy data that no manifest brings back. */
const HOLDS_DATA = ['PersistentVolumeClaim', 'PersistentVolume', 'CustomResourceDefinition', 'Secret'];

/** For a change to a field that cannot change: give the change up, or make the object anew. */
export function mendImmutable(trial: Trial, path: Path): Fix[] {
  const alone = matchLive(trial, [path]);
  const labels = alone.length === 0 && isWithin(path, SELECTOR) ? labelsOutOfStep(trial.assessment) : [];
  const together = labels.length > 0 ? matchLive(trial, [path, ...labels]) : [];
  const titled = together.map((fix) => ({ ...fix, title: "Match the live selector, and the pods' labels with it" }));
  return [...alone, ...titled, ...trial.once('delete', () => deleteFirst(trial.assessment))];
}

/** A selector and its pods' labels are changed together, so they must go back together. */
function labelsOutOfStep({ live, situation: { manifest } }: Assessment): Path[] {
  const selected = Object.keys(objectAt(live, 'spec', 'selector', 'matchLabels') ?? {});
  const paths = selected.map((key) => fieldPath('spec', 'template', 'metadata', 'labels', key));
  return paths.filter((path) => valueAt(manifest, path) !== valueAt(live, path));
}

function deleteFirst(assessment: Assessment): Fix[] {
  const { situation, kind, live } = assessment;
  const identity = identityOf(situation.manifest);
  if (!live || !kind.builtIn || HOLDS_DATA.includes(identity.kind)) return [];
  if (!assessment.with({ target: { ...situation.target, live: undefined } }).result) return [];
  const pods = valueAt(live, fieldPath('spec', 'template')) === undefined ? '' : 'its pods stop until then, and ';
  const loss = `${pods}what only the cluster has of it is lost`;
  const title = `Copy the command that deletes the ${identity.kind}, so that the apply creates it again (${loss})`;
  return [{ title, preferred: false, command: kubectlOn(assessment, ['delete']) }];
}
