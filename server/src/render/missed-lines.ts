import type { KubeObject } from '../engine/object';
import { rememberingSuccess } from '../engine/remembering';
import type { Manifest } from '../manifest/manifest';

/** What a render has read and printed. */
export interface Render {
  files: readonly string[];
  objects: readonly KubeObject[];
}

/**
 * Finding the line of each field takes further runs of a program, and most objects are never shown with their lines.
 * So work can do without them until `findLines` is called. If it asks for a line all the same, that is noted here,
 * and `repeating` does the work again once the lines are found.
 */
export class MissedLines {
  /** What finds the lines that were missed, until it has. */
  private readonly missed = new Set<() => Promise<void>>();
  private misses = 0;
  /** Once work had to be repeated, later renders find their lines at once. So the repeats come to an end. */
  private hasRepeated = false;

  /** `signal` stops all finding of lines. `needsLines` names the renders whose lines are sure to be asked for. */
  constructor(
    readonly signal?: AbortSignal,
    private readonly needsLines: (render: Render) => boolean = () => false,
  ) {}

  mayDefer(render: Render): boolean {
    return !this.hasRepeated && !this.needsLines(render);
  }

  /** Several of these can run at once. A line that one of them misses then repeats them all. */
  async repeating<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      const before = this.misses;
      const result = await work();
      if (this.misses === before) return result;
      this.hasRepeated = true;
      await Promise.all([...this.missed].map((find) => find().finally(() => this.missed.delete(find))));
    }
  }

  /**
   * `plain` are the manifests of one render. They know where each object starts, and the line of no field.
   * `trace` gives the same manifests with all their lines.
   */
  deferring(plain: readonly Manifest[], trace: () => Promise<readonly Manifest[]>): Manifest[] {
    let traced: readonly Manifest[] | undefined;
    // An editor keeps the render, so a trace that has failed must be tried again.
    const findLines = rememberingSuccess(async () => {
      traced = await trace();
    });
    return plain.map((manifest, i): Manifest => {
      const best = (): Manifest => {
        if (traced) return traced[i] ?? manifest;
        this.missed.add(findLines);
        this.misses++;
        return manifest;
      };
      return {
        ...manifest,
        findLines,
        locate: (pointer) => (pointer.length > 0 ? best() : manifest).locate(pointer),
        fieldsAt: (file, position) => best().fieldsAt(file, position),
        fieldsIn: (file) => best().fieldsIn(file),
        overrideAt: (pointer) => best().overrideAt?.(pointer),
        plainText: (pointer) => best().plainText(pointer),
        comment: (pointer, flags) => best().comment(pointer, flags),
        edit: (edits) => findLines().then(() => best().edit(edits)),
      };
    });
  }
}

/** Call it before the lines of these manifests' fields are asked for. */
export async function findLines(manifests: Iterable<Manifest | undefined>): Promise<void> {
  const finders = new Set([...manifests].flatMap((manifest) => manifest?.findLines ?? []));
  await Promise.all([...finders].map((find) => find()));
}
