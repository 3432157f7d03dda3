import {
  at,
  isEmpty,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  type Pointer,
  stringAt,
  withValue,
} from '../../../engine/json';
import { identityOf, type KubeObject } from '../../../engine/object';
import { applyMergePatch } from '../../../engine/writes/json-merge';
import { InputError } from '../../../manifest/input-error';
import type { Manifest } from '../../../manifest/manifest';
import { readYaml } from '../../../manifest/yaml-document';
import { startsWith } from '../../../render/fields';
import { resolvePointer } from '../../send/ignore-rules';
import { jqPaths } from '../../send/jq-paths';
import { FINALIZER } from '../send/fates';
import { type Generating, parametersOf, typeOf } from './generators';
import { filled, type Parameters, UNKNOWN } from './templates';

const TEMPLATE = ['spec', 'template'];

/** The Applications that an ApplicationSet generates. */
export async function generatedBy(set: KubeObject, job: Generating): Promise<KubeObject[]> {
  const applications = await applicationsFrom(set, job);
  const names = applications.map((application) => identityOf(application).name).sort();
  const twice = names.find((name, i) => name === names[i + 1]);
  if (twice === undefined) return applications;
  throw new InputError(`The ApplicationSet generates the Application ${twice} twice. Put more parameters in its name.`);
}

/** The template, filled in once for each set of parameters. */
export async function applicationsFrom(set: KubeObject, job: Generating): Promise<KubeObject[]> {
  const jobs: [JsonObject, Parameters][] = [];
  for (const generator of listAt(set, 'spec', 'generators')) {
    const own = objectAt(generator, typeOf(generator), 'template') ?? {};
    const template = applyMergePatch(objectAt(set, ...TEMPLATE), withoutBlanks(own));
    const patch = stringAt(set, 'spec', 'templatePatch') ?? '';
    for (const parameters of await parametersOf(generator, job)) jobs.push([{ template, patch }, parameters]);
  }
  return (await filled(jobs, job)).map((each) => applicationOf(set, each.template, patchIn(stringAt(each, 'patch'))));
}

function patchIn(text = ''): JsonObject {
  // It may change any part of the spec.
  if (text.includes(UNKNOWN)) return { spec: null };
  const { documents, problems } = readYaml(text, 'templatePatch');
  const patch = documents[0]?.value ?? {};
  // Argo CD lets no patch move an Application to another project.
  if (problems.length === 0 && isObject(patch)) return withValue(patch, ['spec', 'project'], undefined);
  throw new InputError('The templatePatch does not give a YAML map, so Argo CD generates nothing. Correct it.');
}

function applicationOf(set: KubeObject, template: Json | undefined, patch: JsonObject): KubeObject {
  const { metadata, spec = {} } = applyMergePatch(template, patch);
  const { apiVersion, kind, namespace = 'argocd', name } = identityOf(set);
  const isPreserved = at(set, 'spec', 'syncPolicy', 'preserveResourcesOnDeletion') === true;
  const finalizers: JsonObject = isEmpty(at(metadata, 'finalizers')) && !isPreserved ? { finalizers: [FINALIZER] } : {};
  const own = { namespace, ownerReferences: [{ apiVersion, kind, name }], ...finalizers };
  return { apiVersion, kind: 'Application', metadata: applyMergePatch(metadata, own), spec };
}

/** A generator's template must have some fields, which it leaves empty to take those of the set's. */
function withoutBlanks(map: JsonObject): JsonObject {
  const pairs = Object.entries(map).map(
    ([key, value]) => [key, isObject(value) ? withoutBlanks(value) : value] as const,
  );
  return Object.fromEntries(pairs.filter(([, value]) => value !== '' && !isEmpty(value)));
}

/** With the live values of the fields that `ignoreApplicationDifferences` leaves alone. */
export function withIgnored(set: KubeObject, application: KubeObject, live: KubeObject): KubeObject {
  const rules = listAt(set, 'spec', 'ignoreApplicationDifferences').filter(
    (rule) => !stringAt(rule, 'name') || stringAt(rule, 'name') === identityOf(live).name,
  );
  const texts = (key: string): string[] =>
    rules.flatMap((rule) => listAt(rule, key)).filter((each) => typeof each === 'string');
  const placesIn = (object: KubeObject): Pointer[] => [
    ...texts('jsonPointers').flatMap((text) => resolvePointer(text, object)),
    ...texts('jqPathExpressions').flatMap((text) => jqPaths(text, object) ?? []),
  ];
  const places = [...placesIn(application).toReversed(), ...placesIn(live)].filter((place) => place.length > 0);
  return places.reduce((result, place) => withValue(result, place, at(live, ...place)), application);
}

/** A generated Application, shown on the lines of the template. An edit there would reach all the others, so none is made. */
export function inTemplate(set: Manifest, object: KubeObject): Manifest {
  const own = (pointer: Pointer): Pointer[] =>
    startsWith(pointer, TEMPLATE) && pointer.length > TEMPLATE.length ? [pointer.slice(TEMPLATE.length)] : [];
  return {
    object,
    directives: [],
    locate: (pointer) => set.locate([...TEMPLATE, ...pointer]),
    fieldsAt: (file, position) => set.fieldsAt(file, position).flatMap(own),
    fieldsIn: (file) =>
      set.fieldsIn(file).flatMap(({ pointer, line }) => own(pointer).map((each) => ({ pointer: each, line }))),
    plainText: () => undefined,
    edit: () => Promise.resolve(undefined),
    comment: () => undefined,
  };
}
