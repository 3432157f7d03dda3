import { isAbsolute, relative, sep } from 'node:path';
import { parseFlags } from '../../options/flags';
import { mergeOptions } from '../../options/merge';
import type { Options } from '../../options/options';
import { Rules } from '../../options/rules';
import type { RenderEnvironment } from '../../render/environment';
import { Overlays } from '../../render/kustomize/overlays';
import type { Tree } from '../../tree/tree';
import type { Host, Settings } from '../facade';

/** The files around an input under one set of settings: rules, kustomizations, and the programs that render. */
export class Workspace {
  readonly rules: Rules;
  readonly overlays: Overlays;
  readonly environment: RenderEnvironment;
  /** Where commands are taken to be run. */
  readonly cwd: string;
  readonly trusted: boolean;
  private parsed: Options | undefined;

  constructor(
    readonly tree: Tree,
    readonly settings: Settings,
    host: Host,
  ) {
    const { helmPath, kustomizePath, root } = settings;
    this.environment = { tree, env: host.env, helmPath, kustomizePath, root };
    this.rules = new Rules(tree);
    this.overlays = new Overlays(this.environment);
    this.cwd = root ?? host.cwd;
    this.trusted = host.trusted;
  }

  /** The flags that hold for these files when no comment says otherwise. The first file's rules win. */
  async fallback(...files: string[]): Promise<Options> {
    const rules = await Promise.all(files.filter(isAbsolute).map((file) => this.rules.optionsFor(file)));
    return mergeOptions([...rules, this.fromSettings()]);
  }

  /** A path as a command would name it. */
  shorten(path: string): string {
    if (!isAbsolute(path)) return '-';
    const way = relative(this.cwd, path) || '.';
    if (way.split(sep)[0] === '..' || isAbsolute(way)) return path;
    return way.startsWith('-') ? `.${sep}${way}` : way;
  }

  forget(): void {
    this.rules.forget();
    this.overlays.forget();
  }

  private fromSettings(): Options {
    const { context, namespace, kubeconfig, flags } = this.settings;
    const named = Object.fromEntries(Object.entries({ context, namespace, kubeconfig }).filter(([, value]) => value));
    return (this.parsed ??= mergeOptions([named, flags ? parseFlags(flags, this.cwd, 'settings') : {}]));
  }
}
