import type { JsonObject } from '../../engine/json';
import { entriesOf, type Entry } from '../../engine/managed-fields';
import { annotation, type KubeObject } from '../../engine/object';
import { isWithin, type Path, valueAt } from '../../engine/path';
import { RELEASE_NAME, RELEASE_NAMESPACE } from '../../tools/helm/send/upgrade';
import { kubectl } from '../../tools/kubectl/send/apply';
import { kubectlReplace } from '../../tools/kubectl/send/imperative';
import { marksIn, withMarks } from '../../tools/send/marks';
import { isBulky } from '../difference';
import type { Fix } from '../finding';
import { counted, fieldName, listed, showValue } from '../wording';
import { afterPatch, applyCommand, operationsAt, patchCommand } from './commands';
import { isWrittenBack } from './hand-over';
import { NOBODY, patchTo } from './patch';
import { disown, type Rewrite } from './rewrites';
import { NO_CHANGE } from './titles';
import type { Trial } from './trial';

/** Ends one conflict without forcing the others, where the owner is a person who set the field by hand. */
export function takeFromOwners(trial: Trial, path: Path, owners: readonly Entry[]): Fix[] {
  const { assessment } = trial;
  if (!assessment.live || isWrittenBack(assessment, [path])) return [];
  const rewrite = disown(owners, [path]);
  const patch = patchTo(assessment, rewrite(assessment.live));
  // The field's own finding may change, as to `drift-reverted`, so only the rest of the object is held to the trial.
  const after = patch && trial.attempt([], { live: patch.live })?.after;
  if (!after) return [];
  const changes = !after.result || after.changes.some((each) => isWithin(each.path, path) || isWithin(path, each.path));
  const value = after.shown('result', path);
  const isShown = !assessment.isSecretAt(path) && !isBulky(value) && value !== undefined;
  const then = changes ? `. The next apply then sets it back${isShown ? ` to ${showValue(value)}` : ''}` : '';
  const who = listed([...new Set(owners.map(({ manager }) => manager))]);
  const what = `${fieldName(path)} from ${who} ${NO_CHANGE}${then}`;
  const inScript = { title: `Take ${what}`, rewrite };
  return [{ title: `Copy the command that takes ${what}`, preferred: !changes, command: patch.command, inScript }];
}

/** Forcing is only ever a command to copy, so that the editor does not turn green while the pipeline still fails. */
export function force({ assessment, triesEdits }: Trial, paths: readonly Path[]): Fix[] {
  // Past a report's budget, the title says what the conflicts alone show.
  const forced = triesEdits ? assessment.forced : undefined;
  const command = (!forced || forced.result) && applyCommand(assessment, assessment.applier.forced?.().words);
  if (!command) return [];
  const [path = []] = paths;
  const [before, after] = [
    assessment.shown('live', path),
    forced?.shown('result', path) ?? assessment.shown('sent', path),
  ];
  const plain = paths.length === 1 && !assessment.isSecretAt(path) && !isBulky(before) && !isBulky(after);
  const takes = paths.length === 1 ? 'takes the field' : `takes ${counted(paths.length, 'field')}`;
  const pruned = forced?.changes.filter(({ type }) => type === 'removed').length ?? 0;
  const effects = [
    plain && before !== after && `${showValue(before)} → ${showValue(after)}`,
    takes,
    pruned > 0 && `deletes ${counted(pruned, 'field')}`,
    !forced && 'not tried for what else it changes',
  ];
  return [
    {
      title: `Copy the command with --force-conflicts (${effects.filter(Boolean).join(', ')})`,
      preferred: false,
      command,
      forcesAll: true,
    },
  ];
}

/** For what a client-side `kubectl apply` cannot do: the first other kubectl command that does it. */
export function otherWayToApply(trial: Trial, path: Path): Fix[] {
  const { assessment } = trial;
  const { serverSide, keepsRecord, words } = assessment.applier;
  if (serverSide || keepsRecord || !words) return [];
  for (const applier of [kubectl({ serverSide: true }), kubectlReplace(assessment.applier.manager)]) {
    const tried = trial.attempt([path], { applier });
    const command = tried?.after.applier === applier && tried.after.result && applyCommand(assessment, applier.words);
    if (command) {
      return [
        {
          title: `Copy the command that applies it with ${applier.words?.slice(0, 3).join(' ')}`,
          preferred: false,
          command,
        },
      ];
    }
  }
  return [];
}

/** Sets the manifest's value in the live object, where the applier never will. */
export function writeDirectly(trial: Trial, path: Path): Fix[] {
  const { assessment } = trial;
  const value = valueAt(assessment.prediction.sent, path);
  if (!assessment.live || value === undefined || assessment.isSecretAt(path)) return [];
  const operations = operationsAt(assessment.live, path, value ?? undefined);
  const live = operations && afterPatch(assessment, operations);
  if (!live || !trial.attempt([path], { live })) return [];
  const title = `Copy the command that writes ${fieldName(path)} to the live object`;
  return [{ title, preferred: false, command: patchCommand(assessment, operations) }];
}

/** New marks do not take an object out of the record of the release that has it now. */
function riskOfAdopting(live: KubeObject | undefined, marks: JsonObject): string {
  const [name, namespace] = [RELEASE_NAME, RELEASE_NAMESPACE].map((key) => annotation(live, key));
  const isOwn = name === annotation(marks, RELEASE_NAME) && namespace === annotation(marks, RELEASE_NAMESPACE);
  if (name === undefined || namespace === undefined || isOwn) return '';
  const risk = `uninstalling the release ${namespace}/${name}, or upgrading it without this object, will still delete it`;
  return ` (${risk}; first upgrade that release with \`helm.sh/resource-policy: keep\` on the object)`;
}

/** Gives the live object the marks without which the tool refuses to adopt it, and leaves no other owner of them. */
export function markForAdoption(trial: Trial, path: Path): Fix[] {
  const { assessment } = trial;
  const { live, prediction, applier } = assessment;
  const { marks } = prediction;
  if (!live || !marks) return [];
  const what = `the object as part of this release${riskOfAdopting(live, marks)}`;
  const rewrite: Rewrite = (object) => withMarks(object, marksIn(marks.metadata));
  // Under the tool's own name the marks are its own, unless it applies server-side and takes over no earlier entry.
  for (const manager of [applier.manager, NOBODY]) {
    const patch = patchTo(assessment, rewrite(live), manager);
    const after = patch && trial.attempt([path], { live: patch.live })?.after;
    const isStray = (owner: Entry): boolean => owner.manager === applier.manager && owner.operation === 'Update';
    if (!after || (manager !== NOBODY && applier.serverSide && entriesOf(after.result).some(isStray))) continue;
    const inScript = { title: `Mark ${what}`, rewrite, writesValues: true } as const;
    return [{ title: `Copy the command that marks ${what}`, preferred: false, command: patch.command, inScript }];
  }
  return [];
}
