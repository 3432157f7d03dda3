import { statSync } from 'node:fs';
import { codeOf } from '../bytes/bytes';

/** Notices changes by comparing `stat`, which also works for missing, replaced and linked files. */
export class FileStamps {
  private readonly stamps = new Map<string, string>();

  /** Call this before reading the file, so that no change falls in between. */
  add(file: string): void {
    if (!this.stamps.has(file)) this.stamps.set(file, stamp(file));
  }

  get changed(): boolean {
    return [...this.stamps].some(([file, before]) => stamp(file) !== before);
  }
}

function stamp(file: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(file);
    return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  } catch (error) {
    return codeOf(error);
  }
}
