import { textOf } from '../../bytes/bytes';
import { at, type Json, stringAt } from '../../engine/json';
import { Unavailable } from '../cluster';
import type { Credential, Endpoint, OidcProvider } from '../kubeconfig/endpoint';
import { proxyFromEnvironment } from '../kubeconfig/proxy';
import { readReply } from './body';
import { Connection } from './connection';
import type { Credentials, Environment } from './credentials';

/** A token is renewed this long before it expires. */
const MARGIN = 10_000;

/** The `oidc` auth-provider. An expired token is renewed in memory: only kubectl writes the kubeconfig. */
export class Oidc implements Credentials {
  private idToken: string | undefined;
  private refreshToken: string | undefined;
  private renewal: Promise<Credential> | undefined;
  /** Until then the last renewal stands, whatever came of it: a wrong clock must not cause one for each request. */
  private standsUntil = 0;

  constructor(
    private readonly provider: OidcProvider,
    private readonly endpoint: Endpoint,
    private readonly environment: Environment,
    private readonly signal: AbortSignal,
  ) {
    ({ idToken: this.idToken, refreshToken: this.refreshToken } = provider);
  }

  get(): Promise<Credential> {
    const { idToken } = this;
    if (idToken && expiryOf(idToken) > Date.now() + MARGIN) return Promise.resolve(this.credential(idToken));
    if (this.renewal && Date.now() < this.standsUntil) return this.renewal;
    this.standsUntil = Infinity;
    return (this.renewal = this.renew().finally(() => {
      this.standsUntil = Date.now() + this.environment.limits.loginPause;
    }));
  }

  refused(): boolean {
    return false;
  }

  retry(): void {
    if (this.standsUntil < Infinity) this.standsUntil = 0;
  }

  private credential(idToken: string): Credential {
    return { ...this.endpoint.credential, authorization: `Bearer ${idToken}` };
  }

  private async renew(): Promise<Credential> {
    const { issuer, clientId, clientSecret } = this.provider;
    const { refreshToken } = this;
    if (!refreshToken || !issuer || !clientId) throw this.failure('the kubeconfig has no refresh-token or no issuer');
    const settings = await this.ask(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
    const form = new URLSearchParams({ grant_type: 'refresh_token', refresh_token: refreshToken });
    const client = clientSecret && `${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`;
    if (!client) form.set('client_id', clientId);
    const authorization = client && `Basic ${Buffer.from(client).toString('base64')}`;
    const tokens = await this.ask(stringAt(settings, 'token_endpoint') ?? '', form.toString(), { authorization });
    this.keep(stringAt(tokens, 'refresh_token') || refreshToken);
    const idToken = stringAt(tokens, 'id_token');
    if (!idToken) throw this.failure('its issuer gave no new one');
    return this.credential((this.idToken = idToken));
  }

  /** Some issuers accept each refresh token only once, and the kubeconfig still holds the old one. */
  private keep(refreshToken: string): void {
    const isFirstChange = this.refreshToken === this.provider.refreshToken && refreshToken !== this.refreshToken;
    this.refreshToken = refreshToken;
    if (!isFirstChange) return;
    const what = 'The OIDC token was renewed in memory, and its issuer replaced the refresh token';
    this.environment.onLoginOutput?.(this.endpoint.context, `${what}. kubectl may need you to log in again.\n`);
  }

  /** Nothing of an answer goes into a message but its status. */
  private async ask(address: string, body?: string, credential: Credential = {}): Promise<Json | undefined> {
    if (!URL.canParse(address) || !address.startsWith('https:')) throw this.failure('its issuer has no https address');
    const { env, limits } = this.environment;
    const { origin, pathname, search } = new URL(address);
    const [server, ca] = [new URL(origin), this.provider.ca];
    const issuer = { context: '', namespace: '', server, ca, proxy: proxyFromEnvironment(server, env) };
    const connection = new Connection({ ...issuer, headers: {}, credential }, limits.requestTimeout);
    const reply = await connection
      .send(
        {
          ...{ method: body ? 'POST' : 'GET', path: pathname + search, body, signal: this.signal },
          headers: body ? { 'content-type': 'application/x-www-form-urlencoded' } : {},
          ...{ silence: limits.requestTimeout, deadline: limits.requestTimeout },
          read: (response, progress) => readReply(response, limits.responseBytes, progress),
        },
        credential,
      )
      .catch(() => Promise.reject(this.failure(`its issuer ${origin} cannot be reached, or is not trusted`)))
      .finally(() => connection.close());
    if (reply.status !== 200) throw this.failure(`its issuer refused to renew it (${reply.status})`);
    return reply.body;
  }

  private failure(why: string): Unavailable {
    const { context } = this.endpoint;
    const next = `Log in again, so that \`kubectl --context ${context} version\` works.`;
    return new Unavailable('login-failed', `Context "${context}" has no current OIDC token, and ${why}. ${next}`);
  }
}

/** A token that does not tell is left for the server to judge. */
function expiryOf(idToken: string): number {
  try {
    const expiry = at(JSON.parse(textOf(Buffer.from(idToken.split('.')[1] ?? '', 'base64url'))) as Json, 'exp');
    return typeof expiry === 'number' ? expiry * 1000 : Infinity;
  } catch {
    return Infinity;
  }
}
