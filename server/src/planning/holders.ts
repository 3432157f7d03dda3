import { dirname, isAbsolute } from 'node:path';
import { identityOf } from '../engine/object';
import type { Manifest } from '../manifest/manifest';
import type { FileReading } from '../manifest/reader';
import { optionsIn, requireConfined } from '../options/comments';
import { mergeOptions, type Options } from '../options/options';
import { standIn } from '../plan/step';
import { namesCommand } from '../tools/choose';
import { checkoutAround, isInside } from '../tree/boundary';
import type { Scene } from '../units/scene';
import type { FileToPlace, Finder } from '../units/tool';
import { EMPTY, type Flags, readyUnit, NAMED_FILES, type Rendered, type Unit } from '../units/unit';
import type { Workspace } from '../units/workspace';
import type { Planning } from './planner';
import { RepositoryUnits } from './repository';

/** How a file reaches a cluster. */
export type Route =
  /** It is applied as it stands. */
  | { type: 'alone'; flags: Flags; strangerTo?: string }
  /** `strangerTo` is the context, if the file is in a GitOps repository that does not deploy it there. */
  | { type: 'units'; units: Rendered[]; strangerTo?: string }
  /** It is in a GitOps repository, and nothing deploys it to this context. */
  | { type: 'undeployed'; context: string };

export interface FileQuery {
  file: string;
  reading: FileReading;
  /** Whether it has `{{ }}` actions. */
  isTemplated: boolean;
  chosen: FileToPlace['chosen'];
  given: Options;
  /** Take no notice of what Flux and Argo CD deploy. */
  byHand?: boolean;
  /** Also the units that the file defines, as for an open file. */
  withDefined?: boolean;
  planning?: Planning;
}

/** The units that hold a file. A patch, a base or a template is never predicted as if it were applied as it stands. */
export async function holdersOf(query: FileQuery, scene: Scene): Promise<Route> {
  const { file, reading, isTemplated, chosen, given } = query;
  const { workspace } = scene;
  await requireConfined(reading.directives, workspace.cwd, workspace.confinement);
  const comments = optionsIn(reading.directives, workspace.cwd);
  const alone: Route = { type: 'alone', flags: { given, fallback: await workspace.fallback(file) } };
  const asked: FileToPlace = {
    file,
    chosen,
    isManifest: reading.kubernetes && !isTemplated,
    // In an editor these are a preview's flags, which change the answer and not the unit.
    given: chosen === 'open' ? {} : given,
    said: mergeOptions([comments, alone.flags.fallback]),
    flagsWith: async (...files) => ({ given, fallback: mergeOptions([comments, await workspace.fallback(...files)]) }),
  };
  const said = await firstFound(scene, (finder) => finder.said(asked, scene));
  // A rule says which unit to show a file in. An edit reaches the others all the same.
  if (said && chosen !== 'edited') return said;
  if (asked.said.files) return alone;

  const around = query.byHand ? undefined : await repositoryAround(asked, query, scene);
  if (around?.hasUnits === false && around.gaps.some(({ reason }) => reason === 'forbidden')) {
    const flagsWith: FileToPlace['flagsWith'] = async (...files) => unsure(await asked.flagsWith(...files));
    const found = await firstFound(scene, (finder) => finder.around({ ...asked, flagsWith }, scene));
    return found ?? said ?? { type: 'alone', flags: unsure(alone.flags) };
  }
  const repository = around?.hasUnits ? around : undefined;
  const deployed = (await repository?.holding(file, query.withDefined ?? chosen === 'open')) ?? [];
  if (deployed.length > 0) return { type: 'units', units: deployed };
  const isSpokenFor = chosen === 'named' || namesApplier(mergeOptions([asked.given, asked.said]));
  // If some units cannot be listed, one of those may deploy it.
  if (repository?.gaps.length === 0 && !isSpokenFor) return { type: 'undeployed', context: repository.context };
  const route = (await firstFound(scene, (finder) => finder.around(asked, scene))) ?? said ?? alone;
  return repository?.gaps.length === 0 && route.type !== 'undeployed'
    ? { ...route, strangerTo: repository.context }
    : route;
}

/** A file that is applied as it stands, as a unit of its own. */
export function fileUnit(
  file: string,
  { manifests, problems }: Pick<FileReading, 'manifests' | 'problems'>,
  flags: Flags,
  workspace: Workspace,
): Rendered {
  const path = workspace.shorten(file);
  // Files are applied together only if the command line names them together.
  const command = flags.given.files && NAMED_FILES;
  return readyUnit(
    { key: `file ${file}`, name: `the file ${path}`, identity: standIn('File', path), entry: file, flags, command },
    { ...EMPTY, manifests, problems, sources: [file], input: ['-f', path] },
  );
}

/** A unit is rendered once in a scene, however many files lead to it. */
export function opened(unit: Unit, scene: Scene): Promise<Rendered> {
  const { kustomize, chart, ...fallback } = unit.flags.fallback;
  const flags = Object.entries(fallback).filter(([, value]) => value !== undefined);
  return scene.once(JSON.stringify([unit.key, flags.sort()]), () => scene.open(unit));
}

export function findersOf({ tools }: Scene): Finder[] {
  return tools.flatMap(({ finders = [] }) => finders);
}

async function firstFound(
  scene: Scene,
  find: (finder: Finder) => Promise<Unit[] | undefined>,
): Promise<Route | undefined> {
  for (const finder of findersOf(scene)) {
    const units = await find(finder);
    if (units) return { type: 'units', units: await Promise.all(units.map((unit) => opened(unit, scene))) };
  }
  return undefined;
}

/** What Flux and Argo CD deploy from the checkout that a file is in. Undefined if it is in none, or if a person applies it. */
async function repositoryAround(
  asked: FileToPlace,
  { given, reading, planning }: FileQuery,
  scene: Scene,
): Promise<RepositoryUnits | undefined> {
  const options = mergeOptions([asked.given, asked.said]);
  if (namesCommand(options) || !isAbsolute(asked.file)) return undefined;
  const { tree, settings } = scene.workspace;
  const folder = dirname(asked.file);
  const checkout = await scene.once(`checkout ${folder}`, () => checkoutAround(tree, folder));
  const root = options.repo ?? checkout ?? settings.root;
  if (root === undefined || !isInside(asked.file, root)) return undefined;
  const { context, snapshot, gitops, kubeconfig } = asked.said;
  const flags = { given, fallback: mergeOptions([{ context, snapshot, gitops, kubeconfig }]) };
  const [first] = asked.chosen === 'open' && asked.isManifest ? reading.manifests : [];
  // Most files lie in no repository. Their schema can be on its way while that is found out.
  if (first) void readSchema(first, mergeOptions([given, flags.fallback]), scene).catch(() => undefined);
  return RepositoryUnits.of(root, flags, scene, options.repo === undefined ? 'around' : 'named', planning);
}

function unsure(flags: Flags): Flags {
  return { ...flags, mayBeDeployed: true };
}

async function readSchema({ object }: Manifest, options: Options, scene: Scene): Promise<void> {
  await (await scene.connect(options)).kind(identityOf(object));
}

function namesApplier({ applier = 'auto', gitops }: Options): boolean {
  return applier !== 'auto' || gitops !== undefined;
}
