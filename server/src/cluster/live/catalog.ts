import { setTimeout as sleep } from 'node:timers/promises';
import { field, type JsonObject, stringAt } from '../../engine/json';
import type { Kind, ServerVersion } from '../../engine/kind';
import { groupOf } from '../../engine/object';
import { HttpFailure } from '../http/failures';
import { groupVersionPath } from '../http/paths';
import type { Transport } from '../http/transport';
import { Discovery } from './discovery';
import { Document } from './document';
import { digestOpenApi, reachable, type Schemas } from './openapi';
import type { SchemaCache } from './schema-cache';

const SCHEMA_TRIES = 6;

/** What a server says about itself: its version, its kinds and their schemas. */
export class Catalog {
  readonly version: Document<ServerVersion>;
  readonly discovery: Discovery;
  private readonly openApi = new Map<string, Document<Schemas>>();

  constructor(
    private readonly transport: Transport,
    private readonly cache: SchemaCache,
  ) {
    this.version = new Document(transport, '/version', versionIn);
    this.discovery = new Discovery(transport);
  }

  async kind(apiVersion: string, name: string): Promise<Kind> {
    groupVersionPath(apiVersion); // An impossible name is refused before anything is sent.
    // At first, all is asked for in one round trip. Later, discovery keeps a half-typed apiVersion from being sent.
    const [version, early] = [this.version.read(), this.discovery.known ? undefined : this.document(apiVersion).read()];
    for (const reading of [version, early]) reading?.catch(() => undefined);
    const resource = (await this.discovery.read()).exactly(apiVersion, name);
    const schemas = await this.schemasWith(name, this.document(apiVersion));
    const root = stringAt(schemas?.roots, name);
    const isStrategic = field(schemas?.strategic, name) as boolean | undefined;
    // The group of a CRD always has a dot.
    const builtIn = isStrategic ?? root?.startsWith('io.k8s.api.') ?? !groupOf(apiVersion).includes('.');
    const kind = { resource, server: await version, builtIn };
    return schemas && root
      ? { ...kind, root, components: reachable(schemas.components, root) }
      : { ...kind, components: {} };
  }

  /** The next questions ask the server what has changed. */
  expire(): void {
    for (const part of [this.version, this.discovery, ...this.openApi.values()]) part.expire();
  }

  private document(apiVersion: string): Document<Schemas> {
    let document = this.openApi.get(apiVersion);
    if (!document) {
      const path = `/openapi/v3${groupVersionPath(apiVersion)}`;
      const store = this.cache.storeFor(path);
      document = new Document(this.transport, path, (body) => digestOpenApi(body, apiVersion), { store });
      this.openApi.set(apiVersion, document);
    }
    return document;
  }

  /** A new CRD is in discovery a moment before it is in OpenAPI. */
  private async schemasWith(kind: string, document: Document<Schemas>): Promise<Schemas | undefined> {
    const { limits, closed } = this.transport;
    for (let tries = 0; ; tries++) {
      const schemas = await document.read().catch((error: unknown) => {
        if (error instanceof HttpFailure && error.status === 404) return undefined;
        throw error;
      });
      if (field(schemas?.roots, kind) || tries === SCHEMA_TRIES) return schemas;
      await sleep(limits.schemaLag / SCHEMA_TRIES, undefined, { signal: closed });
      document.expire();
    }
  }
}

function versionIn(body: JsonObject): ServerVersion | undefined {
  const gitVersion = stringAt(body, 'gitVersion') ?? '';
  const [plain, major, minor = '', patch] = /^v?(\d+)\.(\d+)\.(\d+)/.exec(gitVersion) ?? [];
  if (!major) return undefined;
  const spelling = { gitVersion, minor: stringAt(body, 'minor') || minor };
  const isPlain = gitVersion === plain && spelling.minor === minor;
  const version = { major: Number(major), minor: Number(minor), patch: Number(patch), ...(!isPlain && { spelling }) };
  // Some providers write a minor version as "33+".
  const emulatedMinor = parseInt(stringAt(body, 'emulationMinor') ?? '') || version.minor;
  return emulatedMinor === version.minor ? version : { ...version, emulatedMinor };
}
