import { groupKindOf, identityOf } from '../engine/object';
import type { Options } from '../options/options';
import type { Applier, ToolName } from './send/applier';
import type { Order } from '../units/procedure';
import type { Scene } from '../units/scene';
import type { Choice, GivenDefinition, Lookup, Tool } from '../units/tool';

/** Who will apply this object, and how: as the flags say, and for the rest as the live object shows. */
export async function chooseApplier(lookup: Lookup, tools: readonly Tool[]): Promise<Choice> {
  const { options, chart, givenDefinitions, target } = lookup;
  const { live } = target;
  const named = options.applier ?? givenDefinitions[0]?.tool ?? (!chart && namesKubectl(options) ? 'kubectl' : 'auto');
  const usual = chart ? 'helm' : 'kubectl';
  const marked = named === 'auto' && live ? tools.find((tool) => tool.hasMarked(live))?.name : undefined;
  const name = named === 'auto' ? (marked ?? usual) : named;
  const choice = await toolNamed(name, tools).choose({ ...lookup, options: { ...options, applier: named } });
  return marked && marked !== usual ? { ...choice, basis: 'read' } : choice;
}

/** The order of the tool that the flags name. With none named, someone runs kubectl. */
export async function orderOf({ applier = 'auto', gitops }: Options, scene: Scene): Promise<Order> {
  const [given] = gitops && applier === 'auto' ? await scene.givenDefinitions(gitops).catch(() => []) : [];
  return toolNamed(applier === 'auto' ? (given?.tool ?? 'kubectl') : applier, scene.tools).order;
}

function toolNamed(name: ToolName, tools: readonly Tool[]): Tool {
  const tool = tools.find((each) => each.name === name);
  if (!tool) throw new Error(`The tool ${name} is not in the list.`);
  return tool;
}

/** Whether the flags say that a person runs `kubectl apply`. */
export function namesKubectl({ applier, serverSide, fieldManager, prune }: Options): boolean {
  return applier ? applier === 'kubectl' : serverSide !== undefined || fieldManager !== undefined || prune === true;
}

/** Whether the flags say that a person runs kubectl or Helm, so that no controller deploys the input. */
export function namesCommand(options: Options): boolean {
  return namesKubectl(options) || options.applier === 'helm' || options.release !== undefined;
}

/** Rules add up, so a flag that the tool lacks is no error. But it must not seem to have been followed. */
export function idleFlags({ fieldManager, serverSide }: Options, applier: Applier): string[] {
  const notes: string[] = [];
  if (fieldManager && fieldManager !== applier.manager) {
    notes.push(`${applier.subject} writes as ${applier.manager}, so --field-manager has no effect.`);
  }
  if (typeof serverSide === 'boolean' && serverSide !== applier.serverSide) {
    const side = applier.serverSide ? 'always' : 'never';
    notes.push(`${applier.subject} is ${side} server-side, so --server-side=${serverSide} has no effect.`);
  }
  return notes;
}

/** Of the given definitions of one kind, the one that the live object names, or else the only one. */
export function givenAmong(
  givenDefinitions: readonly GivenDefinition[],
  groupKind: string,
  name?: string,
): GivenDefinition | undefined {
  const all = givenDefinitions.filter(({ manifest }) => groupKindOf(identityOf(manifest.object)) === groupKind);
  const named = all.find(({ manifest }) => identityOf(manifest.object).name === name);
  return named ?? (all.length === 1 ? all[0] : undefined);
}

/** The namespaces in which the given definitions put objects that name none. */
export function destinationsOf(givenDefinitions: readonly GivenDefinition[]): string[] {
  return [...new Set(givenDefinitions.flatMap(({ namespace }) => namespace ?? []))];
}

/** Undefined unless they agree. */
export function destinationOf(givenDefinitions: readonly GivenDefinition[]): string | undefined {
  const [only, another] = destinationsOf(givenDefinitions);
  return another === undefined ? only : undefined;
}
