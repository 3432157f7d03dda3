import type { Aim } from '../../engine/aim';
import type { Resource } from '../../engine/kind';
import type { KubeObject } from '../../engine/object';
import { rememberingFor } from '../../engine/remembering';
import type { Cluster, DryRunAnswer, DryRunRequest, ListQuery, Reader, Subscription } from '../cluster';
import { Follower } from '../follow/follower';
import { LiveSubscription } from '../follow/subscription';
import type { Environment } from '../http/credentials';
import { Transport } from '../http/transport';
import type { Endpoint } from '../kubeconfig/endpoint';
import { CachingReader, listQuestion, type Question } from '../question';
import { dryRun } from './dry-run';
import { Fetcher } from './fetcher';
import { keyOf } from './objects';
import { SchemaCache } from './schema-cache';

export class LiveCluster implements Cluster {
  readonly context: string;
  readonly aim: Aim | undefined;
  readonly namespace: string;
  readonly address: string;
  reader: Reader;
  private readonly transport: Transport;
  private readonly schemas: SchemaCache;
  private readonly follower: Follower;

  constructor(
    endpoint: Endpoint,
    readonly isCurrent: boolean,
    environment: Environment,
  ) {
    this.context = endpoint.context;
    this.aim = endpoint.aim;
    this.namespace = endpoint.namespace;
    this.address = endpoint.server.origin + endpoint.server.pathname;
    this.transport = new Transport(endpoint, environment);
    this.schemas = new SchemaCache(this.address, environment.env);
    this.reader = new RunReader(this.transport, this.schemas);
    this.follower = new Follower(new Fetcher(this.transport, this.schemas), environment.log);
  }

  forget(): void {
    this.transport.retry();
    this.reader = new RunReader(this.transport, this.schemas);
  }

  subscribe(onChange: () => void): Subscription {
    return new LiveSubscription(this.follower, onChange);
  }

  close(): void {
    this.follower.close();
    this.transport.close();
  }
}

class RunReader extends CachingReader {
  private readonly fetcher: Fetcher;
  /** What has come along in a list that was made for other objects, by `addressOf`. */
  private readonly passed = new Map<string, KubeObject>();

  constructor(transport: Transport, schemas: SchemaCache) {
    super();
    this.fetcher = new Fetcher(transport, schemas, (resource, items) => {
      for (const item of items) this.passed.set(addressOf(resource, keyOf(item)), item);
    });
  }

  pages(resource: Resource, query: ListQuery): AsyncIterable<readonly KubeObject[]> {
    return this.fetcher.pages(resource, query);
  }

  dryRun(request: DryRunRequest): Promise<DryRunAnswer> {
    return dryRun(this.fetcher.transport, request);
  }

  /** An object that a list of this run has brought is not read again. */
  protected async answer(question: Question): Promise<unknown> {
    if (question.about === 'object') {
      const { resource, namespace, name } = question;
      const all = this.askedBefore(listQuestion(resource, {})) as Promise<KubeObject[]> | undefined;
      const key = `${namespace ?? ''}/${name}`;
      const listed =
        (all && (await all.then(byKey, () => undefined))?.get(key)) ?? this.passed.get(addressOf(resource, key));
      if (listed) return listed;
    }
    return this.fetcher.read(question);
  }
}

function addressOf({ apiVersion, plural }: Resource, key: string): string {
  return `${apiVersion}/${plural}/${key}`;
}

const byKey = rememberingFor((objects: KubeObject[]) => new Map(objects.map((object) => [keyOf(object), object])));
