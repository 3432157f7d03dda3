import { deprecatedFields } from '../engine/admission/deprecation';
import { describeApiEnd, isServed } from '../engine/api-lifecycle';
import type { Kind, ServerVersion } from '../engine/kind';
import { entriesOf, managerOf } from '../engine/managed-fields';
import type { KubeObject } from '../engine/object';
import { fieldPath, pathKey } from '../engine/path';
import { validate } from '../engine/store/validation/validate';
import type { Problem } from '../engine/write';
import type { Assessment } from './assessment';
import type { Descriptor, Found } from './finding';
import { fieldName } from './wording';

/**
 * It is looked for only with `--kubernetes-version`. What that version would refuse in this very apply is
 * `apply-rejected` instead.
 *
 * > Kubernetes 1.36 refuses ipBlock.cidr in a new object, so this one could not be created again. The value has bits
 * > set after its prefix. Write 192.0.2.0/24 for the range, or 192.0.2.5/32 for the one address.
 *
 * Mend the value before the upgrade. Where the finding names a manager, upgrade that program first: it still writes with
 * an API that the new version does not serve. An API or a field that is only deprecated is information.
 */
export const UPGRADE_HAZARD: Descriptor<'upgrade-hazard'> = {
  code: 'upgrade-hazard',
  severity: 'warning',
  meaning: 'The apply succeeds, and the object has something that the named version of Kubernetes refuses or retires.',
  find: hazards,
  standsBeside: true,
};

function hazards(assessment: Assessment): Found[] {
  const { kind, live, prediction } = assessment;
  const { result } = prediction;
  const { upgradedFrom } = kind.server;
  if (!upgradedFrom || !live || result.status !== 'stored') return [];
  // A write that is sent gets the server's own warning instead.
  const untold = deprecations(kind, result.object).filter(
    ({ message }) => !result.warnings?.some((warning) => warning.message === message),
  );
  return [...refusedValues(kind, upgradedFrom, result.object), ...oldWriters(kind, live), ...untold];
}

const kindsBefore = new WeakMap<Kind, Kind>();

/** The values that only the new version refuses, and that this apply gets away with because they are stored already. */
function refusedValues(kind: Kind, upgradedFrom: ServerVersion, object: KubeObject): Found[] {
  const problemsOf = (of: Kind, live?: KubeObject): Problem[] =>
    validate({ ...object }, { kind: of, live, now: '' }).problems ?? [];
  const onCreation = problemsOf(kind);
  if (onCreation.length === 0) return [];
  const before = kindsBefore.get(kind) ?? { ...kind, server: upgradedFrom };
  kindsBefore.set(kind, before);
  const pathsOf = (problems: Problem[]): Set<string> => new Set(problems.map(({ path }) => pathKey(path)));
  const [known, onUpdate] = [pathsOf(problemsOf(before)), pathsOf(problemsOf(kind, object))];
  return onCreation
    .filter(({ path }) => !known.has(pathKey(path)))
    .map(({ path, detail }) => {
      const when = onUpdate.has(pathKey(path))
        ? 'in any write, so the next change of this object would fail'
        : 'in a new object, so this one could not be created again';
      const message = `Kubernetes 1.${kind.server.minor} refuses ${fieldName(path)} ${when}. The value ${detail}.`;
      return { path, message, managers: [] };
    });
}

function oldWriters({ resource, server }: Kind, live: KubeObject): Found[] {
  return entriesOf(live).flatMap((entry): Found[] => {
    const end =
      entry.apiVersion !== resource.apiVersion && describeApiEnd(entry.apiVersion, resource.kind, server.minor);
    if (!end) return [];
    const message = `${entry.manager} last wrote to this object with ${entry.apiVersion}. If it still runs, upgrade it first. ${end}`;
    const severity = isServed(entry.apiVersion, resource.kind, server.minor) ? 'information' : 'warning';
    return [{ path: fieldPath('apiVersion'), message, severity, managers: [managerOf(entry)] }];
  });
}

function deprecations(kind: Kind, object: KubeObject): Found[] {
  const end = describeApiEnd(kind.resource.apiVersion, kind.resource.kind, kind.server.minor);
  const ofVersion = end ? [{ path: fieldPath('apiVersion'), message: end }] : [];
  return [...ofVersion, ...deprecatedFields(kind, object)].map(({ path, message }) => ({
    path,
    message,
    severity: 'information',
    managers: [],
  }));
}
