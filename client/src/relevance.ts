import { access } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** Other schemes hold copies, such as old revisions and our own previews, which nobody applies. */
export const SERVED = ['yaml', 'json', 'helm'].flatMap((language) =>
  ['file', 'untitled'].map((scheme) => ({ language, scheme })),
);

const PROJECT_FILES = ['.applylens.yaml', 'Chart.yaml', 'kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** A cheap guess at whether the server is worth starting. The server decides what is really a manifest. */
export function looksLikeManifest(text: string): boolean {
  return /\bapiVersion["']?\s*:/.test(text) && /\bkind["']?\s*:/.test(text);
}

/** Values files and patches look like any other YAML, so their neighbours must tell. */
export async function liesInProject(file: string): Promise<boolean> {
  const folder = dirname(file);
  if (folder === file) return false;
  const found = await Promise.allSettled(PROJECT_FILES.map((name) => access(join(folder, name))));
  return found.some(({ status }) => status === 'fulfilled') || liesInProject(folder);
}
