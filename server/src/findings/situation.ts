import type { Pointer } from '../engine/json';
import type { KubeObject } from '../engine/object';
import type { Target } from '../engine/write';
import type { Applier } from '../tools/send/applier';

/** One apply of one object, with all that was looked up for it. */
export interface Situation {
  /** As written, with its namespace filled in. */
  manifest: KubeObject;
  target: Target;
  applier: Applier;
  /** The names of the autoscalers that target the object. */
  autoscalers: readonly string[];
  /** The text of a scalar that is written with no quotes. */
  plainText?: (pointer: Pointer) => string | undefined;
  /** For the commands that fixes hand to the user. */
  invocation?: Invocation;
}

export interface Invocation {
  /** The words that name the input to the applier's command, such as `-f web.yaml -n shop`. */
  input: string[];
  context?: string;
  kubeconfig?: string;
}
