import { basename } from 'node:path';
import { withValue } from '../engine/json';
import { groupedByEach } from '../engine/maps';
import { identityOf } from '../engine/object';
import { rememberingFor } from '../engine/remembering';
import type { Finding } from '../findings/finding';
import { notChecked } from '../findings/not-checked';
import { InputError } from '../manifest/input-error';
import { mergeOptions } from '../options/options';
import { standIn, unchecked } from '../plan/step';
import { isInside } from '../tree/boundary';
import type { Scene } from '../units/scene';
import type { Repository } from '../units/tool';
import { type Definition, EMPTY, type Flags, hasFailed, readyUnit, type Rendered, type Unit } from '../units/unit';
import { findingFor, type World } from '../world/world';
import { repositoryOf } from './checkout';
import { Controllers } from './controllers';
import { passedOver } from './passed-over';
import type { Planning } from './planner';
import { gitOpsOf, startsOf } from './starts';

/** The units that Flux and Argo CD deploy from one checkout to one cluster. */
export class RepositoryUnits {
  readonly notes: string[] = [];
  /** Why units may be missing, or why there are none. Each is a `not-checked`. */
  readonly gaps: Finding[] = [];
  private world: World | undefined;
  /** Absent if nothing deploys the checkout. */
  private controllers: Controllers | undefined;

  private constructor(
    readonly root: string,
    private readonly flags: Flags,
    private readonly scene: Scene,
  ) {}

  /** `named` if the user says that this is a GitOps repository, and `around` if a file only happens to lie in it. */
  static of(
    root: string,
    flags: Flags,
    scene: Scene,
    chosen: 'named' | 'around',
    planning: Planning = {},
    /** Definitions that a person applies with the same change. They take the place of the live ones. */
    written: readonly Definition[] = [],
  ): Promise<RepositoryUnits> {
    return scene.once(JSON.stringify(['repository', root, flags.fallback, written.length]), async () => {
      const units = new RepositoryUnits(root, flags, scene);
      try {
        await units.begin(chosen, planning, written);
      } catch (error) {
        scene.signal?.throwIfAborted();
        const why =
          error instanceof InputError &&
          error.location &&
          `${scene.workspace.nameOf(error.location)}: ${error.message}`;
        units.gaps.push(why ? notChecked('bad-input', why) : findingFor(error));
      }
      return units;
    });
  }

  get context(): string {
    return this.world?.cluster.context ?? '';
  }

  get hasUnits(): boolean {
    return this.controllers !== undefined;
  }

  /** Every unit with its plan, and one more that stands for those which could not be found. */
  async all(): Promise<Rendered[]> {
    const units = (await this.controllers?.planAll()) ?? [];
    const { notes, gaps } = passedOver(units, this.context);
    this.notes.push(...notes.filter((note) => !this.notes.includes(note)));
    if (this.gaps.length === 0) this.gaps.push(...gaps);
    if (this.gaps.length === 0) return units;
    const { root, flags } = this;
    const identity = standIn('Repository', basename(root));
    const steps = this.gaps.map((gap) => unchecked({ identity }, gap));
    return [
      ...units,
      readyUnit({ key: `repository ${root}`, name: 'the repository', identity, entry: '', flags }, { ...EMPTY, steps }),
    ];
  }

  /** The units that read a file. With `defined`, also those whose own definition is written in it. */
  async holding(file: string, defined: boolean): Promise<Rendered[]> {
    const defines = ({ deployedBy }: Unit): boolean => defined && Boolean(deployedBy?.manifest?.fieldsIn(file).length);
    const units = (await this.controllers?.render((unit) => unit.mayRead?.(file) === true || defines(unit))) ?? [];
    const readers = readersIn(units).get(file) ?? [];
    // A unit that fails to build has not shown which files it reads.
    const mayHold = ({ unit, contents }: Rendered): boolean =>
      hasFailed(contents) && unit.folder !== undefined && isInside(file, unit.folder) && readers.length === 0;
    const isSkippedReader = ({ unit, contents }: Rendered): boolean =>
      contents.result.is === 'skipped' && unit.mayRead?.(file) === true;
    const holders: Rendered[] = [];
    for (const each of units) {
      // Finding the lines of every definition takes long enough to hold up a keystroke.
      if (this.scene.pacing.takeTurn) await this.scene.pacing.takeTurn();
      if (readers.includes(each) || isSkippedReader(each) || defines(each.unit) || mayHold(each)) holders.push(each);
    }
    return holders;
  }

  private async begin(chosen: 'named' | 'around', planning: Planning, written: readonly Definition[]): Promise<void> {
    const { root, flags, scene, notes, gaps } = this;
    const options = mergeOptions([flags.given, flags.fallback]);
    const world = (this.world = await scene.connect(options));
    // Reading the definitions first says what is wrong with a file that has none.
    const definitions = new Set((await scene.givenDefinitions(options.gitops)).map(({ manifest }) => manifest));
    const given = (await scene.manifestsIn(options.gitops)).map((manifest): Definition => {
      const namespace = identityOf(manifest.object).namespace ?? options.namespace;
      return { manifest, object: withValue(manifest.object, ['metadata', 'namespace'], namespace) };
    });
    let ours = new Set<string>();
    const repository: Omit<Repository, 'find' | 'all'> = {
      ...{ root, flags, world, scene, notes },
      isOurs: (url) => ours.has(repositoryOf(url)),
    };
    const controllers = new Controllers(repository, [...given, ...written], gaps, planning);
    const named = given.filter(
      ({ manifest, object }) => manifest && definitions.has(manifest) && gitOpsOf(identityOf(object), scene),
    );
    const starts = await startsOf(controllers.repositoryNow(), named, chosen === 'named', written);
    ours = starts.ours;
    notes.push(...starts.notes);
    gaps.push(...starts.gaps);
    if (starts.roots.length === 0) return;
    // A controller reads a commit, not the disk.
    repository.scene = await scene.asStored(root);
    this.controllers = controllers.from(starts);
    const failure = scene.workspace.checkouts.failures.get(root);
    if (failure) {
      notes.push(`The files are taken as they are on the disk, with those that git ignores. ${failure.message}`);
    }
  }
}

/** For each file, the units that have read it. Every file of a folder asks. */
const readersIn = rememberingFor((units: readonly Rendered[]) =>
  groupedByEach(units, ({ contents }) => contents.sources),
);
