import type { LimitFunction } from 'p-limit';
import type { Reading } from '../manifest/manifest';
import type { Reach } from '../tree/boundary';
import type { Tree } from '../tree/tree';
import type { MissedLines } from './missed-lines';
import type { Sources } from './sources';

export interface RenderEnvironment extends Reach {
  env: NodeJS.ProcessEnv;
  /** The program paths must come from the user, never from a workspace. */
  helmPath?: string;
  kustomizePath?: string;
  /** Ends the render, and later proofs of its edits, which then reject with the signal's reason. */
  signal?: AbortSignal;
  /** Asks only what a render would read. The result then has a `digest`, and no objects. A renderer is free to ignore it. */
  readsOnly?: boolean;
  /** Programs wait here for their turn. Without it they all start at once. */
  queue?: LimitFunction;
  /** Set if a renderer is allowed to find the lines of fields only when they are wanted. */
  missedLines?: MissedLines;
  /** Set in a review, whose two sides often render the same files. See `onceFor`. */
  byContent?: Map<string, Promise<Rendering>>;
  /** The releases of a chart share one reading of its folder, until any file changes. */
  chartsRead: WeakMap<Tree, Map<string, ChartFiles>>;
  limits?: Partial<RenderLimits>;
}

export interface ChartFiles {
  files: Sources;
  done: Promise<void>;
}

export interface Rendering extends Reading {
  /** Every file that was read. */
  sources: string[];
  /** Set for `readsOnly`. It is equal where the files and links that would be rendered are. */
  digest?: string;
  /** Set if the real render may hold objects that this one lacks, so their absence proves nothing. It says why. */
  incomplete?: string;
}

export interface RenderLimits {
  /** For one run of a program. */
  milliseconds: number;
  outputBytes: number;
  sourceBytes: number;
  sourceFiles: number;
}

export const MEBIBYTE = 1024 * 1024;

export function limitsOf(environment: RenderEnvironment): RenderLimits {
  const usual = { milliseconds: 60_000, outputBytes: 64 * MEBIBYTE, sourceBytes: 128 * MEBIBYTE, sourceFiles: 20_000 };
  return { ...usual, ...environment.limits };
}
