import type { Resource } from '../../engine/kind';
import type { KubeObject } from '../../engine/object';
import type { ListQuery } from '../cluster';
import { asUnavailable } from '../http/failures';
import { labelSelector, type RequestScope } from '../http/paths';
import type { Transport } from '../http/transport';
import { type ListQuestion, listQuestion, type Question } from '../question';
import { Catalog } from './catalog';
import { type OnPassing, ReadBatcher } from './gatherer';
import { ListBatcher } from './list-batcher';
import { walk } from './objects';
import type { SchemaCache } from './schema-cache';

/** Answers questions from the server. Objects are read anew each time; the catalog is kept until it is expired. */
export class Fetcher {
  readonly catalog: Catalog;
  private readonly gatherer: ReadBatcher;
  private readonly lists: ListBatcher;

  constructor(
    readonly transport: Transport,
    schemas: SchemaCache,
    onPassing?: OnPassing,
  ) {
    this.catalog = new Catalog(transport, schemas);
    this.gatherer = new ReadBatcher(transport, onPassing);
    this.lists = new ListBatcher(transport);
  }

  async read(question: Question): Promise<unknown> {
    try {
      return await this.dispatch(question);
    } catch (error) {
      throw asUnavailable(error);
    }
  }

  async *pages(resource: Resource, query: ListQuery & { onlyMetadata?: boolean }): AsyncIterable<KubeObject[]> {
    try {
      yield* walk(this.transport, scopeOf(listQuestion(resource, query)), query.onlyMetadata);
    } catch (error) {
      throw asUnavailable(error);
    }
  }

  private async dispatch(question: Question): Promise<unknown> {
    const { catalog } = this;
    switch (question.about) {
      case 'version':
        return catalog.version.read();
      case 'apiVersions':
        return (await catalog.discovery.read()).apiVersions();
      case 'resource':
        return (await catalog.discovery.read()).named(question.name);
      case 'kind':
        return catalog.kind(question.apiVersion, question.kind);
      case 'object':
        return this.gatherer.get(question.resource, question.namespace, question.name);
      case 'list':
        return this.lists.list(scopeOf(question));
    }
  }
}

export function scopeOf({ resource, namespace, labels, selector, namesOnly }: ListQuestion): RequestScope {
  return { resource, namespace, selectors: labelSelector(labels, selector), namesOnly };
}
