import { isObject, type JsonObject } from '../../engine/json';
import { httpFailure } from '../http/failures';
import type { Transport } from '../http/transport';

/** Something that the server publishes with an ETag. Only its digest is kept. */
export class Document<T> {
  private reading: Promise<T> | undefined;
  private last: { etag: string | undefined; digest: T } | undefined;

  constructor(
    private readonly transport: Transport,
    private readonly path: string,
    /** Returns undefined if the body is not what it should be. */
    private readonly digest: (body: JsonObject) => T | undefined,
    private readonly accept?: string,
  ) {}

  read(): Promise<T> {
    return (this.reading ??= this.fetch());
  }

  /** The next `read` asks the server whether it has changed. */
  expire(): void {
    this.reading = undefined;
  }

  private async fetch(): Promise<T> {
    const { last } = this;
    const reply = await this.transport.get(this.path, { accept: this.accept, etag: last?.etag });
    if (reply.status === 304 && last) return last.digest;
    const digest = reply.status === 200 && isObject(reply.body) ? this.digest(reply.body) : undefined;
    if (digest === undefined) throw httpFailure(reply, this.transport.context);
    this.last = { etag: reply.etag, digest };
    return digest;
  }
}
