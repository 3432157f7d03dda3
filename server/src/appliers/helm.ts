import type { JsonObject } from '../engine/json';
import { annotation, type KubeObject, label } from '../engine/object';
import type { Target } from '../engine/write';
import { adoptEntries } from '../engine/writes/adopt';
import { serverSideApply } from '../engine/writes/apply';
import { patchThreeWay, patchTwoWay } from '../engine/writes/patch';
import { replace } from '../engine/writes/update';
import type { Applier, Prediction } from './applier';
import { type Marks, withMarks } from './marks';

export const RELEASE_NAME = 'meta.helm.sh/release-name';
export const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';

/** One `helm upgrade --install`, as it bears on one object. */
export interface HelmUpgrade {
  release: string;
  namespace: string;
  serverSide: boolean;
  force: boolean;
  /** The object in the revision that the upgrade starts from, if that has it. */
  base?: KubeObject;
  /** Whether Helm first moves its client-side entry into its Apply entry. */
  migrates: boolean;
  /** Why Helm refuses to start, as a clause. */
  blocked?: string;
  /** The flags that the user gave, for the command's name. */
  flags: string[];
  /** Set when Flux's helm-controller runs the upgrade. */
  controller?: { labels: Record<string, string>; takesOwnership: boolean; heals?: string };
}

export function helm(upgrade: HelmUpgrade): Applier {
  const { serverSide, controller } = upgrade;
  const force = serverSide && (upgrade.force || controller !== undefined);
  const flags = [...upgrade.flags, ...(upgrade.force ? ['--force-conflicts'] : [])];
  const manager = controller ? 'helm-controller' : 'helm';
  return {
    tool: controller ? 'flux' : 'helm',
    serverSide,
    manager,
    force,
    subject: controller ? 'A Flux Helm upgrade' : `\`${['helm upgrade', ...flags].join(' ')}\``,
    words: controller ? undefined : ['helm', 'upgrade', '--install', ...flags],
    forced: serverSide && !force ? () => helm({ ...upgrade, force: true }) : undefined,
    heals: controller?.heals,
    keepsRecord: true,
    predict: (manifest, target) => predict({ ...upgrade, force }, manager, manifest, target),
  };
}

function predict(upgrade: HelmUpgrade, manager: string, manifest: KubeObject, target: Target): Prediction {
  const { release, namespace, base, blocked, controller } = upgrade;
  const marks = {
    labels: { 'app.kubernetes.io/managed-by': 'Helm' },
    annotations: { [RELEASE_NAME]: release, [RELEASE_NAMESPACE]: namespace },
  };
  const sent = withMarks(withMarks(manifest, marks), { labels: controller?.labels });
  const refuse = (detail: string): Prediction => ({
    sent,
    result: { status: 'invalid', problems: [{ cause: 'tool', path: [], detail }] },
  });
  if (blocked) return refuse(blocked);
  const faults = target.live && !base && !controller?.takesOwnership ? wrongMarks(target.live, marks) : [];
  if (faults.length > 0) {
    const patch: JsonObject = { metadata: marks };
    return {
      ...refuse(`The object exists and is not part of the release ${release}: ${faults.join('; ')}`),
      marks: patch,
    };
  }
  return { sent, base, ...(upgrade.serverSide ? serverSide : clientSide)(upgrade, manager, sent, target) };
}

function wrongMarks(live: KubeObject, { labels, annotations }: Required<Marks>): string[] {
  const found = [
    ...Object.entries(labels).map(([key, wanted]) => ['label', key, wanted, label(live, key)]),
    ...Object.entries(annotations).map(([key, wanted]) => ['annotation', key, wanted, annotation(live, key)]),
  ];
  return found
    .filter(([, , wanted, actual]) => actual !== wanted)
    .map(([type, key, wanted, actual]) => `the ${type} ${key} is ${actual ?? 'missing'}, and must be ${wanted}`);
}

type Sending = Pick<Prediction, 'result' | 'request' | 'adopted' | 'leavesAlone'>;

function serverSide({ migrates, force }: HelmUpgrade, manager: string, sent: KubeObject, target: Target): Sending {
  const { object, adopted } =
    target.live && migrates
      ? adoptEntries(target.live, manager, (entry) => entry.manager === manager && entry.operation === 'Update')
      : { object: target.live, adopted: [] };
  const result = serverSideApply(sent, { ...target, live: object }, { manager, force });
  return { result, adopted, request: { type: 'apply', body: sent } };
}

function clientSide({ base }: HelmUpgrade, manager: string, sent: KubeObject, target: Target): Sending {
  const { kind, live } = target;
  if (!live) return { result: replace(sent, target, { manager }), request: { type: 'create', body: sent } };
  // Helm merges three ways only the types that are compiled into it.
  const threeWay = kind.builtIn && kind.resource.kind !== 'APIService';
  const { result, request } = (threeWay ? patchThreeWay : patchTwoWay)(
    base ?? sent,
    sent,
    { ...target, live },
    { manager },
  );
  const leavesAlone = 'Helm sends only what changed in the chart for this kind, and never looks at the live object';
  return {
    result,
    request: request && { type: request.type, body: request.patch },
    leavesAlone: threeWay ? undefined : leavesAlone,
  };
}
