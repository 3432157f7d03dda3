// What a reference leads to, at one moment.
import { field, type JsonObject, stringAt } from '../engine/json';
import { once } from '../engine/maps';
import type { KubeObject } from '../engine/object';
import { podTemplateOf } from '../engine/references/kinds';
import {
  missingFrom,
  podLabelsOf,
  type Reference,
  selectsPodsOf,
  templateKeysOf,
} from '../engine/references/references';
import { type Outlook, type Seen } from './outlook';

export type When = 'before' | 'after';

/** Workloads by the labels of their pods, so that a thousand Services need not each look at a thousand workloads. */
class ByLabel {
  private readonly index = new Map<string, KubeObject[]>();

  constructor(private readonly workloads: readonly KubeObject[]) {
    for (const workload of workloads) {
      const labels = podLabelsOf(workload);
      for (const key of Object.keys(labels ?? {})) {
        once(this.index, `${key}=${stringAt(labels, key)}`, () => []).push(workload);
      }
    }
  }

  selectedBy(selector: JsonObject): KubeObject[] {
    const lists = templateKeysOf(selector).map((key) => this.index.get(`${key}=${stringAt(selector, key)}`) ?? []);
    const [shortest = this.workloads] = lists.sort((a, b) => a.length - b.length);
    return shortest.filter((workload) => selectsPodsOf(selector, workload));
  }
}

export class Targets {
  private readonly deployed = new Map<string | undefined, ByLabel>();
  private readonly indexes = new Map<Seen, ByLabel>();

  constructor(readonly outlook: Outlook) {}

  /** One object, or for a selector any number. A write that could not be predicted gives its manifest too. */
  async of(reference: Reference, moment: When): Promise<Seen> {
    const { target, selector, parts } = reference;
    if (!selector) {
      const before = moment === 'before' ? this.outlook.fateOf(target)?.before : undefined;
      return before ? { objects: [before] } : this.outlook[moment].get(target, parts.length > 0);
    }
    // Most Services come with their workload, and then nothing needs to be read.
    const beside = moment === 'after' ? this.deployedIn(target.namespace).selectedBy(selector) : [];
    if (beside.length > 0 && missingFrom(beside, parts).length === 0) return { objects: beside };
    const all = await this.outlook.workloads(moment, target.namespace);
    const index = once(this.indexes, all, () => new ByLabel(all.objects));
    return { objects: index.selectedBy(selector), unread: all.unread };
  }

  private deployedIn(namespace: string | undefined): ByLabel {
    return once(this.deployed, namespace, () => {
      const written = this.outlook.fatesIn(namespace).flatMap(({ after }) => (after ? [after] : []));
      return new ByLabel(written.filter(podTemplateOf));
    });
  }
}

/** The keys of a selector that a workload's pods do not meet. */
export function unmetKeys(selector: JsonObject, workload: KubeObject): string[] {
  const labels = podLabelsOf(workload);
  return templateKeysOf(selector).filter((key) => field(labels, key) !== selector[key]);
}
