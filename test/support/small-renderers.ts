// Small stand-ins for Kustomize and Helm, so that the pure tier can test what Apply Lens does with their output.
// They run in this process and know only a few features. What the real programs print is tested in test/rendered.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, vi } from 'vitest';
import { parse } from 'yaml';
import * as programs from '../../server/src/programs/run';
import { objectsIn, yaml } from './objects';

/** The command lines of the stand-ins in the running test. */
export const rendererCalls: string[] = [];

/** Call it at the top of a test file. Other programs, such as git, stay real. */
export function useSmallRenderers(): void {
  beforeEach(() => {
    rendererCalls.length = 0;
    const real = programs.runProgram;
    const spy = vi.spyOn(programs, 'runProgram').mockImplementation(async (run) => {
      const standIn = { kustomize, helm }[run.program];
      if (!standIn) return real(run);
      rendererCalls.push([run.program, ...run.words].join(' '));
      try {
        return { status: 0, killedBy: null, stdout: Buffer.from(standIn(run)), stderr: '' };
      } catch (error) {
        return { status: 1, killedBy: null, stdout: Buffer.alloc(0), stderr: String(error) };
      }
    });
    return () => spy.mockRestore();
  });
}

const read = (...path: string[]) => readFileSync(join(...path), 'utf8');

/** Maps merge, and anything else is replaced. */
function merged(base: any, over: any): any {
  const isMap = (value: unknown) => typeof value === 'object' && value !== null && !Array.isArray(value);
  if (!isMap(base) || !isMap(over)) return over;
  return { ...base, ...Object.fromEntries(Object.keys(over).map((key) => [key, merged(base[key], over[key])])) };
}

function kustomize({ words: [verb, folder] }: programs.ProgramRun): string {
  return verb === 'version' ? 'v5.7.1' : yaml(...built(folder!));
}

/** It knows `resources`, `namespace`, and `patches` that are files. */
function built(folder: string): any[] {
  const { resources = [], namespace, patches = [] } = parse(read(folder, 'kustomization.yaml'));
  const objects = (resources as string[]).flatMap((name) =>
    statSync(join(folder, name)).isDirectory() ? built(join(folder, name)) : objectsIn(read(folder, name)),
  );
  const changes = (patches as { path: string }[]).flatMap(({ path }) => objectsIn(read(folder, path)));
  return objects.map((object) => {
    const own = changes.filter(({ kind, metadata }) => kind === object.kind && metadata.name === object.metadata.name);
    const isPlaced = namespace && !['Namespace', 'CustomResourceDefinition'].includes(object.kind);
    return [...own, isPlaced ? { metadata: { namespace } } : {}].reduce(merged, object);
  });
}

function helm({ words, stdin }: programs.ProgramRun): string {
  if (words[0] === 'version') return 'v4.0.0';
  const [release, folder] = words.slice(-2) as [string, string];
  const files = words.flatMap((word) => /^--values="(.*)"$/.exec(word)?.[1] ?? []);
  const texts = [join(folder, 'values.yaml'), ...files].filter(existsSync).map((file) => read(file));
  const { name, version } = parse(read(folder, 'Chart.yaml'));
  const scope = {
    Values: [...texts, String(stdin ?? '')].map((text) => parse(text) ?? {}).reduce(merged),
    Release: { Name: release },
    Chart: { Version: version },
  };
  const templates = readdirSync(join(folder, 'templates')).filter((file) => file.endsWith('.yaml'));
  const sections = templates.flatMap((file) =>
    filled(read(folder, 'templates', file), scope)
      .split(/^\W*---\W*?\n/m)
      .filter((text) => /\w:/.test(text))
      .map((text) => `---\n# Source: ${name}/templates/${file}\n${text.trim()}\n`),
  );
  return sections.join('');
}

/** It knows `{{ .Values.a.b }}`, `{{ "text" }}`, and `{{ if .Values.a }}` up to the next `{{ end }}`. */
function filled(template: string, scope: object): string {
  const valueOf = (path: string) => path.split('.').reduce((value: any, key) => value?.[key], scope) ?? '';
  const text = template
    .replace(/\{\{ if \.([\w.]+) \}\}([^]*?)\{\{ end \}\}/g, (_, path, body) => (valueOf(path) ? body : ''))
    .replace(/\{\{ (?:\.([\w.]+)|"([^"]*)") \}\}/g, (_, path, quoted) => quoted ?? valueOf(path));
  if (text.includes('{{')) throw new Error('The stand-in for Helm does not know an action of this template.');
  return text;
}
