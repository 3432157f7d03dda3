import { helm, type HelmUpgrade, RELEASE_NAME, RELEASE_NAMESPACE } from '../../appliers/helm';
import { childrenOf } from '../../engine/children';
import type { FieldSet } from '../../engine/field-set';
import { type Json, type JsonObject, put, withValue } from '../../engine/json';
import { entriesOf } from '../../engine/managed-fields';
import { annotation, groupKindOf, identityOf, type KubeObject } from '../../engine/object';
import { type Schema, schemaOf } from '../../engine/schema';
import { notChecked } from '../../findings/not-checked';
import { readRelease, type Release } from './helm-release';
import { type Choice, type Lookup, Undecided } from './lookup';

/** How Flux's helm-controller differs from the Helm CLI. */
export interface Controlled {
  controller: HelmUpgrade['controller'];
  release?: string;
  namespace?: string;
  storageNamespace?: string;
  serverSide: { install?: boolean; upgrade?: boolean };
}

export async function chooseHelm(lookup: Lookup, controlled?: Controlled): Promise<Choice> {
  const { options, chart, manifest, target } = lookup;
  const name = chart?.name ?? options.release ?? controlled?.release ?? annotation(target.live, RELEASE_NAME);
  const namespace =
    chart?.namespace ??
    controlled?.namespace ??
    annotation(target.live, RELEASE_NAMESPACE) ??
    options.namespace ??
    identityOf(manifest).namespace;
  if (name === undefined || namespace === undefined) {
    throw new Undecided(
      notChecked(
        'ambiguous',
        'Helm applies this object, and its release is not known. Name it with --release and -n, or name another --applier.',
      ),
    );
  }
  const asked = typeof options.serverSide === 'boolean' ? options.serverSide : undefined;
  const isHelm3 = chart?.major === 3 && !controlled;
  if (isHelm3 && (asked || options.forceConflicts)) {
    throw new Undecided(
      notChecked(
        'bad-flags',
        'Helm 3 has no server-side apply. To see what a switch would do, put Helm 4 on PATH or set applylens.helmPath.',
      ),
    );
  }
  const release = await readRelease(lookup.reader, name, controlled?.storageNamespace ?? namespace);
  const manager = controlled ? 'helm-controller' : 'helm';
  const past = release ? recorded(release, manifest, namespace) : guessed(lookup, manager, name);
  const usual = past.installed
    ? (controlled?.serverSide.upgrade ?? past.newestIsServerSide)
    : (controlled?.serverSide.install ?? true);
  const serverSide = !isHelm3 && (asked ?? usual);
  const applier = helm({
    release: name,
    namespace,
    serverSide,
    force: options.forceConflicts ?? false,
    base: past.base,
    migrates: !past.baseIsServerSide,
    blocked:
      release?.blocked ??
      (options.forceConflicts && !serverSide
        ? 'Helm takes --force-conflicts only for a server-side upgrade'
        : undefined),
    flags: asked === undefined || isHelm3 ? [] : [`--server-side=${asked}`],
    controller: controlled?.controller,
  });
  const exact = release !== undefined || !target.live || (serverSide && (asked !== undefined || past.baseIsServerSide));
  return { applier, inferred: false, doubt: exact ? undefined : withoutRecord(target.kind.builtIn, serverSide) };
}

interface Past extends Pick<Release, 'installed' | 'baseIsServerSide' | 'newestIsServerSide'> {
  base?: KubeObject;
}

function recorded(release: Release, manifest: KubeObject, releaseNamespace: string): Past {
  const { name, namespace, ...type } = identityOf(manifest);
  const found = release.objects.find((object) => {
    const other = identityOf(object);
    return (
      other.name === name &&
      groupKindOf(other) === groupKindOf(type) &&
      (!namespace || (other.namespace ?? releaseNamespace) === namespace)
    );
  });
  // Helm reads the old object at the new one's apiVersion.
  const base = found && withValue({ ...found, apiVersion: type.apiVersion }, ['metadata', 'namespace'], namespace);
  return { ...release, base };
}

/** Without the record, Helm's entries show the method, and roughly what it last sent. */
function guessed({ manifest, target: { kind, live } }: Lookup, manager: string, release: string): Past {
  const own = entriesOf(live).filter((entry) => entry.manager === manager && !entry.subresource);
  const [last] = own.toSorted((a, b) => (b.time ?? '').localeCompare(a.time ?? ''));
  const updated = own.find(({ operation }) => operation === 'Update');
  const inRelease = annotation(live, RELEASE_NAME) === release;
  const sent = live && updated ? (owned(schemaOf(kind), live, updated.fields) as JsonObject) : manifest;
  return {
    installed: live !== undefined,
    baseIsServerSide: last?.operation === 'Apply' && !updated,
    newestIsServerSide: last?.operation === 'Apply',
    base: inRelease ? sent : undefined,
  };
}

/** The part of a value that a set covers, with the keys of its list items. */
function owned(schema: Schema, value: Json, fields: FieldSet, keys: readonly string[] = []): Json {
  if (schema.shapeOf(value) === 'leaf') return value;
  const parts = [...childrenOf(schema, value)].filter(
    ([element]) => fields.children.has(element) || keys.includes(element.slice(2)),
  );
  if (Array.isArray(value)) {
    return parts.flatMap(([element, child]) =>
      child.repeated ? child.value : [owned(child.schema, child.value, fields.child(element), schema.keys)],
    );
  }
  const map: JsonObject = {};
  for (const [element, child] of parts)
    put(map, element.slice(2), owned(child.schema, child.value, fields.child(element)));
  return map;
}

function withoutRecord(builtIn: boolean, serverSide: boolean): Choice['doubt'] {
  const unknown = serverSide
    ? 'whether the next upgrade is server-side is a guess'
    : builtIn
      ? 'overwrites are exact, but deletions and resets are only probable, and some may be missed'
      : 'it is not known which of its fields Helm would send';
  return notChecked(
    'forbidden',
    `Helm's release record cannot be read, so ${unknown}. It takes the right to list Secrets, on a live cluster.`,
  );
}
