import { realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { InputError } from '../analysis/index';

/** A program that follows the file never sees half of it, and a failed write leaves the old one. */
export async function replaceFile(file: string, text: string): Promise<void> {
  try {
    const old = await stat(file).catch(() => undefined);
    // A pipe or a device is written to, and a link stays a link.
    if (old && !old.isFile()) await writeFile(file, text);
    else await writeThenRename(old ? await realpath(file) : file, text, old?.mode);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new InputError(`${file} could not be written (${code}). Name a file in a folder that you may write to.`);
  }
}

async function writeThenRename(file: string, text: string, mode: number | undefined): Promise<void> {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await writeFile(draft, text, { flag: 'wx', mode });
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}
