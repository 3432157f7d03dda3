// Why something that is missing after the deploy may be no fault.
import { basename } from 'node:path';
import type { Unverified } from '../engine/admission/unverified';
import { equal, field, isEmpty, type Json, type JsonObject, stringAt, withoutKeys } from '../engine/json';
import { once } from '../engine/maps';
import { groupOf, identityKey, identityOf, type KubeObject } from '../engine/object';
import { CONFIG_MAP, JOB, kindOf, POD, podTemplateOf, SECRET, shortKind } from '../engine/references/kinds';
import {
  asksForCopies,
  isBuiltIn,
  isOperatorObject,
  isSourceOf,
  makerKindsOf,
  makes,
  mayMake,
  mentions,
} from '../engine/references/makers';
import {
  keyOfNamed,
  leadsTo,
  missingFrom,
  type Named,
  namedOf,
  podLabelsOf,
  referencesOf,
  selectsPodsOf,
} from '../engine/references/references';
import type { Use } from '../engine/references/table';
import { accountName, Grants, userOf } from '../engine/rights/access';
import { allows } from '../engine/rights/rules';
import { type Break, describe } from '../findings/broken-reference';
import { capitalised } from '../findings/wording';
import type { Manifest } from '../manifest/manifest';
import { type Fate, objectOf, type Outlook, together, type Unread } from './outlook';
import { unmetKeys } from './targets';

/** `quiet` if there is nothing to say, as when something is known to make it. Undefined if there is no excuse. */
export type Excuse = 'quiet' | Unverified | undefined;

/** Without these targets nothing fails: the object only waits for them. */
const CAN_WAIT: readonly Use[] = ['endpoints', 'backend', 'gateway', 'class', 'scale'];

export function unreadable({ kind, reason, isPutOff }: Unread): Excuse {
  if (isPutOff) return 'quiet';
  const what = `the kind ${shortKind(kind)}`;
  const causes: Record<string, string> = {
    forbidden: `This user is not allowed to list ${what}`,
    offline: `Only a cluster can show all objects of ${what}`,
    'not-recorded': `The snapshot does not hold ${what}`,
  };
  const message = `${causes[reason] ?? `The cluster failed to list ${what}`}, so a broken reference could be missed.`;
  return { type: 'reference', name: 'references', message, reason };
}

/** Whether the deploy gives an object something new to do. One that stays as it is has made what it makes. */
export function isRenewed({ step, before, after, isPredicted }: Fate): boolean {
  if (!step || !after) return false;
  const contents = (object: KubeObject): JsonObject => withoutKeys(object, ['metadata', 'status']);
  return !before || !isPredicted || step.type === 'recreate' || !equal(contents(before), contents(after));
}

export class Excuses {
  private readonly renewed = new Map<string | undefined, KubeObject[]>();
  private readonly candidates = new Map<string, KubeObject[]>();
  private readonly answers = new Map<string, Promise<Excuse>>();
  private grants: Grants | undefined;

  constructor(
    private readonly outlook: Outlook,
    /** The Flux and Argo CD objects whose units were rendered, by `identityKey`. What they make is in the plan. */
    private readonly rendered: ReadonlySet<string>,
    private readonly nearby?: () => Promise<readonly Manifest[]>,
    private readonly failed?: string,
  ) {}

  /** `isTaken` if the deploy takes the target away, and false if it adds the reference. */
  async of(found: Break, isTaken: boolean): Promise<Excuse> {
    const { reference, part, referrer } = found;
    const beside = isTaken ? undefined : (await this.nearby?.())?.find(({ object }) => provides(object, found));
    if (beside) return unverified(found, `Apply ${basename(beside.locate([])[0].file)} with this file.`);
    if (part) return part.type === 'key' && !isTaken ? this.forKey(found) : undefined;
    if (isBuiltIn(reference.target) && (!isTaken || reference.use === 'pod')) return 'quiet';
    const isNew = !isTaken && this.outlook.fateOf(namedOf(referrer))?.step?.type === 'create';
    const key = `${keyOfNamed(reference.target)} ${reference.use} ${isNew} ${isTaken}`;
    const known = await once(this.answers, key, () => this.forTarget(found, isNew, isTaken));
    return known ?? this.byOperator(found) ?? (isTaken ? undefined : this.byFailedUnit(found));
  }

  private byFailedUnit(found: Break): Excuse {
    return this.failed ? unverified(found, `It may come from ${this.failed}, which was not checked.`) : undefined;
  }

  private async forTarget(found: Break, isNew: boolean, isTaken: boolean): Promise<Excuse> {
    const { reference } = found;
    const { target, selector } = reference;
    const { after, before } = this.outlook;
    const makers = together(
      await Promise.all(makerKindsOf(target.kind).map((kind) => after.list(kind, target.namespace))),
    );
    if (makers.objects.some((maker) => makes(maker, target))) return 'quiet';
    if (selector && !isTaken) {
      // A program can label its own pod, as a database does for its leader.
      const [pods, workloads] = [
        await before.list(POD, target.namespace),
        await this.outlook.workloads('before', target.namespace),
      ];
      const isSelected = (each: KubeObject): boolean => selectsPodsOf(selector, each);
      if (pods.objects.some(isSelected) && !workloads.objects.some(isSelected)) return 'quiet';
      // The control plane of a managed cluster has pods that no user sees.
      if (target.namespace === 'kube-system') return unverified(found, 'The control plane may have them.');
    }
    if (isNew && CAN_WAIT.includes(reference.use)) {
      const others = await (selector
        ? this.outlook.workloads('after', target.namespace)
        : after.list(target.kind, target.namespace));
      const what = selector ? 'workload' : shortKind(target.kind);
      const why = `The ${target.namespace ? 'namespace' : 'cluster'} has no ${what} yet, so another deploy may bring it.`;
      if (others.objects.length === 0 && !others.unread) return unverified(found, why);
    }
    if (selector) return this.byLabelling(found, selector);
    return this.byProgram(found, 'create') ?? (makers.unread && unreadable(makers.unread));
  }

