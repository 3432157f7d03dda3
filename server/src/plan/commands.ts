// Commands for the user to run on an object that leaves its unit.
import { withAnnotation } from '../engine/object';
import type { Invocation } from '../findings/assessment';
import type { Fix } from '../findings/finding';
import { clusterFlags, resourceName } from '../findings/fixes/commands';
import { shellText } from '../findings/fixes/shell';
import type { LiveObject } from './step';

/** Where the command will be run. */
export type Terminal = Pick<Invocation, 'kubeconfig' | 'shell'>;

/** The annotation that makes a tool spare an object. */
export interface KeepMark {
  /** The tool, as a sentence names it. */
  tool: string;
  annotation: string;
  value: string;
  /** The field manager to write it as, if the tool would remove it otherwise. */
  manager?: string;
}

export function keepCommand(
  object: LiveObject,
  { tool, annotation, value, manager }: KeepMark,
  terminal: Terminal,
): Fix {
  const flags = ['--overwrite', ...(manager ? [`--field-manager=${manager}`] : []), `${annotation}=${value}`];
  return {
    title: `Copy the command that makes ${tool} keep the object`,
    preferred: false,
    command: kubectl('annotate', object, flags, terminal),
    live: withAnnotation(object.live, annotation, value),
  };
}

export function deleteCommand(object: LiveObject, terminal: Terminal): Fix {
  const command = kubectl('delete', object, [], terminal);
  return { title: 'Copy the command that deletes the object', preferred: false, command };
}

function kubectl(verb: string, object: LiveObject, flags: string[], { kubeconfig, shell }: Terminal): string {
  const { kind, identity, context, aim } = object;
  const namespace = identity.namespace ? [`--namespace=${identity.namespace}`] : [];
  const where = [...namespace, ...clusterFlags({ context, aim, kubeconfig })];
  return shellText(['kubectl', verb, resourceName(kind.resource, identity.name), ...where, ...flags], shell);
}
