// What a change to a ConfigMap or a Secret does to the workloads that read it.
import { once } from '../engine/maps';
import { identityOf, type KubeObject } from '../engine/object';
import { kindOf, LONG_RUNNING, podTemplateOf } from '../engine/references/kinds';
import { namedOf } from '../engine/references/references';
import { alteredBy, consumerEffects } from '../plan/consumers';
import { rollsOut } from '../plan/effects';
import type { Step } from '../plan/step';
import { type Outlook, type Seen, together } from './outlook';

const UNLISTED = 'Workloads could not be listed, so one that keeps the old values until it restarts would be missed.';

export class Consumers {
  private readonly running = new Map<string | undefined, Promise<Seen>>();

  constructor(
    private readonly outlook: Outlook,
    /** The workloads whose new pods cannot start. Nothing is promised of them. */
    private readonly stuck: ReadonlySet<KubeObject>,
  ) {}

  async effectsOf(step: Step): Promise<Partial<Pick<Step, 'effects' | 'notes'>>> {
    const altered = step.assessment && step.outcome === 'change' ? alteredBy(step.assessment) : undefined;
    if (!altered) return {};
    const { objects, unread } = await this.runningIn(identityOf(altered.object).namespace);
    return { effects: consumerEffects(altered, objects), notes: unread && !unread.isPutOff ? [UNLISTED] : [] };
  }

  /** The workloads whose pods outlive the deploy. */
  runningIn(namespace: string | undefined): Promise<Seen> {
    return once(this.running, namespace, async () => {
      const { outlook } = this;
      const listed = together(await Promise.all(LONG_RUNNING.map((kind) => outlook.after.list(kind, namespace))));
      const ofOtherKinds = outlook
        .fatesIn(namespace)
        .flatMap(({ after }) =>
          after && podTemplateOf(after) && !LONG_RUNNING.includes(kindOf(after)) ? [after] : [],
        );
      const objects = [...listed.objects, ...ofOtherKinds.filter(rollsOut)].filter((each) => this.goesOn(each));
      // A kind that few clusters have is not worth a note.
      return { objects, unread: listed.unread?.kind.endsWith('.apps') ? listed.unread : undefined };
    });
  }

  private goesOn(workload: KubeObject): boolean {
    if (this.stuck.has(workload)) return false;
    const fate = this.outlook.fateOf(namedOf(workload));
    if (!fate?.step) return true;
    return (
      fate.before !== undefined && !fate.step.effects.some(({ type }) => type === 'rollout' || type === 'recreate')
    );
  }
}
