import type { Manifest } from '../manifest/manifest';

/**
 * Finding the line of each field takes further runs of a program, and most objects are never shown with their lines.
 * So a run can do without them until `findLines` is called. If it asks for a line all the same, that is noted here,
 * and the run must be repeated once the lines are found.
 */
export class MissedLines {
  private readonly missed = new Set<() => Promise<void>>();
  /** False once a run had to be repeated. Later renders find their lines at once, so the repeats come to an end. */
  allowsDeferring = true;

  /** True if any had been missed. */
  async find(): Promise<boolean> {
    const finders = [...this.missed];
    this.missed.clear();
    if (finders.length > 0) this.allowsDeferring = false;
    await Promise.all(finders.map((find) => find()));
    return finders.length > 0;
  }

  /**
   * `plain` are the manifests of one render. They know where each object starts, and the line of no field.
   * `trace` gives the same manifests with all their lines.
   */
  deferring(plain: readonly Manifest[], trace: () => Promise<readonly Manifest[]>): Manifest[] {
    let traced: readonly Manifest[] | undefined;
    let tracing: Promise<void> | undefined;
    const findLines = (): Promise<void> => (tracing ??= trace().then((all) => void (traced = all)));
    return plain.map((manifest, i): Manifest => {
      const best = (): Manifest => {
        if (!traced) this.missed.add(findLines);
        return traced?.[i] ?? manifest;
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
