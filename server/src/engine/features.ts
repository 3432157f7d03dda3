import type { ServerVersion } from './kind';
import { once } from './maps';
import { rememberingFor } from './remembering';

/** The oldest and the newest minor version of Kubernetes whose real server the predictions are held against. */
export const TESTED = { oldest: 29, newest: 34 } as const;

/** The newest minor version that the tables here describe. */
export const NEWEST_KNOWN = 37;

/** A minor version, or a minor and a patch version. */
type KubernetesRelease = number | [minor: number, patch: number];

/** The releases from the first up to the second, which is not among them. Without a second there is no end. */
type VersionSpan = [from: KubernetesRelease, until?: KubernetesRelease];

/** What changed with the program itself. A server that emulates an older version has it all the same. */
const CHANGES = {
  // kubectl
  /** A client-side apply that creates an object leaves out the manifest's nulls. */
  createDropsNulls: [[31]],
  /** A null annotation is recorded as an empty one. Before, it cost the record all annotations. */
  nullAnnotationsRecorded: [[33]],

  // Field management
  /** A list item may leave out some of its key fields. */
  partialListKeys: [[34]],
  /** An update whose owners cannot be worked out keeps the old ones. Before, it left none. */
  untrackableUpdateKeepsOwners: [[36]],
  /** A map or list whose last child is pruned stays empty. Otherwise it becomes null. */
  pruningLeavesEmptyContainers: [[36, [36, 3]]],

  // Stored values
  /** Some fields that were stored as null when absent are left out. */
  fewerNullFields: [[30]],
  /** A template's metadata has no `creationTimestamp: null`. */
  creationTimestampOmitted: [[34]],
  podGeneration: [[33]],
  /** A Service that allocates no node ports gets none back when an update omits them. */
  unallocatedNodePortsDropped: [[30]],
  /** The failure policy in a CronJob's template gets a Job's defaults. */
  jobTemplateDefaults: [[33]],

  // Validation
  /** The format `ipv6` refuses a group of more than four digits, such as `00001`. */
  shortIpv6Groups: [[32]],
  zeroConcurrencyShares: [[30]],
  mutableDriverSettings: [[30]],
  tokenPathValidated: [[32]],
  /** A container's `restartPolicy` is dropped or allowed where it was refused. */
  restartPolicyUnchecked: [[34]],
  conversionBundleValidated: [[31]],
  nodeSelectorValuesValidated: [[33]],
  shortestSliceAddresses: [[34]],
  scaleTargetGroupValidated: [[34]],
  userNamespacesRefuseDevices: [[34]],
  /** A StatefulSet's pod spec and claims are validated. Before, only its pods failed. */
  statefulSetTemplatesValidated: [[34]],
  mutableStatefulSetHistoryLimit: [[33]],
  /** The restart rules of an init container are validated even if it has no `restartPolicy`. */
  initRestartRulesValidated: [[36]],
  /** A custom resource's number must fit its format, such as `int32`. */
  numberFormats: [[36]],
  /** An image volume needs a reference in a template too. Before, only a Pod did. */
  templateImageRequired: [[37]],

  // Warnings
  preferCloseDeprecated: [[35]],
  externalIPsDeprecated: [[36]],
} satisfies Record<string, VersionSpan[]>;

