import { MEGABYTE } from '../bytes/bytes';

/** Times are in milliseconds and sizes in bytes. docs/clusters.md and docs/limits.md give the values. */
export const LIMITS = {
  /** How long a request may go without a byte. The whole of it may take eight times as long. */
  requestTimeout: 15_000,
  /** A healthy watch gets a bookmark every minute. */
  watchSilence: 90_000,
  /** A watch that has lasted this long was a success, however it ends. */
  watchSteady: 5_000,
  /** Pauses after a fault double from `retryFirst` to `retryLongest`. After a refusal they are six times as long. */
  retryFirst: 250,
  retryLongest: 10_000,
  /** No `Retry-After` holds requests back for longer. */
  retryAfterLongest: 60_000,
  /** A server that has not been heard for this long is asked whether it is there, and has `heartbeatTimeout` to say so. */
  heartbeat: 10_000,
  heartbeatTimeout: 4_000,
  /** For this long after a broken connection, the server may be starting. */
  startUp: 30_000,
  /** How often what cannot be watched is read again. Kinds and schemas are read half as often. */
  poll: 15_000,
  /** How long OpenAPI may lag behind a CRD. */
  schemaLag: 3_000,
  /** Long enough to log in with a browser. A program that has spoken to the user gets longer. */
  loginTimeout: 60_000,
  /** A failed login is tried once more after this. */
  loginPause: 60_000,
  filePoll: 1_000,
  requests: 16,
  watches: 100,
  pageItems: 1_000,
  responseBytes: 64 * MEGABYTE,
  snapshotBytes: 256 * MEGABYTE,
};

export type Limits = typeof LIMITS;
