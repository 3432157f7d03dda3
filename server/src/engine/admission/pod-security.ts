import { ifPresent } from '../fact';
import { at, equal } from '../json';
import { groupKindOf, identityOf, type KubeObject, label } from '../object';
import { type Path, pathKey } from '../path';
import type { Place } from '../store/place';
import type { Problem, Ruling, ServerWarning } from '../write';
import { containersOf, rootOf } from './pod';
import { breachesOf, LEVELS, type Standard } from './pod-standards';
import type { AdmissionRequest } from './request';

const PREFIX = 'pod-security.kubernetes.io/';
const MODES = ['enforce', 'warn', 'audit'];
const VERSION = /^(?:latest|v1\.(0|[1-9]\d*))$/;

/** Pod Security admission, as a namespace's labels set it. The cluster's own defaults and exemptions cannot be read. */
export function podSecurity(request: AdmissionRequest): Ruling {
  const name = groupKindOf(request.kind.resource);
  if (name === 'Namespace') return { problems: labelProblems(request) };
  if (name !== 'Pod' || !runsSomethingNew(request)) return {};
  const pod = rootOf(request);
  const enforced = standardOf(request, 'enforce');
  const problems = shortfalls(pod, enforced).map(({ path, text }): Problem => {
    const who = `The namespace ${identityOf(request.object).namespace ?? ''}`;
    return { cause: 'denied', path, detail: `${who} enforces the Pod Security level ${enforced.level}: ${text}` };
  });
  return { problems, warnings: podSecurityWarnings(pod, request) };
}

/** What the server says of a pod or a template. It warns of the enforced level too, unless `warn` names another. */
export function podSecurityWarnings(pod: Place, request: AdmissionRequest): ServerWarning[] {
  const hasOwnLevel = label(ifPresent(request.facts.namespace), `${PREFIX}warn`) !== undefined;
  const standard = hasOwnLevel ? standardOf(request, 'warn') : standardOf(request, 'enforce', 'warn');
  return shortfalls(pod, standard).map(({ path, text }) => ({
    path,
    message: `This falls short of the Pod Security level ${standard.level}: ${text}.`,
    mark: 'would violate PodSecurity',
  }));
}

export function enforcesPodSecurity(namespace: KubeObject | undefined): boolean {
  return (label(namespace, `${PREFIX}enforce`) ?? 'privileged') !== 'privileged';
}

function standardOf({ kind, facts }: AdmissionRequest, mode: string, versionMode = mode): Standard {
  const read = (key: string): string | undefined => label(ifPresent(facts.namespace), PREFIX + key);
  const [, pinned = Infinity] = VERSION.exec(read(`${versionMode}-version`) ?? read(`${mode}-version`) ?? '') ?? [];
  return { level: read(mode) ?? 'privileged', minor: Math.min(Number(pinned), kind.server.minor) };
}

/** Of an update, only a new image is checked. */
function runsSomethingNew({ kind, object, live }: AdmissionRequest): boolean {
  if (!live) return true;
  const [before, after] = [live, object].map((pod) =>
    containersOf(rootOf({ kind, object: pod })).map(({ value }) => at(value, 'image') ?? null),
  );
  return !equal(before, after);
}

/** One for each field with a value that is not allowed, and one for all that a container's security context lacks. */
function shortfalls(pod: Place, standard: Standard): { path: Path; text: string }[] {
  const found = new Map<string, { path: Path; demands: Set<string> }>();
  for (const { place, demand } of breachesOf(pod, standard)) {
    const depth = place.path.lastIndexOf('f:securityContext') + 1;
    const path = place.present ? place.path : place.path.slice(0, depth);
    const { demands } = found.get(pathKey(path)) ?? { demands: new Set<string>() };
    const name = place.path.slice(depth || -1).filter((element) => element.startsWith('f:'));
    demands.add(`${name.map((element) => element.slice(2)).join('.')} ${demand}`);
    found.set(pathKey(path), { path, demands });
  }
  return [...found.values()].map(({ path, demands }) => ({ path, text: [...demands].join(', ') }));
}

function labelProblems(request: AdmissionRequest): Problem[] {
  const labels = rootOf(request).at('metadata.labels');
  const changed = (key: string): Place[] =>
    [labels.child(key)].filter(({ present, value }) => present && value !== label(request.live, key));
  return MODES.flatMap((mode) => [
    ...changed(PREFIX + mode)
      .filter(({ text }) => !LEVELS.includes(text))
      .map((place) => place.problem('invalid-value', 'must be privileged, baseline or restricted')),
    ...changed(`${PREFIX}${mode}-version`)
      .filter(({ text }) => !VERSION.test(text))
      .map((place) => place.problem('invalid-value', 'must be latest, or a version such as v1.30')),
  ]);
}
