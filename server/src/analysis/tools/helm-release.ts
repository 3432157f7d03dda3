import { gunzipSync } from 'node:zlib';
import { type Reader, Unavailable } from '../../cluster/cluster';
import { type JsonObject, objectAt, parseJson, stringAt } from '../../engine/json';
import { identityOf, type KubeObject, label } from '../../engine/object';
import { readManifests } from '../../manifest/reader';
import { ifReadable, resourceOf } from './lookup';

/** What Helm's record says of a release. It may hold Secrets: it is never logged, shown or stored. */
export interface Release {
  /** False if there is no revision, or none that an upgrade would start from. */
  installed: boolean;
  /** The objects of the revision that an upgrade starts from. */
  objects: readonly KubeObject[];
  /** The user's values in that revision. */
  values?: JsonObject;
  baseIsServerSide: boolean;
  newestIsServerSide: boolean;
  /** Why Helm refuses to upgrade, as a clause. */
  blocked?: string;
}

/** The release that a chart is rendered for. */
export interface ChartRelease {
  name: string;
  namespace: string;
  major: 3 | 4;
}

interface Revision {
  chart?: string;
  serverSide: boolean;
  values?: JsonObject;
  objects: () => KubeObject[];
}

const SECRETS = resourceOf('v1', 'Secret', 'secrets', true);
const LARGEST_RECORD = 256 * 1024 * 1024;
const revisions = new WeakMap<KubeObject, Revision>();

/** Undefined if the record may not be read. */
export async function readRelease(reader: Reader, name: string, namespace: string): Promise<Release | undefined> {
  const secrets = await ifReadable(reader.list(SECRETS, { namespace, labels: { owner: 'helm', name } }));
  if (!secrets) return undefined;
  const history = newestFirst(secrets);
  const [newest] = history;
  const status = label(newest, 'status') ?? 'uninstalled';
  if (!newest || status === 'uninstalled')
    return { installed: false, objects: [], baseIsServerSide: false, newestIsServerSide: false };
  const deployed = history.find((secret) => label(secret, 'status') === 'deployed');
  const base = revisionOf(deployed ?? newest);
  const startable =
    !status.startsWith('pending') && (deployed !== undefined || ['failed', 'superseded'].includes(status));
  return {
    installed: true,
    objects: base.objects(),
    values: base.values,
    baseIsServerSide: base.serverSide,
    newestIsServerSide: revisionOf(newest).serverSide,
    blocked: startable
      ? undefined
      : `The newest revision of the release ${name} is ${status}. Wait for it, or roll back`,
  };
}

/** The releases of a chart, in every namespace that may be read. Undefined if no record may be. */
export async function releasesOf(
  reader: Reader,
  chart: string,
  namespace: string,
  everywhere: boolean,
): Promise<{ release: string; namespace: string }[] | undefined> {
  const list = (where?: string): Promise<readonly KubeObject[] | undefined> =>
    ifReadable(reader.list(SECRETS, { namespace: where, labels: { owner: 'helm', status: 'deployed' } }));
  const secrets = (everywhere ? await list() : undefined) ?? (await list(namespace));
  const ours = secrets?.filter((secret) => revisionOf(secret).chart === chart);
  const found = ours?.map((secret) => ({
    release: label(secret, 'name') ?? '',
    namespace: identityOf(secret).namespace ?? '',
  }));
  return found && [...new Map(found.map((each) => [`${each.namespace}/${each.release}`, each])).values()];
}

function newestFirst(secrets: readonly KubeObject[]): KubeObject[] {
  return secrets.toSorted((a, b) => Number(label(b, 'version')) - Number(label(a, 'version')));
}

function revisionOf(secret: KubeObject): Revision {
  let revision = revisions.get(secret);
  if (!revision) revisions.set(secret, (revision = decodeRecord(secret)));
  return revision;
}

function decodeRecord(secret: KubeObject): Revision {
  try {
    const bytes = Buffer.from(Buffer.from(stringAt(secret, 'data', 'release') ?? '', 'base64').toString(), 'base64');
    const record = parseJson(
      (bytes[0] === 0x1f ? gunzipSync(bytes, { maxOutputLength: LARGEST_RECORD }) : bytes).toString(),
    );
    const text = stringAt(record, 'manifest') ?? '';
    let objects: KubeObject[] | undefined;
    return {
      chart: stringAt(record, 'chart', 'metadata', 'name'),
      serverSide: stringAt(record, 'apply_method') === 'ssa',
      values: objectAt(record, 'config'),
      objects: () => (objects ??= readManifests(text, 'release').manifests.map(({ object }) => object)),
    };
  } catch {
    // The parser's own message would quote the record.
    throw new Unavailable(
      'server-error',
      `The Helm record ${identityOf(secret).name} cannot be decoded. Check it with \`helm history\`.`,
    );
  }
}
