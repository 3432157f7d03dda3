import { isObject, type JsonObject } from '../../engine/json';
import { httpFailure } from '../http/failures';
import type { Transport } from '../http/transport';

/** The digest of a document, and the server's hash of the whole. */
export interface Tagged<T> {
  etag: string | undefined;
  digest: T;
}

/** Keeps a digest from one run to the next. Neither call fails. */
export interface Store<T> {
  read(): Promise<Tagged<T> | undefined>;
  write(tagged: Tagged<T>): Promise<void>;
}

/** Something that the server publishes with an ETag. Only its digest is kept, and used only if the server confirms it. */
export class Document<T> {
  private reading: Promise<T> | undefined;
  private last: Tagged<T> | undefined;

  constructor(
    private readonly transport: Transport,
    private readonly path: string,
    /** Returns undefined if the body is not what it should be. */
    private readonly digest: (body: JsonObject) => T | undefined,
    private readonly options: { accept?: string; store?: Store<T> } = {},
  ) {}

  read(): Promise<T> {
    return (this.reading ??= this.fetch());
  }

  /** The next `read` asks the server whether it has changed. */
  expire(): void {
    this.reading = undefined;
  }

  private async fetch(): Promise<T> {
    const { accept, store } = this.options;
    const last = (this.last ??= store && (await store.read()));
    const reply = await this.transport.get(this.path, { accept, etag: last?.etag });
    if (reply.status === 304 && last) return last.digest;
    const digest = reply.status === 200 && isObject(reply.body) ? this.digest(reply.body) : undefined;
    if (digest === undefined) throw httpFailure(reply, this.transport.context);
    this.last = { etag: reply.etag, digest };
    if (reply.etag) await store?.write(this.last);
    return digest;
  }
}
