import { type JsonObject, stringAt } from '../engine/json';
import { entriesOf } from '../engine/managed-fields';
import { annotation, groupOf, identityOf, type KubeObject, label } from '../engine/object';
import { fieldPath } from '../engine/path';
import type { Marks } from './marks';

const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
const INSTALLATION_ID = 'argocd.argoproj.io/installation-id';
const INSTANCE = 'app.kubernetes.io/instance';
const LONGEST_LABEL = 63;

/** The application in an object's tracking annotation. An id that names another object was copied, and is no mark. */
export function trackedApplication(live: KubeObject | undefined): string | undefined {
  const [application, type, place] = annotation(live, TRACKING_ID)?.split(':') ?? [];
  if (!live || !application) return undefined;
  const { apiVersion, kind, namespace, name } = identityOf(live);
  const id = annotation(live, TRACKING_ID) ?? '';
  const fits =
    type === `${groupOf(apiVersion)}/${kind}` &&
    id.endsWith(`/${name}`) &&
    (!namespace || place?.startsWith(`${namespace}/`));
  return fits ? application : undefined;
}

/** The application in the instance label, if Argo CD wrote that label: ordinary charts set it too. */
export function labelledApplication(live: KubeObject | undefined, key = INSTANCE): string | undefined {
  const path = fieldPath('metadata', 'labels', key);
  const byArgo = entriesOf(live).some(({ manager, fields }) => manager.startsWith('argocd-') && fields.has(path));
  return byArgo ? label(live, key) : undefined;
}

interface Tracked {
  application?: KubeObject;
  settings?: JsonObject;
  manifest: KubeObject;
  live: KubeObject | undefined;
}

/** What a sync adds to an object. Where Argo CD's settings are not known, the live object shows what they are. */
export function trackingOf({ application, settings, manifest, live }: Tracked): Marks {
  const key = stringAt(settings, 'application.instanceLabelKey') ?? INSTANCE;
  const [annotated, labelled] = [trackedApplication(live), labelledApplication(live, key)];
  const own = stringAt(application, 'metadata', 'name');
  // An Application outside Argo CD's own namespace has that namespace in front of its name.
  const name =
    own === undefined ? (annotated ?? labelled) : ([annotated, labelled].find((id) => id?.endsWith(`_${own}`)) ?? own);
  if (name === undefined) return {};
  const byLabel =
    labelled !== undefined &&
    (annotated === undefined || label(manifest, key) === undefined) &&
    labelled === name.slice(0, LONGEST_LABEL);
  const usual = [!byLabel || annotated ? 'annotation' : '', byLabel ? 'label' : ''].join('+');
  const method = stringAt(settings, 'application.resourceTrackingMethod') ?? usual;
  const installation = settings ? stringAt(settings, 'installationID') : annotation(live, INSTALLATION_ID);
  const id = annotated === name ? annotation(live, TRACKING_ID) : trackingId(name, manifest, application);
  // Argo CD has not always put the annotation on CRDs.
  const skips = manifest.kind === 'CustomResourceDefinition' && annotated === undefined;
  return {
    labels: method.includes('label') ? { [key]: name.slice(0, LONGEST_LABEL) } : {},
    annotations:
      method.includes('annotation') && id && !skips
        ? { [TRACKING_ID]: id, ...(installation && { [INSTALLATION_ID]: installation }) }
        : {},
  };
}

function trackingId(name: string, manifest: KubeObject, application: KubeObject | undefined): string {
  const identity = identityOf(manifest);
  const namespace = identity.namespace ?? stringAt(application, 'spec', 'destination', 'namespace') ?? '';
  return `${name}:${groupOf(identity.apiVersion)}/${identity.kind}:${namespace}/${identity.name}`;
}
