import { at, type Json, type JsonObject, listAt, stringAt } from '../../engine/json';
import { groupVersionPath } from '../http/paths';
import type { Transport } from '../http/transport';
import { Directory, type GroupVersion } from './directory';
import { Document } from './document';

const AGGREGATED = ['v2', 'v2beta1'].map(
  (v) => `application/json;g=apidiscovery.k8s.io;v=${v};as=APIGroupDiscoveryList`,
);
const ACCEPT = [...AGGREGATED, 'application/json'].join(',');

/** In the old form of discovery a group version is only a name, and has a document of its own. */
type Advertised = GroupVersion | string;

/** Asks a server what it serves. */
export class Discovery {
  /** Whether it has ever been read. */
  known = false;
  private readonly roots: Document<Advertised[]>[];
  private reading: Promise<Directory> | undefined;

  constructor(private readonly transport: Transport) {
    this.roots = ['/api', '/apis'].map((path) => new Document(transport, path, advertisedIn, { accept: ACCEPT }));
  }

  read(): Promise<Directory> {
    return (this.reading ??= this.fetch());
  }

  expire(): void {
    this.reading = undefined;
    for (const root of this.roots) root.expire();
  }

  private async fetch(): Promise<Directory> {
    const listed = (await Promise.all(this.roots.map((root) => root.read()))).flat();
    const complete = async (one: Advertised): Promise<GroupVersion> =>
      typeof one === 'string' ? this.fetchOne(one) : one;
    const versions = await Promise.all(listed.map(complete));
    this.known = true;
    return new Directory(versions, this.transport.context);
  }

  private async fetchOne(apiVersion: string): Promise<GroupVersion> {
    try {
      const resources = await new Document(this.transport, groupVersionPath(apiVersion), oldResources).read();
      return { apiVersion, ...resources, broken: false };
    } catch {
      return { apiVersion, served: [], broken: true };
    }
  }
}

function advertisedIn(body: JsonObject): Advertised[] | undefined {
  if (body.kind === 'APIGroupDiscoveryList') return listAt(body, 'items').flatMap(aggregatedGroup);
  if (body.kind === 'APIVersions') return strings(body, 'versions');
  if (body.kind !== 'APIGroupList') return undefined;
  return listAt(body, 'groups').flatMap((group) => {
    const versions = [at(group, 'preferredVersion'), ...listAt(group, 'versions')];
    return [...new Set(versions.flatMap((version) => stringAt(version, 'groupVersion') ?? []))];
  });
}

function aggregatedGroup(group: Json): GroupVersion[] {
  return listAt(group, 'versions').map((version) => ({
    apiVersion: [stringAt(group, 'metadata', 'name'), stringAt(version, 'version')].filter(Boolean).join('/'),
    broken: stringAt(version, 'freshness') === 'Stale',
    subresourceKinds: listAt(version, 'resources')
      .flatMap((resource) => listAt(resource, 'subresources'))
      .flatMap((part) => stringAt(part, 'responseKind', 'kind') ?? []),
    served: listAt(version, 'resources').map((resource) => ({
      kind: stringAt(resource, 'responseKind', 'kind') ?? '',
      plural: stringAt(resource, 'resource') ?? '',
      namespaced: stringAt(resource, 'scope') === 'Namespaced',
      subresources: listAt(resource, 'subresources').flatMap((part) => stringAt(part, 'subresource') ?? []),
      aliases: [stringAt(resource, 'singularResource') ?? '', ...strings(resource, 'shortNames')],
    })),
  }));
}

function oldResources(body: JsonObject): Pick<GroupVersion, 'served' | 'subresourceKinds'> | undefined {
  if (body.kind !== 'APIResourceList') return undefined;
  const all = listAt(body, 'resources').map((resource) => ({ resource, name: stringAt(resource, 'name') ?? '' }));
  const parts = (plural: string): string[] =>
    all.filter(({ name }) => name.startsWith(`${plural}/`)).map(({ name }) => name.slice(plural.length + 1));
  const served = all
    .filter(({ name }) => !name.includes('/'))
    .map(({ resource, name }) => ({
      kind: stringAt(resource, 'kind') ?? '',
      plural: name,
      namespaced: at(resource, 'namespaced') === true,
      subresources: parts(name),
      aliases: [stringAt(resource, 'singularName') ?? '', ...strings(resource, 'shortNames')],
    }));
  const subresources = all.filter(({ name }) => name.includes('/'));
  return { served, subresourceKinds: subresources.flatMap(({ resource }) => stringAt(resource, 'kind') ?? []) };
}

function strings(value: Json, key: string): string[] {
  return listAt(value, key).filter((item) => typeof item === 'string');
}
