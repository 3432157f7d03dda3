import { oneLine } from './escape';
import { stderr } from './terminal';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const QUIET_MS = 500;
const FRAME_MS = 100;
const ERASE_LINE = '\r\u001b[K';

/** One line on a terminal's stderr that shows what a long run is doing. A short run, or a log, gets nothing. */
export class Progress {
  private text = 'Reading';
  private readonly downloads: string[] = [];
  private frame = 0;
  private due = Date.now() + QUIET_MS;
  private timer = stderr.interactive ? setInterval(() => this.draw(), FRAME_MS).unref() : undefined;

  /** Downloads come before all else on the line, until the function that this returns is called. */
  download(what: string): () => void {
    this.downloads.push(what);
    return () => void this.downloads.splice(this.downloads.indexOf(what), 1);
  }

  show(activity: string, done: number, total: number): void {
    this.text = `${activity}: ${done} of ${total}`;
    // Work that never waits leaves the timer no turn.
    this.draw();
  }

  stop(): void {
    if (this.timer && this.frame > 0) stderr.writeNow(ERASE_LINE);
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private draw(): void {
    if (!this.timer || Date.now() < this.due) return;
    this.due = Date.now() + FRAME_MS / 2;
    const text = this.downloads[0] ? `Downloading ${oneLine(this.downloads[0]).slice(0, 60)}` : this.text;
    stderr.writeNow(`${ERASE_LINE}${FRAMES[this.frame++ % FRAMES.length]} ${text}`);
  }
}
