import { type JsonObject, stringAt } from '../../../engine/json';
import { entriesOf } from '../../../engine/managed-fields';
import { annotation, groupOf, identityOf, type KubeObject, label } from '../../../engine/object';
import { fieldPath } from '../../../engine/path';
import type { Marks } from '../../send/marks';

const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
const INSTALLATION_ID = 'argocd.argoproj.io/installation-id';
const LONGEST_LABEL = 63;

export interface Tracked {
  application?: KubeObject;
  /** The data of argocd-cm, each value parsed. */
  settings?: JsonObject;
  /** The namespace that Argo CD is installed in, if it is known. */
  home?: string;
  manifest: KubeObject;
  live: KubeObject | undefined;
}

/** The application in an object's tracking annotation. An id that names another object was copied, and is no mark. */
export function trackedApplication(object: KubeObject | undefined): string | undefined {
  const [, application, type, place, named] = /^([^:]+):([^:]*):([^/]*)\/(.*)$/.exec(trackingIdOf(object) ?? '') ?? [];
  if (!object || !application) return undefined;
  const { apiVersion, kind, namespace = place, name } = identityOf(object);
  return type === `${groupOf(apiVersion)}/${kind}` && place === namespace && named === name ? application : undefined;
}

/** The application in the instance label, if Argo CD wrote that label: ordinary charts set it too. */
export function labelledApplication(live: KubeObject | undefined, settings?: JsonObject): string | undefined {
  const key = labelKey(settings);
  const path = fieldPath('metadata', 'labels', key);
  const byArgo = entriesOf(live).some(({ manager, fields }) => manager.startsWith('argocd-') && fields.has(path));
  return byArgo ? label(live, key) : undefined;
}

/** What a sync adds to an object. Where Argo CD's settings are not known, the live object shows what they are. */
export function trackingOf(tracked: Tracked): Marks {
  const name = instanceName(tracked);
  if (name === undefined) return {};
  const method = stringAt(tracked.settings, 'application.resourceTrackingMethod') ?? evidentMethod(tracked, name);
  return {
    labels: method.includes('label') ? { [labelKey(tracked.settings)]: name.slice(0, LONGEST_LABEL) } : {},
    annotations: method.includes('annotation') ? trackingAnnotations(tracked, name) : {},
  };
}

/** An Application outside Argo CD's own namespace has its namespace in front of its name. */
function instanceName({ application, settings, home, live }: Tracked): string | undefined {
  const seen = [trackedApplication(live), labelledApplication(live, settings)].filter((id) => id !== undefined);
  if (!application) return seen[0];
  const { name, namespace } = identityOf(application);
  const expected = home && namespace && namespace !== home ? `${namespace}_${name}` : name;
  return seen.find((id) => id === name || id.endsWith(`_${name}`)) ?? expected;
}

function evidentMethod({ settings, manifest, live }: Tracked, name: string): string {
  const labelled = labelledApplication(live, settings) === name.slice(0, LONGEST_LABEL);
  if (trackedApplication(live) === undefined) return labelled ? 'label' : 'annotation';
  return labelled && label(manifest, labelKey(settings)) === undefined ? 'annotation+label' : 'annotation';
}

function trackingAnnotations({ application, settings, manifest, live }: Tracked, name: string): Record<string, string> {
  const current = trackedApplication(live);
  // Argo CD has not always put the annotation on CRDs.
  if (manifest.kind === 'CustomResourceDefinition' && current === undefined) return {};
  const destination = stringAt(application, 'spec', 'destination', 'namespace') ?? '';
  const { apiVersion, kind, namespace = destination, name: objectName } = identityOf(manifest);
  const kept = current === name ? trackingIdOf(live) : undefined;
  const id = kept ?? `${name}:${groupOf(apiVersion)}/${kind}:${namespace}/${objectName}`;
  const installation = settings ? stringAt(settings, 'installationID') : annotation(live, INSTALLATION_ID);
  return installation ? { [TRACKING_ID]: id, [INSTALLATION_ID]: installation } : { [TRACKING_ID]: id };
}

function trackingIdOf(object: KubeObject | undefined): string | undefined {
  return annotation(object, TRACKING_ID);
}

function labelKey(settings: JsonObject | undefined): string {
  return stringAt(settings, 'application.instanceLabelKey') || 'app.kubernetes.io/instance';
}