/** What a feature gate decides, with the releases that have the gate on by default. It follows an emulated version. */
const GATES = {
  // Fields that a server publishes, and drops while the gate is off
  sleepHooks: [[30]],
  affinityLabelKeys: [[31]],
  jobSuccessPolicy: [[31]],
  recursiveReadOnlyMounts: [[31]],
  selectableFields: [[31]],
  trafficDistribution: [[31]],
  jobManagedBy: [[32]],
  podResizing: [[33]],
  seLinuxChangePolicy: [[33]],
  supplementalGroupsPolicy: [[33]],
  userNamespaces: [[33]],
  deviceClaims: [[34]],
  /** A pod may state requests and limits for all its containers together. */
  podResources: [[34]],
  preferSameTraffic: [[34]],
  volumeAttributesClasses: [[34]],
  containerRestartRules: [[35]],
  envFiles: [[35]],
  hostnameOverride: [[35]],
  imageVolumes: [[35]],
  mutableAllocatableCount: [[35]],
  scalingTolerance: [[35]],
  deviceCapacity: [[36]],
  deviceTaints: [[36]],
  extendedResourceDevices: [[36]],
  podCertificates: [[37]],
  trustBundles: [[37]],
  /** With the field comes its default of 1. */
  statefulSetMaxUnavailable: [[35, [35, 4]], [37]],

  // Validation
  /** An update of a custom resource may keep a value that its schema has stopped accepting. */
  ratcheting: [[30]],
  relaxedEnvNames: [[32]],
  /** A search domain may hold "_", or be ".". */
  relaxedDnsSearches: [[33]],
  zeroSleep: [[33]],
  /** The keys of a spread constraint are merged into its selector, so they may be there already. */
  spreadKeysMerged: [[34]],
  mutatingPolicies: [[36]],
  /** A Service's name may start with a digit. */
  relaxedServiceNames: [[36]],
  /** The older address fields refuse leading zeros, IPv4 written as IPv6, and a range with bits after its prefix. */
  strictAddresses: [[36]],
  /** An autoscaler with an Object or External metric may go down to 0. */
  scaleToZero: [[37]],
} satisfies Record<string, VersionSpan[]>;

/** What follows an emulated version too, but has no gate that an older program could turn on. */
const LATE_GATES = {
  /** A CRD's schema may use the formats `k8s-short-name` and `k8s-long-name`. */
  nameFormats: [[35]],
  driverTokensInSecrets: [[35]],
  mutableSuspendedJobResources: [[36]],
  /** A restart rule may restart all of a pod's containers, and a sidecar may have rules. */
  restartAllContainers: [[36]],
  /** A CSIDriver keeps `preventPodSchedulingIfMissing`, which is false by default. */
  volumeLimitScaling: [[37]],
  autoscalerGeneration: [[37]],
} satisfies Record<string, VersionSpan[]>;

export type Feature = keyof typeof CHANGES | keyof typeof GATES | keyof typeof LATE_GATES;

const SPANS: Record<Feature, VersionSpan[]> = { ...CHANGES, ...GATES, ...LATE_GATES };

const featuresOf = rememberingFor<ServerVersion, Map<Feature, boolean>>(() => new Map());

/** Whether a server has a behaviour that depends on its version. Feature gates are taken to be at their defaults. */
export function supports(server: ServerVersion, feature: Feature): boolean {
  return once(featuresOf(server), feature, () => hasFeature(server, feature));
}

function hasFeature(server: ServerVersion, feature: Feature): boolean {
  const isIn = (version: ServerVersion): boolean =>
    SPANS[feature].some(([from, until]) => hasReached(version, from) && !(until && hasReached(version, until)));
  if (server.emulatedMinor === undefined || feature in CHANGES) return isIn(server);
  const isOn = isIn(lastPatchOf(server.emulatedMinor));
  return feature in GATES ? isOn : isOn && isIn(server);
}

/** The minor version whose APIs and gates a server has. */
export function effectiveMinor(server: ServerVersion): number {
  return server.emulatedMinor ?? server.minor;
}

/** A minor version at its last patch release that changed anything here. */
export function lastPatchOf(minor: number): ServerVersion {
  const patches = Object.values(SPANS)
    .flat(2)
    .map((release) => (Array.isArray(release) && release[0] === minor ? release[1] : 0));
  return { major: 1, minor, patch: Math.max(...patches) };
}

/** Such a server may have rules and defaults that the tables do not know. */
export function isNewerThanKnown(server: ServerVersion): boolean {
  return hasReached(server, NEWEST_KNOWN + 1);
}

function hasReached({ major, minor, patch }: ServerVersion, release: KubernetesRelease): boolean {
  const [wantedMinor, wantedPatch] = typeof release === 'number' ? [release, 0] : release;
  return (major - 1 || minor - wantedMinor || patch - wantedPatch) >= 0;
}
