import { MASK } from '../engine/secret';
import { maskedLines } from '../manifest/excerpt';
import { readManifests } from '../manifest/reader';
import type { Tree } from '../tree/tree';
import type { Plan } from '../units/unit';

/** The source lines that a report may show. */
export class Excerpts {
  private readonly rendered: ReadonlySet<string>;

  constructor(
    private readonly plans: readonly Plan[],
    private readonly tree: Tree,
  ) {
    const built = plans.filter(({ unit }) => unit.folder !== undefined || unit.deployedBy);
    this.rendered = new Set(
      built.flatMap(({ contents, problems }) => [
        ...contents.sources,
        ...problems.map(({ location }) => location.file),
      ]),
    );
  }

  async linesOf(file: string, text?: string): Promise<string[]> {
    text ??= await this.tree.read(file);
    const lines = maskedLines(text);
    if (
      !this.rendered.has(file) ||
      /[\\/](templates[\\/]|Chart\.yaml$)/.test(file) ||
      readManifests(text, file).kubernetes
    ) {
      return lines;
    }
    // A values file or a kustomization does not say which of its values end up in a Secret. Those that feed other fields are safe.
    const safe = new Set(
      this.plans.flatMap(({ contents }) =>
        contents.manifests.flatMap((each) => each.fieldsIn(file).map(({ line }) => line)),
      ),
    );
    return lines.map((line, index) =>
      safe.has(index) ? line : line.replace(/^(\s*(?:- )?(?:[\w./-]+:(?= |$))?\s*)(.*)$/, hideValue),
    );
  }
}

function hideValue(_line: string, key: string, value: string): string {
  return value ? key + MASK : key;
}
