import type { Feeds } from './feed';

/**
 * Notices a server that has fallen silent, as behind a dropped VPN. A watch cannot: it is silent when all is well too.
 * While anything is followed, a server that has not been heard for a while is asked for its version.
 */
export class Heartbeat {
  private timer: NodeJS.Timeout | undefined;
  private running = false;
  private asking = false;
  private silent = false;

  constructor(private readonly feeds: Feeds) {}

  start(): void {
    if (!this.running) this.plan(this.feeds.transport.limits.heartbeat);
    this.running = true;
  }

  stop(): void {
    this.running = false;
    clearTimeout(this.timer);
  }

  /** Asks now. Never rejects. */
  async beat(): Promise<void> {
    if (this.asking || !this.running) return;
    const { transport, all } = this.feeds;
    this.asking = true;
    const cause = await transport.ping();
    this.asking = false;
    if (cause) for (const feed of all) feed.interrupt(cause);
    else if (this.silent) for (const feed of all) feed.refresh();
    this.silent = cause !== undefined;
    if (this.running) this.plan(transport.limits.heartbeat);
  }

  private plan(pause: number): void {
    const { transport } = this.feeds;
    const beatIfDue = (): void => {
      const left = transport.heardAt + transport.limits.heartbeat - Date.now();
      if (left > 0 && left <= transport.limits.heartbeat && !this.silent) this.plan(left);
      else void this.beat();
    };
    clearTimeout(this.timer);
    this.timer = setTimeout(beatIfDue, pause).unref();
  }
}
