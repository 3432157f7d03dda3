import { ifPresent } from '../../engine/fact';
import { annotation, identityOf } from '../../engine/object';
import type { Finding } from '../../findings/finding';
import { Undecided } from '../../findings/not-checked';
import type { Options } from '../../options/options';
import type { Choice, Lookup } from '../../units/tool';
import { chooseHook, HOOK } from './hooks';
import { guessedPast, type Past, recordedPast } from './past';
import { readRelease, type Release, type ReleaseName } from './release';
import {
  helm,
  HELM_CONTROLLER,
  HELM_MANAGER,
  helmAside,
  type HelmController,
  type HelmUpgrade,
  mergesThreeWays,
  RELEASE_NAME,
  RELEASE_NAMESPACE,
} from './send/upgrade';

export interface HelmLookup extends Lookup {
  /** Set if the release's record has been read already. */
  release?: Release;
}

/** What a Flux HelmRelease says of its upgrades. */
export interface Controlled extends Partial<ReleaseName> {
  controller(installed: boolean): HelmController;
  /** Undefined where it leaves the method to Helm. */
  serverSide(installed: boolean): boolean | undefined;
}

const UNNAMED =
  'Helm applies this object, and its release is not known. Name it with --release and -n, or name another --applier.';
const TOO_OLD =
  'Helm 3 has no server-side apply. To see what a switch would do, put Helm 4 on PATH or set applylens.helmPath.';
const LONE_HOOK = 'This is a Helm hook: Helm creates it anew when it runs, and merges nothing. Check it with --chart.';
const REPLACE_NEEDS_CLIENT_SIDE = 'Helm takes --force-replace only for a client-side upgrade';
const FORCE_NEEDS_SERVER_SIDE = 'Helm takes --force-conflicts only for a server-side upgrade';

export async function chooseHelm(lookup: HelmLookup, controlled?: Controlled): Promise<Choice> {
  const { options, chart, manifest } = lookup;
  const asked = typeof options.serverSide === 'boolean' ? options.serverSide : undefined;
  const force = !controlled && options.forceConflicts === true;
  const isHelm3 = !controlled && chart?.major === 3;
  if (isHelm3 && (asked || force)) throw new Undecided('bad-flags', TOO_OLD);
  const isHook = annotation(manifest, HOOK) !== undefined;
  if (isHook && !chart) throw new Undecided('beyond-model', LONE_HOOK);

  const named = releaseOf(lookup, controlled);
  const release =
    lookup.release ?? ifPresent(await readRelease(lookup.world, named.name, named.storage ?? named.namespace));
  const past = release
    ? recordedPast(release, manifest, named.namespace)
    : guessedPast(lookup, named, controlled ? HELM_CONTROLLER : HELM_MANAGER);
  const settled = isHelm3 ? false : (asked ?? controlled?.serverSide(past.installed));
  const serverSide = settled ?? (!past.installed || past.newestIsServerSide);
  // helm-controller unlocks a pending release by itself.
  const blocked = controlled && release?.newestStatus?.startsWith('pending') ? undefined : release?.blocked;
  const own: Options = controlled ? {} : options;
  const [takeOwnership, forceReplace] = [own.takeOwnership, own.forceReplace ?? own.force];
  const flags = [
    asked !== undefined && !isHelm3 && `--server-side=${asked}`,
    takeOwnership && '--take-ownership',
    forceReplace && (isHelm3 ? '--force' : '--force-replace'),
  ];
  const isMisplaced = forceReplace && serverSide && (past.installed || lookup.target.live !== undefined);
  const upgrade: HelmUpgrade = {
    release: named.name,
    namespace: named.namespace,
    serverSide,
    force,
    installed: past.installed,
    base: past.base,
    guessed: !release,
    migrates: !past.baseIsServerSide,
    blocked:
      blocked ?? (force && !serverSide ? FORCE_NEEDS_SERVER_SIDE : isMisplaced ? REPLACE_NEEDS_CLIENT_SIDE : undefined),
    flags: flags.filter((flag) => typeof flag === 'string'),
    takesOwnership: takeOwnership,
    replaces: forceReplace,
    createsNamespace: options.createNamespace,
    controller: controlled?.controller(past.installed),
  };
  // Without the record a hook's own absence says nothing, and a chart is rendered as an upgrade.
  if (isHook) {
    return chooseHook(
      release ? upgrade : { ...upgrade, installed: true, base: undefined },
      manifest,
      lookup.target.live,
    );
  }
  const doubt = release ? undefined : doubtOfGuess(lookup, past, serverSide, settled !== undefined);
  const isLost = release?.installed === false && annotation(lookup.target.live, RELEASE_NAME) === named.name;
  return { applier: helm(upgrade), madeFrom: [upgrade], doubt, notes: isLost ? [lostRecord(named)] : [] };
}

/** For an object of crds/ that an install sends. */
export function chooseDefinition({ options }: Lookup, { name, namespace }: ReleaseName, serverSide: boolean): Choice {
  const upgrade = { release: name, namespace, serverSide, force: false, installed: false, migrates: false, flags: [] };
  const applier = helmAside({ ...upgrade, createsNamespace: options.createNamespace }, 'The object exists already');
  return { applier, notes: ["It is in the chart's crds/: Helm sends it first, and never upgrades or deletes it."] };
}

function lostRecord({ name, namespace, storage = namespace }: ReleaseName): string {
  const found = `The live object belongs to the release ${name}, of which no record was found in ${storage}`;
  return `${found}. This predicts a first install, which deletes nothing. An upgrade may differ.`;
}

function releaseOf({ options, chart, manifest, target }: Lookup, controlled: Controlled | undefined): ReleaseName {
  const name = chart?.name ?? options.release ?? controlled?.name ?? annotation(target.live, RELEASE_NAME);
  const namespace =
    chart?.namespace ??
    controlled?.namespace ??
    (options.release && options.namespace) ??
    annotation(target.live, RELEASE_NAMESPACE) ??
    options.namespace ??
    identityOf(manifest).namespace;
  if (name === undefined || namespace === undefined) throw new Undecided('ambiguous', UNNAMED);
  return { name, namespace, storage: controlled?.storage ?? chart?.storage };
}

/** What is left open when the record cannot be read. A creation and an adoption do not depend on it. */
function doubtOfGuess({ target }: Lookup, past: Past, serverSide: boolean, settled: boolean): Finding | undefined {
  if (!past.base) return undefined;
  if (serverSide) {
    const evident = settled || past.baseIsServerSide;
    return evident ? undefined : unreadRecord('whether the next upgrade is server-side is a guess').finding;
  }
  if (!mergesThreeWays(target.kind)) throw unreadRecord('it is not known which fields Helm would send');
  return unreadRecord('overwrites are exact, but deletions and resets are only probable, and some may be missed')
    .finding;
}

export function unreadRecord(consequence: string): Undecided {
  return new Undecided(
    'forbidden',
    `Helm's release record cannot be read, so ${consequence}. It takes the right to list Secrets, on a live cluster.`,
  );
}
