// Will it still work afterwards? Adds what follows from one cluster's steps when they are taken together.
import { once } from '../engine/maps';
import { identityOf, type KubeObject } from '../engine/object';
import {
  BUDGET,
  CONFIG_MAP,
  kindOf,
  LONG_RUNNING,
  podTemplateOf,
  REPLICATED,
  SECRET,
} from '../engine/references/kinds';
import { referencesOf } from '../engine/references/references';
import type { Manifest } from '../manifest/manifest';
import { holdsSettings } from '../plan/consumers';
import type { Step } from '../plan/step';
import { blockedEvictions } from './budgets';
import { Consumers } from './consumers';
import { Excuses } from './excuses';
import { type Fate, objectOf, type Outlook } from './outlook';
import { referenceFindings } from './reference-findings';
import { ReferenceCheck } from './references';
import { Targets } from './targets';

export interface Circumstances {
  /** The Flux and Argo CD objects whose units were rendered, by `identityKey`. */
  rendered: ReadonlySet<string>;
  /** The name of a chart or a kustomization that is deployed by hand and could not be rendered. It may make anything. */
  failed?: string;
  /** For an open file that is applied alone: the objects of the files beside it, which may be applied with it. */
  nearby?: () => Promise<readonly Manifest[]>;
}

type Additions = Partial<Pick<Step, 'findings' | 'unverified' | 'effects' | 'notes'>>;

/** For each step that has more to say now, the step with that added. */
export async function afterwards(
  outlook: Outlook,
  { rendered, failed, nearby }: Circumstances,
): Promise<Map<Step, Step>> {
  const targets = new Targets(outlook);
  const [{ broken, unverified }, evictions] = await Promise.all([
    new ReferenceCheck(targets, new Excuses(outlook, rendered, nearby, failed)).run(),
    blockedEvictions(outlook),
    outlook.following?.isTyping === false && readAhead(outlook),
  ]);
  const stuck = new Set<KubeObject>(
    broken.filter(({ reference }) => reference.use === 'pod').map(({ referrer }) => referrer),
  );
  const consumers = new Consumers(outlook, stuck);
  const additions = new Map<Fate, Additions[]>();
  const add = (fate: Fate, more: Additions): number => once(additions, fate, () => []).push(more);

  for (const [fate, finding] of await referenceFindings(broken, targets)) add(fate, { findings: [finding] });
  for (const { cause, entry } of unverified) add(cause, { unverified: [entry] });
  for (const [fate, effect] of evictions) add(fate, { effects: [effect] });
  const settings = outlook.fates.filter(({ step }) => step?.outcome === 'change' && holdsSettings(step.identity));
  await Promise.all(settings.map(async (fate) => add(fate, await consumers.effectsOf(fate.step as Step))));

  const steps = new Map<Step, Step>();
  for (const fate of outlook.fates) {
    const isStuck = fate.after !== undefined && stuck.has(fate.after);
    if (!fate.step || (!additions.has(fate) && !isStuck)) continue;
    const effects = fate.step.effects.filter(({ type }) => !isStuck || type !== 'rollout');
    steps.set(fate.step, withAdditions({ ...fate.step, effects }, additions.get(fate) ?? []));
  }
  return steps;
}

/** What the usual edits of an open file need, so that they are answered at once and with no request. */
function readAhead({ fates, before }: Outlook): Promise<unknown> {
  const reads = fates.flatMap((fate) => {
    const object = objectOf(fate);
    const identity = identityOf(object);
    if (!fate.step?.assessment) return [];
    const kinds = [
      ...(podTemplateOf(object) ? [CONFIG_MAP, SECRET] : []),
      ...(REPLICATED.includes(kindOf(object)) ? [BUDGET] : []),
      ...(holdsSettings(identity) && fate.before ? LONG_RUNNING : []),
    ];
    const named = referencesOf(object).filter(({ selector, isOptional }) => !selector && !isOptional);
    return [
      ...kinds.map((kind) => before.list(kind, identity.namespace)),
      ...named.map(({ target, parts }) => before.get(target, parts.length > 0)),
    ];
  });
  return Promise.all(reads);
}

export function withAdditions(step: Step, additions: readonly Additions[]): Step {
  const all = [step, ...additions];
  const unverified = new Map(all.flatMap((each) => each.unverified ?? []).map((entry) => [entry.message, entry]));
  return {
    ...step,
    findings: all.flatMap(({ findings = [] }) => findings),
    unverified: [...unverified.values()],
    effects: all.flatMap(({ effects = [] }) => effects),
    notes: all.flatMap(({ notes = [] }) => notes),
  };
}
