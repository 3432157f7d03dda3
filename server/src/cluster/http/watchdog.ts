const ROUNDS = 5;

/** A time-out that counts rounds, not time: when this process is too busy to read, the server is not to blame. */
export class Watchdog {
  private rounds = 0;
  private readonly timer: NodeJS.Timeout;

  constructor(timeout: number, onTimeout: () => void) {
    this.timer = setInterval(() => {
      if (++this.rounds === ROUNDS) onTimeout();
    }, timeout / ROUNDS);
  }

  feed(): void {
    this.rounds = 0;
  }

  stop(): void {
    clearInterval(this.timer);
  }
}
