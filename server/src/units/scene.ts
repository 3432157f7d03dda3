import { setMaxListeners } from 'node:events';
import type { Pointer } from '../engine/json';
import { once } from '../engine/maps';
import { type World, findingFor } from '../world/world';
import { Undecided } from '../findings/not-checked';
import { InputError } from '../manifest/input-error';
import { type Location, type Manifest, startOf } from '../manifest/manifest';
import { readManifests } from '../manifest/reader';
import type { Options } from '../options/options';
import { unchecked } from '../plan/step';
import type { RenderEnvironment, Rendering } from '../render/environment';
import type { Renderer } from '../render/renderer';
import type { Checkout } from '../tree/checkout';
import type { GivenDefinition, Tool } from './tool';
import { type Contents, FAILED, hasFailed, type Rendered, type Unit } from './unit';
import type { Workspace } from './workspace';

/** Opens the cluster that the flags name. Rejects with `Unavailable` or `Undecided`. */
export type Connect = (options: Options) => Promise<World>;

/** How the check of an open file keeps out of the way of someone who types. */
export interface Pacing {
  /** Awaited before something is downloaded. */
  beforeRequest?: () => Promise<void>;
  /** Awaited before a unit is rendered, so that a keystroke can be answered between two units. */
  takeTurn?: () => Promise<void>;
}

/** One look at a workspace and its clusters: a run of the command line, or one check of an open file. */
export class Scene {
  private readonly memory = new Map<string, Promise<unknown>>();

  constructor(
    readonly workspace: Workspace,
    /** In the order in which their marks on a live object count. */
    readonly tools: readonly Tool[],
    readonly connect: Connect,
    readonly signal?: AbortSignal,
    readonly pacing: Pacing = {},
  ) {
    // Every render that waits listens to it.
    if (signal) setMaxListeners(0, signal);
  }

  /** For running a program outside a render. Throws in an untrusted workspace. */
  get environment(): RenderEnvironment {
    this.requireTrust();
    return { ...this.workspace.environment, signal: this.signal };
  }

  async render<Request, Result extends Rendering>(
    renderer: Renderer<Request, Result>,
    request: Request,
  ): Promise<Result> {
    this.requireTrust();
    return this.workspace.renders.get(renderer, request, this.signal) as Promise<Result>;
  }

  /** Where a field of a definition is written. If a chart has made the definition, that can take further renders. */
  async locate(manifest: Manifest | undefined, pointer: Pointer): Promise<Location | undefined> {
    await manifest?.findLines?.();
    return manifest?.locate(pointer)[0];
  }

  /** The same look at a checkout as a controller gets it. */
  asStored(root: string): Promise<Scene> {
    return this.once(`stored ${root}`, async () => this.over(await this.workspace.asStored(root)));
  }

  /** What git says of the checkout whose top is `root`. Undefined if it is none, or if git cannot be asked. */
  checkout(root: string): Promise<Checkout | undefined> {
    const { trusted, checkouts } = this.workspace;
    return this.once(`git ${root}`, async () => (trusted ? checkouts.at(root) : undefined));
  }

  /** Does a piece of work once in this scene. */
  once<T>(key: string, work: () => Promise<T>): Promise<T> {
    return once(this.memory, key, work) as Promise<T>;
  }

  /** A unit with its objects. One that cannot be rendered has a problem or a `not-checked` in their place. */
  async open(unit: Unit): Promise<Rendered> {
    try {
      if (this.pacing.takeTurn) await this.pacing.takeTurn();
      const { procedure = {}, ...contents } = await unit.render(this);
      const isBroken = unit.folder !== undefined && contents.problems.length > 0 && !hasFailed(contents);
      return { unit, contents: isBroken ? { ...contents, result: FAILED.result } : contents, procedure };
    } catch (error) {
      this.signal?.throwIfAborted();
      return { unit, contents: failure(unit, error), procedure: {} };
    }
  }

  /** The objects in the `--gitops` files that can govern an apply. */
  async givenDefinitions(paths: readonly string[] = []): Promise<GivenDefinition[]> {
    const all = paths.map((path) => this.once(`definitions ${path}`, () => this.givenDefinitionsIn(path)));
    return (await Promise.all(all)).flat();
  }

  /** Every object in the `--gitops` files. */
  async manifestsIn(paths: readonly string[] = []): Promise<Manifest[]> {
    const read = async (path: string): Promise<Manifest[]> => {
      const { manifests, problems } = readManifests(
        await (this.workspace.local ?? this.workspace).tree.read(path),
        path,
      );
      const [problem] = problems;
      if (problem) throw new InputError(problem.message, problem.location);
      return manifests;
    };
    return (await Promise.all(paths.map((path) => this.once(`manifests ${path}`, () => read(path))))).flat();
  }

  protected over(workspace: Workspace): Scene {
    return new Scene(workspace, this.tools, this.connect, this.signal, this.pacing);
  }

  private async givenDefinitionsIn(path: string): Promise<GivenDefinition[]> {
    const givenDefinitions = (await this.manifestsIn([path])).flatMap((manifest) =>
      this.tools.flatMap((tool) => {
        const says = tool.defaultsOf?.(manifest.object);
        return says ? [{ ...says, manifest, tool: tool.name }] : [];
      }),
    );
    if (givenDefinitions.length > 0) return givenDefinitions;
    throw new InputError(
      `${path} has no Application, argocd-cm, Kustomization or HelmRelease. Name another file with --gitops.`,
    );
  }

  private requireTrust(): void {
    if (this.workspace.trusted) return;
    throw new Undecided('untrusted', 'Nothing is rendered in an untrusted workspace. Trust it to check this file.');
  }
}

/** The contents of a unit that could not be rendered. */
export function failure({ identity, entry }: Pick<Unit, 'identity' | 'entry'>, error: unknown): Contents {
  if (error instanceof InputError) {
    const location = error.location ?? startOf(entry);
    return { ...FAILED, sources: [location.file], problems: [{ message: error.message, location }] };
  }
  return { ...FAILED, steps: [unchecked({ identity }, findingFor(error))] };
}
