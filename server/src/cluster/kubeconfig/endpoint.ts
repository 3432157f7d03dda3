import type { Json } from '../../engine/json';

/** A program that prints credentials: a kubeconfig's `exec`. */
export interface LoginProgram {
  apiVersion: string;
  command: string;
  args: string[];
  env: Record<string, string>;
  installHint?: string;
  /** Told to the program, if it asks for that. */
  cluster?: Json;
}

/** Who a request is from. */
export interface Credential {
  authorization?: string;
  cert?: string;
  key?: string;
}

/** One context, resolved: where its server is, and how to be known there. */
export interface Endpoint {
  context: string;
  namespace: string;
  /** It may have a path, which comes before that of every request. */
  server: URL;
  ca?: string;
  insecure?: boolean;
  serverName?: string;
  proxy?: string;
  uncompressed?: boolean;
  /** The impersonation headers. */
  headers: Record<string, string | string[]>;
  credential: Credential;
  tokenFile?: string;
  login?: LoginProgram;
}
