import type { ServerVersion } from './kind';

/** The oldest and the newest minor version of Kubernetes that predictions are held against. */
export const TESTED = { oldest: 29, newest: 34 } as const;

/** A minor version, or a minor and a patch version. */
type KubernetesRelease = number | [minor: number, patch: number];

/** The releases from the first up to the second, which is not among them. Without a second there is no end. */
type VersionSpan = [from: KubernetesRelease, until?: KubernetesRelease];

/**
 * Every behaviour that depends on the version of Kubernetes, with the releases that have it while feature gates are at
 * their defaults. What lies past the tested versions is taken from Kubernetes' sources.
 */
const FEATURES = {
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

  // Fields that older servers publish and drop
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
  podResources: [[34]],
  preferSameTraffic: [[34]],
  volumeAttributesClasses: [[34]],
  containerRestartRules: [[35]],
  /** A `restartPolicy` in a container that is no sidecar. */
  containerRestartPolicy: [[0, 34], [35]],
  /** With the field comes its default of 1. */
  statefulSetMaxUnavailable: [[35, [35, 4]], [37]],

  // Validation
  /** An update of a custom resource may keep a value that its schema has stopped accepting. */
  ratcheting: [[30]],
  /** A CRD's schema may use the formats `k8s-short-name` and `k8s-long-name`. */
  nameFormats: [[35]],
  /** The format `ipv6` refuses a group of more than four digits, such as `00001`. */
  shortIpv6Groups: [[32]],
  relaxedEnvNames: [[32]],
  /** A search domain may hold "_", or be ".". */
  relaxedDnsSearches: [[33]],
  zeroConcurrencyShares: [[30]],
  mutableDriverSettings: [[30]],
  tokenPathValidated: [[32]],
  /** A container's `restartPolicy` is dropped or allowed where it was refused. */
  restartPolicyUnchecked: [[34]],
  conversionBundleValidated: [[31]],
  zeroSleep: [[33]],
  nodeSelectorValuesValidated: [[33]],
  shortestSliceAddresses: [[34]],
  scaleTargetGroupValidated: [[34]],
  /** The keys of a spread constraint are merged into its selector, so they may be there already. */
  spreadKeysMerged: [[34]],
  userNamespacesRefuseDevices: [[34]],
  /** No tested server lets an autoscaler go down to 0. A newer one is given the benefit of the doubt. */
  scaleToZero: [[35]],
  /** A Service's name may start with a digit. */
  relaxedServiceNames: [[36]],
  /** A StatefulSet's pod spec and claims are validated. Before, only its pods failed. */
  statefulSetTemplatesValidated: [[34]],
  mutableStatefulSetHistoryLimit: [[33]],
  mutableSuspendedJobResources: [[36]],

  // Admission
  /** A pod may state requests and limits for all its containers together. */
  podLevelResources: [[34]],
  endpointsDeprecated: [[33]],
} satisfies Record<string, VersionSpan[]>;

export type Feature = keyof typeof FEATURES;

export function supports(server: ServerVersion, feature: Feature): boolean {
  const spans: VersionSpan[] = FEATURES[feature];
  return spans.some(([from, until]) => hasReached(server, from) && !(until && hasReached(server, until)));
}

/** Such a server may have rules and defaults that the table does not know. */
export function isNewerThanTested(server: ServerVersion): boolean {
  return hasReached(server, TESTED.newest + 1);
}

function hasReached({ major, minor, patch }: ServerVersion, release: KubernetesRelease): boolean {
  const [wantedMinor, wantedPatch] = typeof release === 'number' ? [release, 0] : release;
  return (major - 1 || minor - wantedMinor || patch - wantedPatch) >= 0;
}
