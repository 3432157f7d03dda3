import { ifPresent } from '../fact';
import { at, equal, isEmpty, type Json, listAt, objectAt, stringAt, withValue } from '../json';
import { annotation, groupKindOf, identityOf, type KubeObject } from '../object';
import { amountOf } from '../store/quantity';
import type { Problem, Ruling } from '../write';
import { amountsIn, rootOf } from './pod';
import type { AdmissionList, AdmissionRequest, Mutation } from './request';
import { storageClassOf } from './usage';

const DEFAULT_STORAGE = ['storageclass.kubernetes.io', 'storageclass.beta.kubernetes.io'];
const DEFAULT_INGRESS = ['ingressclass.kubernetes.io'];

function named(classes: AdmissionList | undefined, name: string | undefined): KubeObject | undefined {
  return ifPresent(classes)?.find((each) => identityOf(each).name === name);
}

/** A new object with what it takes from the class that it names, or from the default one. */
export function withClasses(request: AdmissionRequest): Mutation {
  const { kind, object, live, facts } = request;
  const withDefault = (key: string, classes: AdmissionList | undefined, marks: string[]): Mutation => ({
    object: withValue(object, ['spec', key], defaultAmong(classes, marks)),
  });
  const name = live ? undefined : groupKindOf(kind.resource);
  if (name === 'PersistentVolumeClaim' && storageClassOf(object) === undefined) {
    return withDefault('storageClassName', facts.storageClasses, DEFAULT_STORAGE);
  }
  if (name === 'Ingress.networking.k8s.io' && ingressClassOf(object) === undefined) {
    return withDefault('ingressClassName', facts.ingressClasses, DEFAULT_INGRESS);
  }
  if (name !== 'Pod') return { object };
  const ranked = withPriority(request);
  return ranked.problems?.length ? ranked : withRuntime({ ...request, object: ranked.object });
}

export function ingressClassOf(ingress: KubeObject): string | undefined {
  return stringAt(ingress, 'spec', 'ingressClassName') ?? annotation(ingress, 'kubernetes.io/ingress.class');
}

/** Of several defaults the newest counts, and one that is still to be created is the newest. */
function defaultAmong(classes: AdmissionList | undefined, marks: string[]): string | undefined {
  const age = (each: KubeObject): number => Date.parse(stringAt(each, 'metadata', 'creationTimestamp') ?? '9999');
  const [newest] = (ifPresent(classes) ?? [])
    .filter((each) => marks.some((mark) => annotation(each, `${mark}/is-default-class`) === 'true'))
    .sort((a, b) => age(b) - age(a) || (identityOf(a).name < identityOf(b).name ? -1 : 1));
  return newest && identityOf(newest).name;
}

function withPriority(request: AdmissionRequest): Mutation {
  const { object, facts } = request;
  const classes = ifPresent(facts.priorityClasses);
  if (!classes) return { object };
  const spec = rootOf(request).child('spec');
  const asked = spec.child('priorityClassName');
  const found = asked.text ? named(facts.priorityClasses, asked.text) : classes.find((each) => each.globalDefault);
  if (asked.text && !found) {
    return { object, problems: [asked.problem('denied', `The cluster has no PriorityClass ${asked.text}`)] };
  }
  const given = { priority: found?.value ?? 0, preemptionPolicy: found?.preemptionPolicy ?? 'PreemptLowerPriority' };
  const problems = Object.entries(given)
    .filter(([key, value]) => spec.child(key).present && spec.child(key).value !== value)
    .map(([key]) => spec.child(key).problem('denied', 'The server takes this from the priority class. Leave it out'));
  const name = found && { priorityClassName: identityOf(found).name };
  return { object: { ...object, spec: { ...objectAt(object, 'spec'), ...given, ...name } }, problems };
}

function withRuntime(request: AdmissionRequest): Mutation {
  const { object, facts } = request;
  const spec = rootOf(request).child('spec');
  const asked = spec.child('runtimeClassName');
  if (asked.text && facts.runtimeClasses?.is !== 'present') return { object };
  const found = named(facts.runtimeClasses, asked.text);
  if (asked.text && !found) {
    return { object, problems: [asked.problem('denied', `The cluster has no RuntimeClass ${asked.text}`)] };
  }
  const overhead = at(found, 'overhead', 'podFixed');
  const [written, fixed] = [amountsIn(spec.child('overhead').value), amountsIn(overhead)];
  const differs = written.size !== fixed.size || [...fixed].some(([name, amount]) => written.get(name) !== amount);
  const nodes = objectAt(found, 'scheduling', 'nodeSelector') ?? {};
  const problems: Problem[] = [
    ...[spec.child('overhead')]
      .filter(() => written.size > 0 && differs)
      .map((place) => place.problem('denied', 'The server takes this from the runtime class. Leave it out')),
    ...spec
      .child('nodeSelector')
      .children.filter(({ step, value }) => (at(nodes, step) ?? value) !== value)
      .map((place) => place.problem('denied', `The RuntimeClass ${asked.text} selects other nodes by this label`)),
  ];
  const own = listAt(object, 'spec', 'tolerations');
  const added = listAt(found, 'scheduling', 'tolerations').filter((each) => !own.some((other) => equal(other, each)));
  const parts: [string, Json | undefined][] = [
    ['overhead', overhead],
    ['nodeSelector', { ...objectAt(object, 'spec', 'nodeSelector'), ...nodes }],
    ['tolerations', [...own, ...added]],
  ];
  const filled = parts.filter(([, value]) => !isEmpty(value));
  return { object: filled.reduce((pod, [key, value]) => withValue(pod, ['spec', key], value), object), problems };
}

export function requestedStorage(claim: KubeObject | undefined): bigint {
  return amountOf(stringAt(claim, 'spec', 'resources', 'requests', 'storage') ?? '') ?? 0n;
}

/** A claim grows only if its class allows that. */
export function claimResize(request: AdmissionRequest): Ruling {
  const { kind, object, live, facts } = request;
  if (groupKindOf(kind.resource) !== 'PersistentVolumeClaim' || !live) return {};
  if (requestedStorage(object) <= requestedStorage(live)) return {};
  const name = storageClassOf(live);
  const found = named(facts.storageClasses, name);
  if (name && (facts.storageClasses?.is !== 'present' || found?.allowVolumeExpansion)) return {};
  const why = found
    ? `The StorageClass ${name} lacks allowVolumeExpansion`
    : name
      ? `The cluster has no StorageClass ${name}`
      : 'It has no StorageClass';
  const size = rootOf(request).at('spec.resources.requests.storage');
  return { problems: [size.problem('denied', `${why}, so the claim cannot grow`)] };
}

export function oneDefaultPriority(request: AdmissionRequest): Ruling {
  const { kind, object, facts } = request;
  if (groupKindOf(kind.resource) !== 'PriorityClass.scheduling.k8s.io' || !object.globalDefault) return {};
  const names = (ifPresent(facts.priorityClasses) ?? []).filter((each) => each.globalDefault).map(identityOf);
  const rival = names.find(({ name }) => name !== identityOf(object).name);
  const detail = `The PriorityClass ${rival?.name} is the default already, and there can be only one`;
  return rival ? { problems: [rootOf(request).child('globalDefault').problem('denied', detail)] } : {};
}
