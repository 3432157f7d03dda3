import type { Kind, Resource, ServerVersion } from '../engine/kind';
import type { KubeObject } from '../engine/object';
import type { DryRunAnswer, DryRunRequest, ListQuery, Reader, Subscription } from './cluster';

/** One call of a `Reader`, as data. */
export type Question =
  | { about: 'version' | 'apiVersions' }
  | { about: 'resource'; name: string }
  | { about: 'kind'; apiVersion: string; kind: string }
  | { about: 'object'; resource: Resource; namespace: string | undefined; name: string }
  | ListQuestion;

export interface ListQuestion extends ListQuery {
  about: 'list';
  resource: Resource;
  namespace: string | undefined;
  labels: Record<string, string>;
}

export function listQuestion(resource: Resource, query: ListQuery): ListQuestion {
  const { labels = {}, selector, namesOnly } = query;
  const namespace = resource.namespaced ? query.namespace : undefined;
  return { about: 'list', resource, namespace, labels, selector, namesOnly };
}

/** Equal for questions that have the same answer. Snapshots store these keys, so they must not change. */
export function keyOfQuestion(question: Question): string {
  switch (question.about) {
    case 'version':
    case 'apiVersions':
      return question.about;
    case 'resource':
      return `resource ${question.name.toLowerCase()}`;
    case 'kind':
      return `kind ${word(question.apiVersion)} ${question.kind}`;
    case 'object':
      return `object ${collection(question)} ${question.name}`;
    case 'list': {
      const labels = Object.entries(question.labels).map(([key, value]) => `${word(key)}=${word(value)}`);
      const selector = question.selector ? ['-l', JSON.stringify(question.selector)] : [];
      return [question.namesOnly ? 'names' : 'list', collection(question), ...labels.sort(), ...selector].join(' ');
    }
  }
}

function collection({ resource, namespace }: { resource: Resource; namespace: string | undefined }): string {
  return `${resource.apiVersion} ${resource.kind} ${namespace === undefined ? '*' : word(namespace)}`;
}

/** Quoted if it could run into its neighbours. */
function word(text: string): string {
  return /^[-\w./]+$/.test(text) ? text : JSON.stringify(text);
}

/** A reader that has one way to answer all reads. */
export abstract class QuestionReader implements Reader {
  protected abstract ask(question: Question): Promise<unknown>;

  abstract pages(resource: Resource, query: ListQuery): AsyncIterable<readonly KubeObject[]>;

  abstract dryRun(request: DryRunRequest): Promise<DryRunAnswer>;

  version(): Promise<ServerVersion> {
    return this.ask({ about: 'version' }) as Promise<ServerVersion>;
  }

  apiVersions(): Promise<string[]> {
    return this.ask({ about: 'apiVersions' }) as Promise<string[]>;
  }

  resource(name: string): Promise<Resource | undefined> {
    return this.ask({ about: 'resource', name }) as Promise<Resource | undefined>;
  }

  kind(apiVersion: string, kind: string): Promise<Kind> {
    return this.ask({ about: 'kind', apiVersion, kind }) as Promise<Kind>;
  }

  get(resource: Resource, within: string | undefined, name: string): Promise<KubeObject | undefined> {
    const namespace = resource.namespaced ? within : undefined;
    return this.ask({ about: 'object', resource, namespace, name }) as Promise<KubeObject | undefined>;
  }

  list(resource: Resource, query: ListQuery): Promise<readonly KubeObject[]> {
    return this.ask(listQuestion(resource, query)) as Promise<KubeObject[]>;
  }
}

/** Asks each question once. */
export abstract class CachingReader extends QuestionReader {
  private readonly answers = new Map<string, Promise<unknown>>();

  protected abstract answer(question: Question, key: string): Promise<unknown>;

  /** Undefined unless it has been asked. */
  protected askedBefore(question: Question): Promise<unknown> | undefined {
    return this.answers.get(keyOfQuestion(question));
  }

  protected ask(question: Question): Promise<unknown> {
    const key = keyOfQuestion(question);
    let answer = this.answers.get(key);
    if (!answer) this.answers.set(key, (answer = this.answer(question, key)));
    return answer;
  }
}

/** Its answers never change, so it is a subscription too. */
export abstract class UnchangingReader extends CachingReader implements Subscription {
  readonly outage = undefined;
  readonly readAt = undefined;

  protected abstract lookUp(question: Question, key: string): unknown;

  async *pages(resource: Resource, query: ListQuery): AsyncIterable<readonly KubeObject[]> {
    const items = await this.list(resource, query);
    if (items.length > 0) yield items;
  }

  sweep(): void {}

  refresh(): void {}

  close(): void {}

  protected answer(question: Question, key: string): Promise<unknown> {
    return new Promise((resolve) => resolve(this.lookUp(question, key)));
  }
}
