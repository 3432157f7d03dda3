import { entriesOf } from '../../engine/managed-fields';
import { annotation, type KubeObject } from '../../engine/object';
import { fieldPath } from '../../engine/path';
import { lastAppliedOf } from '../../engine/writes/last-applied';
import type { Fix } from '../../findings/finding';
import type { Options } from '../../options/options';
import { keepCommand } from '../../plan/commands';
import type { LiveObject } from '../../plan/step';
import type { Scene } from '../../units/scene';
import { ARGO_WRITERS, isAutomated, optionsOn, SYNC_OPTIONS } from './send/options';

/** The first alone does not outlast the deletion of the Application, and the second does not stop a sync. */
const KEEPING = ['Prune=false', 'Delete=false'];

/** For an object that no command can keep. It has no final stop. */
export const KEEP_IN_GIT = `To keep it, first merge the sync options ${KEEPING.join(',')} in its manifest`;

/** The command that marks a live object so that Argo CD spares it. Undefined if self-heal would take the mark off again. */
export function keeping(
  object: LiveObject,
  liveApplication: KubeObject | undefined,
  { kubeconfig }: Options,
  scene: Scene,
): Fix | undefined {
  const { live } = object;
  if (isAutomated(liveApplication, 'selfHeal') && hasOptionsFromGit(live)) return undefined;
  const others = optionsOn(live).filter((option) => !/^(Prune|Delete)=/.test(option));
  const mark = { tool: 'Argo CD', annotation: SYNC_OPTIONS, value: [...others, ...KEEPING].join(',') };
  return keepCommand(object, mark, { kubeconfig, shell: scene.workspace.host.shell });
}

/** Then another value makes the object OutOfSync for as long as git has its manifest. */
function hasOptionsFromGit(live: KubeObject): boolean {
  const path = fieldPath('metadata', 'annotations', SYNC_OPTIONS);
  const isArgos = entriesOf(live).some(({ manager, fields }) => ARGO_WRITERS.includes(manager) && fields.has(path));
  return isArgos || annotation(lastAppliedOf(live), SYNC_OPTIONS) !== undefined;
}
