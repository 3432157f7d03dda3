import { createColors } from 'picocolors';
import { InputError } from '../analysis/index';
import { inert } from './escape';

/** How text for people should look on one stream. */
export interface Style {
  colors: ReturnType<typeof createColors>;
  /** Prose is wrapped at this column. A log is not wrapped, so that it can be searched. */
  width: number;
}

const WIDEST_PROSE = 120;

/** Standard output or standard error. */
export class Output implements Style {
  private guarded = false;

  constructor(private readonly open: () => NodeJS.WriteStream) {}

  /** Whether a person is watching, on a terminal that can move its cursor. */
  get interactive(): boolean {
    return this.open().isTTY === true && process.env.TERM !== 'dumb';
  }

  get colors(): Style['colors'] {
    return createColors(this.interactive && !process.env.NO_COLOR);
  }

  get width(): number {
    return this.interactive ? Math.min(this.open().columns || WIDEST_PROSE, WIDEST_PROSE) : Infinity;
  }

  /** Resolves when the text is out. A reader that has gone away, like `head`, is no error. */
  write(text: string): Promise<void> {
    return new Promise((resolve, reject) => {
      this.stream().write(text, (error?: NodeJS.ErrnoException | null) => {
        if (!error || error.code === 'EPIPE' || error.code === 'ERR_STREAM_DESTROYED') resolve();
        else reject(new InputError(`The output could not be written: ${error.message}.`));
      });
    });
  }

  /** For a message that has nowhere else to go if it fails. */
  writeNow(text: string): void {
    this.stream().write(text);
  }

  /** Prints lines for people. */
  async print(lines: string[]): Promise<void> {
    if (lines.length > 0) await this.write(lines.map((line) => `${inert(line)}\n`).join(''));
  }

  private stream(): NodeJS.WriteStream {
    // Each write hears of its own failure. Without a listener the same failure would also end the process.
    if (!this.guarded) this.open().on('error', () => undefined);
    this.guarded = true;
    return this.open();
  }
}

// Opened on first use, since the language server needs them untouched.
export const stdout = new Output(() => process.stdout);
export const stderr = new Output(() => process.stderr);

/** A stream's style, read once for a whole report. */
export function styleOf({ colors, width }: Output): Style {
  return { colors, width };
}
