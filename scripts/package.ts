import { join } from 'node:path';
import { createVSIX } from '@vscode/vsce';
import { name, version } from '../package.json';

const ROOT = join(__dirname, '..');
const VSIX = join(ROOT, `${name}-${version}.vsix`);

/** Packs what `npm run build` made. .vscodeignore lists what goes in. */
export function packageExtension(packagePath = VSIX): Promise<void> {
  return createVSIX({
    cwd: ROOT,
    packagePath,
    // Everything is bundled.
    dependencies: false,
    // With no public repository to point at, the README's links stay relative.
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
}

if (require.main === module) {
  packageExtension().catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
}
