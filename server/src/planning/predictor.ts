import { identityOf, type KubeObject } from '../engine/object';
import { notChecked } from '../findings/not-checked';
import { keyOf, type Step, unchecked } from '../plan/step';
import type { ApplyStyle } from '../units/tool';
import { kindOfTopic } from '../world/changes';
import { hasPartsInClear, planEncrypted } from './encrypted';
import type { Job } from './jobs';
import { type ObjectAnswer, planObject, type ObjectRequest } from './object';

interface Remembered {
  terms: string;
  epoch: number;
  answer: ObjectAnswer;
}

/** Predicts requests. While someone types, it answers for the unchanged objects with no look at the cluster. */
export class Predictor {
  private readonly answers = new WeakMap<KubeObject, Remembered>();
  /** Those of objects that do not show their applier, in the style of the objects beside them. */
  private readonly answersInStyle = new WeakMap<KubeObject, Remembered>();
  /** How each object was last seen to be applied. A later edit by hand can wipe that from the object. */
  private readonly lastStyles = new Map<string, ApplyStyle>();
  /** The kinds that some answer has depended on. */
  private readonly kindsRead = new Set<unknown>();
  private last: { deploy: string; jobs: readonly Job[] } | undefined;
  private epoch = 0;

  /** `giveWay` is for an open file, which is planned again and again. It lets other work run during a long check. */
  constructor(readonly giveWay?: () => Promise<void>) {}

  /** The cluster or another file has changed: the next deploy reads everything again. */
  invalidate(): void {
    this.last = undefined;
  }

  /**
   * Answers of one epoch hold with no further look at the cluster. A deploy gets the epoch of the one before it only if
   * it is that deploy again, `isAlone`, and differs in no object that the others depend on. That is so on a keystroke.
   */
  epochOf(deploy: string, jobs: readonly Job[], isAlone: boolean): number {
    const before = this.last?.jobs ?? [];
    // Each object that another has read must be the same, and at the same place in the order.
    const isKeptIn =
      (others: readonly Job[]) =>
      ({ manifest: { object }, terms }: Job, i: number): boolean =>
        !this.kindsRead.has(object.kind) || (others[i]?.manifest.object === object && others[i].terms === terms);
    const isSame = this.last?.deploy === deploy && jobs.every(isKeptIn(before)) && before.every(isKeptIn(jobs));
    this.last = isAlone ? { deploy, jobs } : undefined;
    return isAlone && isSame ? this.epoch : ++this.epoch;
  }

  noteRead(topic: string): void {
    this.kindsRead.add(kindOfTopic(topic));
  }

  lastStyleOf(step: Step): ApplyStyle | undefined {
    return this.lastStyles.get(keyOf(step));
  }

  answer(request: ObjectRequest, epoch: number, style?: ApplyStyle): ObjectAnswer | Promise<ObjectAnswer> {
    const { job } = request;
    const { object } = job.manifest;
    if (job.problem) {
      const finding = notChecked('bad-flags', `An applylens comment cannot be used. ${job.problem.message}`);
      return { step: unchecked({ identity: identityOf(object) }, finding) };
    }
    const memory = style ? this.answersInStyle : this.answers;
    const terms = style ? `${job.terms} ${style.serverSide} ${style.manager}` : job.terms;
    const known = memory.get(object);
    if (known?.terms === terms && known.epoch === epoch) return known.answer;
    const pending = hasPartsInClear(job.manifest)
      ? planEncrypted(request)
      : planObject(request, { style, giveWay: this.giveWay });
    return pending.then((answer) => {
      if (epoch >= (memory.get(object)?.epoch ?? 0)) memory.set(object, { terms, epoch, answer });
      if (answer.choice?.style) this.lastStyles.set(keyOf(answer.step), answer.choice.style);
      return answer;
    });
  }
}
