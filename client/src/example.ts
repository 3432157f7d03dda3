import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const MANIFEST = 'web.yaml';

/** Copies the example to where it can be edited, and returns its manifest. An edited copy is left as it is. */
export async function copyExample(examples: string, storage: string): Promise<string> {
  const original = await readFile(join(examples, MANIFEST), 'utf8');
  for (let number = 1; ; number++) {
    const folder = join(storage, `example-${number}`);
    const existing = await readFile(join(folder, MANIFEST), 'utf8').catch(() => original);
    if (existing !== original) continue;
    await copyWritable(examples, folder);
    return join(folder, MANIFEST);
  }
}

/** Not `cp`, which would keep the modes of an extension that is installed read-only. */
async function copyWritable(from: string, to: string): Promise<void> {
  await mkdir(to, { recursive: true });
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    await (entry.isDirectory() ? copyWritable(source, target) : writeFile(target, await readFile(source)));
  }
}
