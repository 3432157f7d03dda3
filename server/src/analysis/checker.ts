import type { KubeObject } from '../engine/object';
import type { Manifest, SourceProblem } from '../manifest/manifest';
import { mergeOptions } from '../options/merge';
import type { Options } from '../options/options';
import type { Tree } from '../tree/tree';
import type { Batch, Connect } from './batch';
import { checkObject, type Services } from './check-object';
import { type Companion, Companions, isCompanion } from './companions';
import { type Job, jobsOf } from './jobs';
import { withRepeatsUnchecked } from './repeats';
import { readGitops } from './tools/gitops';
import type { Verdict } from './verdict';

/** An answer, with the text and the flags that it is about. */
export interface Checked {
  verdict: Verdict;
  batch: Batch;
  options: Options;
  manifest?: Manifest;
}

export interface Results {
  checked: Checked[];
  problems: SourceProblem[];
}

interface Remembered {
  flags: string;
  epoch: number;
  verdict: Verdict;
}

/** Checks the objects of some inputs together. Asked again, it predicts only those whose text or flags changed. */
export class Checker {
  private readonly verdicts = new WeakMap<KubeObject, Remembered>();
  private readonly governors = new Map<string, Promise<Manifest[]>>();
  private companions = new Companions([]);
  private epoch = 0;

  constructor(
    private readonly connect: Connect,
    private readonly tree: Tree,
    private readonly cwd: string,
    private readonly giveWay?: Services['giveWay'],
  ) {}

  /** The cluster or another file has changed: the next check reads everything again. */
  invalidate(): void {
    this.epoch++;
    this.governors.clear();
  }

  async check(batches: readonly Batch[], onProgress?: (done: number, total: number) => void): Promise<Results> {
    const planned = batches.map((batch) => jobsOf(batch, this.cwd));
    const jobs = planned.flatMap((plan) => plan.jobs);
    const problems = [...batches, ...planned].flatMap((each) => each.problems);
    this.noteCompanions(jobs, batches);
    const services: Services = {
      connect: this.connect,
      companions: this.companions,
      gitops: (paths) => this.gitops(paths),
      giveWay: this.giveWay,
    };
    let done = 0;
    // All are started in one turn, which lets the cluster layer answer many with one list.
    const answers = jobs.map((job) => {
      const answer = job.verdict ?? this.verdictOf(job, services);
      return answer instanceof Promise && onProgress ? answer.finally(() => onProgress(++done, jobs.length)) : answer;
    });
    const verdicts = answers.some((answer) => answer instanceof Promise)
      ? await Promise.all(answers.map((answer) => Promise.resolve(answer)))
      : (answers as Verdict[]);
    const checked: Checked[] = jobs.map(({ manifest, options, batch }, i) => ({
      manifest,
      options,
      batch,
      verdict: verdicts[i] as Verdict,
    }));
    for (const batch of batches) {
      for (const verdict of batch.extras ?? []) {
        checked.push({ verdict, batch, options: mergeOptions([batch.given, batch.fallback]) });
      }
    }
    return { checked: withRepeatsUnchecked(checked), problems };
  }

  private noteCompanions(jobs: readonly Job[], batches: readonly Batch[]): void {
    const found = jobs.filter(({ manifest }) => isCompanion(manifest.object));
    const companions = found.map(({ manifest, options, batch }): Companion => ({
      object: manifest.object,
      namespace: batch.chart?.namespace ?? options.namespace,
      context: options.context,
    }));
    for (const { installsFirst = [], given, fallback } of batches) {
      companions.push(...installsFirst.map((object) => ({ object, context: given.context ?? fallback.context })));
    }
    if (this.companions.sameAs(companions)) return;
    this.companions = new Companions(companions);
    this.epoch++;
  }

  private verdictOf(job: Job, services: Services): Verdict | Promise<Verdict> {
    const { flags, manifest } = job;
    const { epoch } = this;
    const known = this.verdicts.get(manifest.object);
    const previous = known?.flags === flags ? known : undefined;
    if (previous?.epoch === epoch) return previous.verdict;
    return checkObject(job, services, previous?.verdict).then((verdict) => {
      if (epoch >= (this.verdicts.get(manifest.object)?.epoch ?? 0)) {
        this.verdicts.set(manifest.object, { flags, epoch, verdict });
      }
      return verdict;
    });
  }

  private gitops(paths: readonly string[]): Promise<Manifest[]> {
    const key = paths.join('\0');
    const read = this.governors.get(key) ?? readGitops(paths, this.tree);
    this.governors.set(key, read);
    return read;
  }
}
