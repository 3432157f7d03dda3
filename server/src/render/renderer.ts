import type { RenderEnvironment, Rendering } from './environment';

/** Turns files into objects that know their source lines. It reads only through `environment.tree`. */
export interface Renderer<Request, Result extends Rendering = Rendering> {
  /** Equal for requests that give the same result from the same files. */
  keyOf(request: Request): string;
  /** The folder in which a new file could change the result. */
  folderOf(request: Request): string;
  /** A mistake in the sources is one of the result's problems. It rejects only if it is cancelled. */
  render(request: Request, environment: RenderEnvironment): Promise<Result>;
}
