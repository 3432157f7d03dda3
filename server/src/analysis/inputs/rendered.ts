import { basename, dirname } from 'node:path';
import { stringAt, stringifyJson } from '../../engine/json';
import { notChecked } from '../../findings/not-checked';
import { InputError } from '../../manifest/input-error';
import type { Location } from '../../manifest/manifest';
import { readYaml } from '../../manifest/yaml-document';
import type { Options } from '../../options/options';
import type { RenderEnvironment, Rendering } from '../../render/environment';
import { renderKustomization } from '../../render/kustomize/render';
import type { Batch } from '../batch';
import { Undecided } from '../tools/lookup';
import { findingFor, unchecked } from '../verdict';
import { entryOf } from './route';
import type { Workspace } from './workspace';

const LONE_COMPONENT = notChecked('fragment', 'This is a Kustomize component. Check an overlay that uses it.');

export interface Flags {
  given: Options;
  fallback: Options;
}

/** Runs the renderers, and runs them again only when the request or a source has changed. */
export class Renderer {
  private readonly done = new Map<string, Promise<unknown>>();
  private abort = new AbortController();

  constructor(
    readonly workspace: Workspace,
    private readonly signal?: AbortSignal,
  ) {}

  /** A source has changed: renders that are under way are cancelled. */
  reset(): void {
    this.abort.abort();
    this.abort = new AbortController();
    this.done.clear();
  }

  run<T>(request: unknown, render: (environment: RenderEnvironment) => Promise<T>): Promise<T> {
    if (!this.workspace.trusted) {
      return Promise.reject(
        new Undecided(
          notChecked('untrusted', 'Nothing is rendered in an untrusted workspace. Trust it to check this file.'),
        ),
      );
    }
    const key = stringifyJson(request);
    const signal = this.signal ? AbortSignal.any([this.signal, this.abort.signal]) : this.abort.signal;
    if (!this.done.has(key)) this.done.set(key, render({ ...this.workspace.environment, signal }));
    return this.done.get(key) as Promise<T>;
  }
}

export async function kustomizeBatch(dir: string, flags: Flags, renderer: Renderer): Promise<Batch> {
  const empty = {
    ...flags,
    manifests: [],
    problems: [],
    input: ['-k', renderer.workspace.shorten(dir)],
    entry: entryOf(dir),
    renderedFrom: dir,
  };
  try {
    if (await isComponent(dir, renderer.workspace)) throw new Undecided(LONE_COMPONENT);
    return withRendering(
      empty,
      await renderer.run(['kustomize', dir], (environment) => renderKustomization(dir, environment)),
    );
  } catch (error) {
    return withFailure(empty, 'Kustomization', error);
  }
}

async function isComponent(dir: string, { tree }: Workspace): Promise<boolean> {
  const text = await tree.read(entryOf(dir)).catch(() => '');
  return stringAt(readYaml(text, '').documents[0]?.value, 'kind') === 'Component';
}

export function withRendering(batch: Batch, { manifests, problems, sources }: Rendering): Batch {
  const entry = sources.find(
    (file) => dirname(file) === batch.renderedFrom && /^(Chart\.yaml|kustomization(\.ya?ml)?)$/i.test(basename(file)),
  );
  return { ...batch, manifests, problems, sources, entry: entry ?? batch.entry };
}

/** The input as a whole could not be checked. */
export function withFailure(batch: Batch, kind: 'Chart' | 'Kustomization', error: unknown): Batch {
  if (error instanceof Error && error.name === 'AbortError') throw error;
  if (error instanceof InputError) {
    return { ...batch, problems: [{ message: error.message, location: error.location ?? startOf(batch.entry) }] };
  }
  const identity = { apiVersion: '', kind, name: basename(batch.renderedFrom ?? '') };
  return { ...batch, extras: [...(batch.extras ?? []), unchecked({ identity }, findingFor(error))] };
}

export function startOf(file: string): Location {
  const start = { line: 0, character: 0 };
  return { file, range: { start, end: start } };
}