  /** A key may still come, unless the deploy itself says which keys there are. */
  private forKey(found: Break): Excuse {
    const { target } = found.reference;
    if (this.renewedIn(target.namespace).some((maker) => makes(maker, target))) return 'quiet';
    const written = this.outlook.fateOf(target)?.after;
    if (written && !isEmpty(written.data)) return undefined;
    return this.byOperator(found) ?? this.byProgram(found, 'update', 'patch');
  }

  private byOperator(found: Break): Excuse {
    const { target, use, selector } = found.reference;
    const candidates = once(this.candidates, 'operators', () =>
      this.renewedIn(undefined).filter(
        (object) => !this.rendered.has(identityKey(identityOf(object))) && isOperatorObject(object),
      ),
    );
    // A Kustomization or a HelmRelease cannot deploy what it needs to start.
    const waitsForIt = (object: KubeObject): boolean =>
      use === 'reconcile' && referencesOf(object).some((each) => keyOfNamed(each.target) === keyOfNamed(target));
    const makers = candidates.filter((object) => mayMake(object, target) && !waitsForIt(object));
    const maker = makers.find((object) => target.name.includes(identityOf(object).name)) ?? makers[0];
    return maker && unverified(found, `${nameOf(maker)} may make ${selector ? 'them' : 'it'}.`);
  }

  /** Hooks and controllers make Secrets and ConfigMaps at run time. */
  private byProgram(found: Break, ...verbs: string[]): Excuse {
    const { target } = found.reference;
    if (target.kind !== SECRET && target.kind !== CONFIG_MAP) return undefined;
    const programs = once(this.candidates, `programs ${target.namespace}`, () =>
      this.renewedIn(undefined).filter((each) => kindOf(each) === JOB || this.rulesOf(each, target).length > 0),
    );
    const sources = once(this.candidates, 'copied', () => this.outlook.fates.map(objectOf).filter(asksForCopies));
    const maker =
      programs.find((each) => mentions(each, target) || this.isAllowed(each, verbs, target)) ??
      sources.find((each) => isSourceOf(each, target));
    return maker && unverified(found, `${nameOf(maker)} may make it.`);
  }

  /** A workload with the right can give its own pods the labels that its template lacks. */
  private byLabelling(found: Break, selector: JsonObject): Excuse {
    const { target } = found.reference;
    const labellers = once(this.candidates, `labellers ${target.namespace}`, () => {
      const written = this.outlook.fatesIn(target.namespace).flatMap(({ after }) => (after ? [after] : []));
      return written.filter((each) => this.isAllowed(each, ['update', 'patch'], target));
    });
    const maker = labellers.find((each) => lacksOnlyKeys(selector, each));
    return maker && unverified(found, `${nameOf(maker)} may label its pods so.`);
  }

  private isAllowed(workload: KubeObject, verbs: string[], target: Named): boolean {
    const right = { group: '', resource: `${target.kind.toLowerCase()}s`, name: target.name };
    return verbs.some((verb) => allows(this.rulesOf(workload, target), { ...right, verb }));
  }

  /** What a workload's pods can do in the target's namespace, by the Roles and bindings of the deploy itself. */
  private rulesOf(workload: KubeObject, { namespace }: Named): readonly Json[] {
    const template = podTemplateOf(workload);
    if (!template) return [];
    this.grants ??= new Grants(
      this.outlook.fates.flatMap(({ after }) =>
        after && groupOf(identityOf(after).apiVersion) === 'rbac.authorization.k8s.io' ? [after] : [],
      ),
    );
    const account = stringAt(workload, ...template, 'spec', 'serviceAccountName') ?? 'default';
    return this.grants.rulesOf(userOf(accountName(identityOf(workload).namespace ?? '', account)), namespace);
  }

  private renewedIn(namespace: string | undefined): KubeObject[] {
    return once(this.renewed, namespace, () => this.outlook.fatesIn(namespace).filter(isRenewed).map(objectOf));
  }
}

function provides(written: KubeObject, { reference, part }: Break): boolean {
  if (makes(written, reference.target)) return true;
  return leadsTo(reference, written) && (!part || missingFrom([written], [part]).length === 0);
}

/** Whether a workload's pods meet some of a selector, and have no value at all for the rest. */
function lacksOnlyKeys(selector: JsonObject, workload: KubeObject): boolean {
  const unmet = unmetKeys(selector, workload);
  return (
    unmet.length < Object.keys(selector).length && unmet.every((key) => field(podLabelsOf(workload), key) === undefined)
  );
}

function nameOf(object: KubeObject): string {
  return `${shortKind(kindOf(object))} ${identityOf(object).name}`;
}

function unverified({ referrer, reference, part }: Break, why: string): Unverified {
  const name = describe(reference, part, identityOf(referrer).namespace);
  const isMissing = reference.selector
    ? `No workload has ${name}.`
    : `${capitalised(name)} will not be there at first.`;
  return { type: 'reference', name, message: `${isMissing} ${why}` };
}
