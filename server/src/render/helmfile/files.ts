import { chmod, writeFile } from 'node:fs/promises';
import { basename, dirname, extname, join } from 'node:path';
import { boundaryOf, isInside, staysInside } from '../../tree/boundary';
import type { RenderEnvironment } from '../environment';
import { inCopy, Sources } from '../sources';

const SKIPPED = ['.git', 'node_modules', '.terraform'];
const SETTINGS = /\.(ya?ml|json|gotmpl|tpl|lock)$/;
const WORD = /[\w-]+/g;
/** A hook's list of events, in either style of YAML. */
const EVENTS = /\bevents["']?\s*:\s*(&\S+\s*)?(\[[^\]]*\]|(?:\s*(?:#.*|-[ \t]+["']?\w+["']?(?=\s|$)))+)/g;
const EVENTS_BY_ALIAS = /(\bevents["']?\s*:\s*)\*[\w-]+/g;
/** The key of a release's `dependencies`, whose items name a chart. */
const DEPENDENCIES = /\bdependencies(?=["']?\s*:(?:\s|#.*\n|\{\{.*\n)*[-[][\s{"']*(?:chart|alias|version)["']?\s*:)/g;
const LISTS_RELEASES = /^["']?(releases|templates)["']?\s*:/m;
/** helmfile prints these lists of a release whatever they hold, and does not prepare a chart that has one. */
const FREE_LISTS = ['transformers', 'jsonPatches', 'strategicMergePatches'];
/** What brings values in from outside the checkout. */
const OUTSIDE = /\{\{[^}]*\b(requiredEnv|env|exec|envExec|fetchSecretValue|expandSecretRefs)\b|ref\+\w+:|^\s*secrets:/m;

/** The files of a checkout that helmfile may read. It runs on a copy of them, so it can change none. */
export class HelmfileFiles {
  private words: Set<string> | undefined;
  private readsOutside: boolean | undefined;

  /**
   * helmfile downloads a release's `dependencies` even to print its state. So in the copy they stand under the name of
   * another list, which no helmfile here uses. This is the key that they are printed under.
   */
  readonly dependenciesKey: string;

  private constructor(
    readonly sources: Sources,
    private readonly root: string,
    private readonly hasGit: boolean,
  ) {
    const states = sources.files.map((file) => sources.text(file)).filter((text) => LISTS_RELEASES.test(text));
    const unused = FREE_LISTS.find((key) => !states.some((text) => text.includes(key)));
    const hasDependencies = states.some((text) => text.search(DEPENDENCIES) >= 0);
    this.dependenciesKey = (hasDependencies && unused) || 'dependencies';
  }

  /** A template can read any file, so those whose name or ending one of them mentions are taken too. */
  static async around(helmfile: string, environment: RenderEnvironment): Promise<HelmfileFiles> {
    const boundary = await boundaryOf(dirname(helmfile), environment);
    const root = boundary && isInside(helmfile, boundary) ? boundary : dirname(helmfile);
    const { tree } = environment;
    const sources = new Sources(environment);
    const others: string[] = [];
    const visit = async (folder: string): Promise<void> => {
      for (const { name, path, type } of await tree.list(folder)) {
        if (SKIPPED.includes(name) || (type === 'link' && !(await staysInside(tree, path, root)))) continue;
        const kind = type === 'folder' ? type : await tree.kind(path);
        if (type === 'folder') await visit(path);
        else if (kind === 'folder') sources.link(path, await tree.resolveLinks(path));
        else if (kind && SETTINGS.test(name)) await sources.add(path);
        else if (kind) others.push(path);
      }
    };
    await visit(root);
    const readers = sources.files
      .map((file) => sources.text(file))
      .filter((text) =>
        /\b(readFile|readDir\w*|isFile|exec|envExec)\b|\bfile:|\b(values|secrets|postRenderer):/.test(text),
      );
    const mentioned = new Set(readers.flatMap((text) => text.match(/[\w.-]+/g) ?? []).flatMap(nameAndEnding));
    for (const file of others) {
      if (nameAndEnding(basename(file)).some((name) => mentioned.has(name))) await sources.add(file);
    }
    return new HelmfileFiles(sources, root, (await tree.kind(join(root, '.git'))) === 'folder');
  }

  /** helmfile runs `prepare` and `cleanup` hooks even to print its state, so in the copy no hook has those events. */
  async copyTo(folder: string): Promise<void> {
    const { sources, root } = this;
    const changes = new Map<string, string>();
    for (const file of sources.files.filter((each) => SETTINGS.test(each))) {
      const text = sources.text(file);
      const renamed = LISTS_RELEASES.test(text) ? text.replace(DEPENDENCIES, this.dependenciesKey) : text;
      const disarmed = withoutEarlyHooks(renamed);
      if (disarmed !== text) changes.set(file, disarmed);
    }
    await sources.copyTo(folder, changes);
    const scripts = sources.files.filter((file) => sources.content(file).subarray(0, 2).toString() === '#!');
    for (const script of scripts) await chmod(inCopy(folder, script), 0o700);
    // Templates often ask git for the commit.
    if (this.hasGit) await writeFile(inCopy(folder, join(root, '.git')), `gitdir: ${join(root, '.git')}\n`);
  }

  /**
   * Whether a text may be a credential: a template takes values from the environment, a program or a secret store,
   * and the text has a word that no file has.
   */
  mayBeSecret(text: string): boolean {
    this.readsOutside ??= this.sources.files.some((file) => OUTSIDE.test(this.sources.text(file)));
    return this.readsOutside && this.hasNewWord(text);
  }

  /** Whether a text has a word that none of the files has. */
  hasNewWord(text: string): boolean {
    const words = (this.words ??= new Set(
      this.sources.files.flatMap((file) => this.sources.text(file).match(WORD) ?? []),
    ));
    return (text.match(WORD) ?? []).some((word) => !words.has(word));
  }
}

export function withoutEarlyHooks(text: string): string {
  if (!/\b(command|kubectlApply)\b/.test(text) || !/\b(prepare|cleanup)\b/.test(text)) return text;
  return text
    .replace(EVENTS, (list) => list.replace(/(?<![\w&-])(prepare|cleanup)\b/g, 'skipped-$1'))
    .replace(EVENTS_BY_ALIAS, '$1[]');
}

function nameAndEnding(name: string): string[] {
  return [name, extname(name)].filter(Boolean);
}
