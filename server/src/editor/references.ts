import { dirname, isAbsolute } from 'node:path';
import { InputError } from '../manifest/input-error';
import type { Manifest, Position } from '../manifest/manifest';
import { readManifests } from '../manifest/reader';
import { type EditorOptions, outlooksOf } from '../planning/afterwards';
import { isManifestName, type Tree } from '../tree/tree';
import type { Scene } from '../units/scene';
import { itemsOf, type Plan, type Rendered } from '../units/unit';
import type { Link } from './file';
import { linksAt } from './links';

/** A folder with more is not one application's manifests. */
const MOST_FILES = 200;

/** What the checks of one open file keep between them, to judge its references with no request while someone types. */
export class FileReferences {
  private asked = new Set<string>();
  private beside: Promise<Manifest[]> | undefined;

  constructor(private readonly file: string) {}

  /** The files beside this one matter only once a target has been looked for in them. */
  dependsOn(file: string): boolean {
    return this.beside !== undefined && file !== this.file && dirname(file) === dirname(this.file);
  }

  /** For one check. `isAlone` if the file is applied as it stands. */
  occasion(scene: Scene, isAlone: boolean, isTyping: boolean): EditorOptions {
    if (!isTyping) [this.asked, this.beside] = [new Set(), undefined];
    const nearby = (): Promise<Manifest[]> => (this.beside ??= manifestsBeside(this.file, scene.workspace.tree));
    return { following: { asked: this.asked, isTyping }, nearby: isAlone ? nearby : undefined };
  }

  /** A hover is asked for, so it may read what it needs. */
  links(
    plans: readonly Plan[],
    units: readonly Rendered[],
    scene: Scene,
    { nearby }: EditorOptions,
  ): (position: Position) => Promise<Link[]> {
    const following = { asked: new Set<string>(), isTyping: false };
    const outlooks = (): ReturnType<typeof outlooksOf> => outlooksOf(plans, units, scene, following);
    return (position) => linksAt(this.file, position, { items: itemsOf(plans), outlooks, nearby });
  }
}

/** The objects in the other files of a file's folder, which `kubectl apply -f` on the folder would send with it. */
async function manifestsBeside(file: string, tree: Tree): Promise<Manifest[]> {
  if (!isAbsolute(file)) return [];
  const listed = await tree.list(dirname(file)).catch(nothing);
  const others = listed.filter(({ type, path }) => type === 'file' && path !== file && isManifestName(path));
  if (others.length > MOST_FILES) return [];
  const read = async (path: string): Promise<Manifest[]> => readManifests(await tree.read(path), path).manifests;
  return (await Promise.all(others.map(({ path }) => read(path).catch(nothing)))).flat();
}

/** What is wrong with another file is told when that file is opened. */
function nothing(error: unknown): never[] {
  if (error instanceof InputError) return [];
  throw error;
}
