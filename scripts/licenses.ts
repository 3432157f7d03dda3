import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

interface PackageJson {
  name: string;
  version: string;
  license?: string;
}

const PACKAGE_FOLDER = /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;
const LICENSE_FILE = /^(licen[cs]e|copying|notice)/i;

/** The licence of each package that one of these bundled files belongs to. */
export function thirdPartyLicenses(files: string[]): string {
  const folders = new Set(files.flatMap((file) => PACKAGE_FOLDER.exec(file)?.[0] ?? []));
  const sections = new Set([...folders].map(section).sort());
  return ['Apply Lens bundles the following packages.\n', ...sections].join(`\n${'='.repeat(80)}\n`);
}

function section(folder: string): string {
  const read = (file: string): string => readFileSync(join(folder, file), 'utf8').trim();
  const { name, version, license } = JSON.parse(read('package.json')) as PackageJson;
  const texts = readdirSync(folder)
    .filter((file) => LICENSE_FILE.test(file))
    .map(read);
  if (!license && texts.length === 0) throw new Error(`${name} is bundled, and names no licence.`);
  return `${[`${name} ${version} (${license ?? 'see below'})`, ...texts].join('\n\n')}\n`;
}
