import { equal, withValue } from '../engine/json';
import { addTo } from '../engine/maps';
import type { KubeObject } from '../engine/object';
import { pathKey } from '../engine/path';
import type { Finding } from '../findings/finding';
import type { Manifest } from '../manifest/manifest';
import { keyOf, type Step } from '../plan/step';
import { itemsOf, type Plan, type Planned } from '../units/unit';

export interface PlanDifference {
  /** The items that the earlier plan does not have just so. */
  changed: Planned[];
  same: Planned[];
  /** The items of the earlier plan that the later one does not have just so. */
  undone: Planned[];
  isIntroduced: (step: Step, finding: Finding) => boolean;
}

export function differenceOf(plans: readonly Plan[], earlier: readonly Plan[]): PlanDifference {
  const undone = new Set(itemsOf(earlier));
  const before = new Map<string, Planned[]>();
  for (const item of undone) addTo(before, keyOf(item.step), item);
  const [changed, same]: [Planned[], Planned[]] = [[], []];
  for (const item of itemsOf(plans)) {
    const twins = (before.get(keyOf(item.step)) ?? []).filter((old) => isAsBefore(item, old));
    for (const twin of twins) undone.delete(twin);
    (twins.length > 0 ? same : changed).push(item);
  }
  const isIntroduced = (step: Step, finding: Finding): boolean =>
    !before.get(keyOf(step))?.some((old) => old.step.findings.some((each) => markOf(each) === markOf(finding)));
  return { changed, same, undone: [...undone], isIntroduced };
}

/** The same manifest can still fare otherwise: under other flags or another definition, or in another world. */
function isAsBefore(item: Planned, old: Planned): boolean {
  if (item.manifest ? !isSame(item.manifest, old.manifest) : old.manifest) return false;
  if (item.plan.unit.deployedBy && item.plan.unit.key !== old.plan.unit.key) return false;
  return gistOf(item.step) === gistOf(old.step);
}

function gistOf({ type, outcome, blockedBy, findings, assessment }: Step): string {
  const changes = assessment?.changes.map(({ path }) => pathKey(path));
  return JSON.stringify([
    type,
    outcome,
    // It makes no difference whether a request that changes nothing is sent.
    outcome === 'unchanged' ? undefined : blockedBy?.identity,
    assessment?.applier.subject,
    changes,
    findings.map(markOf).sort(),
  ]);
}

function markOf({ code, path, reason }: Finding): string {
  return `${code} ${reason} ${pathKey(path)}`;
}

/** A value that a chart draws at random on each render is no change. */
export function isSame(one: Manifest, other: Manifest | undefined): boolean {
  if (!other) return false;
  const holes = [...(one.uncertain ?? []), ...(other.uncertain ?? [])].filter(({ pointer }) => pointer.length > 0);
  const withoutRandomValues = ({ object }: Manifest): KubeObject =>
    holes.reduce((rest, { pointer }) => withValue(rest, pointer, null), object);
  return equal(withoutRandomValues(one), withoutRandomValues(other));
}
