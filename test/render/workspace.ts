import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { Pointer } from '../../server/src/engine/json';
import type { Location, Manifest, SourceChange } from '../../server/src/manifest/manifest';
import type { RenderEnvironment, Rendering } from '../../server/src/render/environment';
import { diskTree } from '../../server/src/tree/disk';
import { withUnsaved } from '../../server/src/tree/unsaved';

/** A folder of sources that lasts for one test. */
export class Workspace {
  readonly top = mkdtempSync(join(realpathSync(tmpdir()), 'render-test-'));
  readonly root = join(this.top, 'workspace');
  readonly unsaved = new Map<string, string>();

  constructor(files: Record<string, string> = {}) {
    onTestFinished(() => rmSync(this.top, { recursive: true, force: true }));
    mkdirSync(this.root);
    this.write(files);
  }

  path(name: string) {
    return join(this.root, name);
  }

  write(files: Record<string, string>, mode?: number) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), text, { mode });
    }
  }

  /** A shell script that stands in for a program. It lies outside the workspace. */
  program(name: string, script: string) {
    this.write({ [`../bin/${name}`]: `#!/bin/sh\n${script}\n` }, 0o755);
    return this.path(`../bin/${name}`);
  }

  read(name: string) {
    return this.unsaved.get(this.path(name)) ?? readFileSync(this.path(name), 'utf8');
  }

  environment(more: Partial<RenderEnvironment> = {}): RenderEnvironment {
    return {
      tree: withUnsaved(diskTree(), this.unsaved),
      env: { PATH: process.env.PATH },
      root: this.root,
      chartsRead: new WeakMap(),
      ...more,
    };
  }

  /** `file: the text that the location covers`. */
  show({ file, range: { start, end } }: Location) {
    const name = relative(this.root, file);
    return `${name}: ${this.read(name).split('\n')[start.line].slice(start.character, end.character)}`;
  }

  where(manifest: Manifest, path: string) {
    return manifest.locate(pointer(path)).map((location) => this.show(location));
  }

  /** The position of some text in a file. */
  at(name: string, wanted: string) {
    const lines = this.read(name).split('\n');
    const line = lines.findIndex((text) => text.includes(wanted));
    return [this.path(name), { line, character: lines[line].indexOf(wanted) }] as const;
  }

  /** Makes a change in unsaved buffers, and gives the lines that went and came. */
  apply(change: SourceChange | undefined) {
    expect(change).toBeDefined();
    return change!.edits.toReversed().flatMap(({ file, range, newText }) => {
      const name = relative(this.root, file);
      const lines = this.read(name).split('\n');
      const [start, end] = [range.start, range.end].map(
        ({ line, character }) => lines.slice(0, line).reduce((sum, text) => sum + text.length + 1, 0) + character,
      );
      const text = this.read(name).slice(0, start) + newText + this.read(name).slice(end);
      this.unsaved.set(file, text);
      const only = (own: string[], other: string[]) => own.filter((line) => !other.includes(line));
      return [
        ...only(lines, text.split('\n')).map((line) => `${name} - ${line.trim()}`),
        ...only(text.split('\n'), lines).map((line) => `${name} + ${line.trim()}`),
      ];
    });
  }
}

/** `spec/ports/0` as a pointer, with `~` for a slash in a key. */
export function pointer(path: string): Pointer {
  const steps = path.split('/').filter(Boolean);
  return steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step.replaceAll('~', '/')));
}

export const set = (path: string, value: any) => ({ op: 'set' as const, pointer: pointer(path), value });
export const remove = (path: string) => ({ op: 'remove' as const, pointer: pointer(path) });

export function only(rendering: Rendering, kind: string): Manifest {
  expect(rendering.problems).toEqual([]);
  const found = rendering.manifests.filter(({ object }) => object.kind === kind);
  expect(found).toHaveLength(1);
  return found[0];
}

export function problemOf({ manifests, problems }: Rendering) {
  expect(manifests).toEqual([]);
  expect(problems).toHaveLength(1);
  return problems[0];
}
