import { createHash } from 'node:crypto';
import { at, stringifyJson } from '../engine/json';
import type { Manifest } from '../manifest/manifest';
import type { Rendering } from '../render/environment';
import { readingOnly, type Renderer } from '../render/renderer';
import { Scene } from './scene';
import type { Contents, Unit } from './unit';

/** What a unit would be rendered from. */
export interface UnitInputs {
  /** Two units with the same digest and terms render alike, if they get the same answers from the world. */
  digest: string;
  /** Its sources, and why it cannot be rendered if that shows already. It has no objects. */
  contents: Contents;
}

/** Goes through a unit's own way of rendering, but only reads: no chart or kustomization is built, and nothing is downloaded. */
export async function inputsOf(unit: Unit, scene: Scene): Promise<UnitInputs> {
  const reading = new ReadingScene(scene);
  const { contents } = await reading.open(unit);
  const failures = [...contents.problems, ...contents.steps.flatMap(({ findings }) => findings)];
  const all = [reading.renders.sort(), failures.map(({ message }) => message)];
  const digest = createHash('sha256').update(stringifyJson(all)).digest('hex');
  return { digest, contents: { ...contents, sources: [...new Set([...contents.sources, ...reading.sources])] } };
}

/** Equal for a unit that has the same flags and the same definition. */
export function termsOf({ key, flags, deployedBy }: Unit): string {
  const { spec, metadata } = deployedBy?.object ?? {};
  return stringifyJson([key, flags.fallback, spec, at(metadata, 'labels'), at(metadata, 'annotations')]);
}

class ReadingScene extends Scene {
  /** For each render, what was asked for and what it has read. */
  readonly renders: string[] = [];
  /** A unit that fails can lose track of these. */
  readonly sources: string[] = [];

  constructor(private readonly real: Scene) {
    super(real.workspace.withoutDownloads(), real.tools, real.connect, real.signal);
  }

  override checkout(root: string): ReturnType<Scene['checkout']> {
    return this.real.checkout(root);
  }

  /** No line of a unit that is only read is shown. */
  override locate(manifest: Manifest | undefined): ReturnType<Scene['locate']> {
    return Promise.resolve(manifest?.locate([])[0]);
  }

  override async render<Request, Result extends Rendering>(
    renderer: Renderer<Request, Result>,
    request: Request,
  ): Promise<Result> {
    const result = await super.render(readingOnly(renderer), request);
    const read = result.digest ?? stringifyJson(result.manifests.map(({ object }) => object));
    this.renders.push(`${renderer.keyOf(request)} ${read}`);
    this.sources.push(...result.sources);
    return result;
  }
}
