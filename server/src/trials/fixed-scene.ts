import { applyEdits } from '../engine/edit';
import { identityKey, identityOf } from '../engine/object';
import { rememberingFor } from '../engine/remembering';
import type { Fix } from '../findings/finding';
import { type Manifest, withObject } from '../manifest/manifest';
import { Scene } from '../units/scene';
import type { Planned, Rendered, Unit } from '../units/unit';
import type { World } from '../world/world';

/** A fix, and the object that it is for. */
export interface TakenFix {
  fix: Pick<Fix, 'edits' | 'live'>;
  planned: Planned;
}

/** A scene in which some fixes have been taken: their edits are in the rendered objects, and their commands have run. */
export class FixedScene extends Scene {
  constructor(
    private readonly real: Scene,
    private readonly fixes: readonly TakenFix[],
  ) {
    const fixed = rememberingFor((world: World) => {
      const here = fixes.filter(({ planned }) => planned.step.context === world.cluster.context);
      return world.holding(here.map(({ fix }) => fix.live).filter((live) => live !== undefined));
    });
    super(real.workspace, real.tools, (options) => real.connect(options).then(fixed), real.signal);
  }

  override checkout(root: string): ReturnType<Scene['checkout']> {
    return this.real.checkout(root);
  }

  override async open(unit: Unit): Promise<Rendered> {
    // The server knows nothing of the fixes, so its dry run would answer another question.
    const { given, fallback } = unit.flags;
    const flags = { ...unit.flags, given: (given.dryRun ?? fallback.dryRun) ? { ...given, dryRun: false } : given };
    const rendered = await super.open({ ...unit, flags });
    const keyOf = ({ object }: Manifest): string => identityKey(identityOf(object));
    const edits = new Map(
      this.fixes.flatMap(({ fix, planned: { plan, manifest } }) =>
        manifest && fix.edits && plan.unit.key === unit.key ? [[keyOf(manifest), fix.edits]] : [],
      ),
    );
    const manifests = rendered.contents.manifests.map((manifest) => {
      const own = edits.get(keyOf(manifest));
      return own ? withObject(manifest, applyEdits(manifest.object, own)) : manifest;
    });
    return { ...rendered, contents: { ...rendered.contents, manifests } };
  }
}
