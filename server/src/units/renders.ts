import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import type { RenderEnvironment, Rendering } from '../render/environment';
import type { Renderer } from '../render/renderer';
import { isInside } from '../tree/boundary';

/** A file that was edited, or that changed on disk and may be new. */
export interface Touch {
  file: string;
  mayBeNew: boolean;
}

interface CachedRender {
  folder: string;
  stop: AbortController;
  promise: Promise<Rendering>;
  /** Set once it has ended. */
  result?: Rendering;
  waiting: number;
  /** What changed while it ran, when its sources were not yet known. */
  touched: Touch[];
}

/** Old requests pile up in an editor, as flags and the cluster's records change. */
const MOST_KEPT = 2000;
/** Most of these wait in the queue of programs, where small builds can share a run. */
const MOST_UNDER_WAY = 100;

/** Runs each render once, for as long as none of its sources changes. Every open file of a workspace shares them. */
export class Renders {
  private readonly runs = new Map<string, CachedRender>();
  private readonly others: Renders[] = [];

  constructor(
    private readonly environment: RenderEnvironment,
    private readonly limit = pLimit(MOST_UNDER_WAY),
    private readonly queue = pLimit(Math.min(8, availableParallelism() + 1)),
  ) {}

  /** For another view of the same files. It hears of every change that these renders hear of. */
  over(environment: RenderEnvironment): Renders {
    const other = new Renders(environment, this.limit, this.queue);
    this.others.push(other);
    return other;
  }

  /** A render is cancelled when everyone who waits for it has given up. */
  async get<Request>(renderer: Renderer<Request>, request: Request, signal?: AbortSignal): Promise<Rendering> {
    signal?.throwIfAborted();
    const key = renderer.keyOf(request);
    const run = this.runs.get(key) ?? this.start(key, renderer, request);
    if (run.result) return run.result;
    const leave = (): void => {
      if (--run.waiting === 0) this.drop(key, run);
    };
    run.waiting++;
    signal?.addEventListener('abort', leave, { once: true });
    try {
      const result = await run.promise;
      return this.runs.get(key) === run ? result : await this.get(renderer, request, signal);
    } finally {
      signal?.removeEventListener('abort', leave);
    }
  }

  changed(file: string, mayBeNew: boolean): void {
    for (const other of this.others) other.changed(file, mayBeNew);
    this.forgetCharts();
    for (const [key, run] of this.runs) {
      if (!run.result) run.touched.push({ file, mayBeNew });
      else if (isReached(run, { file, mayBeNew })) this.drop(key, run);
    }
  }

  /** The cause of a failure may lie outside the sources: a missing program, a time-out. */
  forgetFailures(): void {
    for (const other of this.others) other.forgetFailures();
    this.forgetCharts();
    for (const [key, run] of this.runs) if (run.result?.problems.length) this.drop(key, run);
  }

  private forgetCharts(): void {
    this.environment.chartsRead = new WeakMap();
  }

  private start<Request>(key: string, renderer: Renderer<Request>, request: Request): CachedRender {
    const stop = new AbortController();
    const render = async (): Promise<Rendering> => {
      try {
        run.result = await renderer.render(request, { ...this.environment, signal: stop.signal, queue: this.queue });
        return run.result;
      } finally {
        if (!run.result || run.touched.some((touch) => isReached(run, touch))) this.drop(key, run);
      }
    };
    const run: CachedRender = {
      folder: renderer.folderOf(request),
      stop,
      promise: this.limit(render),
      waiting: 0,
      touched: [],
    };
    const [oldest] = this.runs.keys();
    if (oldest !== undefined && this.runs.size >= MOST_KEPT && this.runs.get(oldest)?.result) this.runs.delete(oldest);
    this.runs.set(key, run);
    return run;
  }

  /** This also ends the proofs of its edits, which would be about text that is gone. */
  private drop(key: string, run: CachedRender): void {
    if (this.runs.get(key) === run) this.runs.delete(key);
    run.stop.abort();
  }
}

function isReached({ result, folder }: CachedRender, { file, mayBeNew }: Touch): boolean {
  if (!result) return false;
  // A failed render may have missed a file that is only now being made.
  return result.sources.includes(file) || (mayBeNew && (isInside(file, folder) || result.problems.length > 0));
}
