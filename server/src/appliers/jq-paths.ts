import { compile } from '@michaelhomer/jqjs';
import { at, clone, type Json, type Pointer } from '../engine/json';

// An expression comes from a cluster or a file. With only these words it cannot loop, so it always ends soon.
const WORDS = new Set('select has startswith endswith contains length type and or not true false null'.split(' '));

/** The places that a jq expression selects. Undefined if it cannot be evaluated here. */
export function jqPaths(expression: string, document: Json): Pointer[] | undefined {
  const code = expression.replace(/"(?:[^"\\]|\\[^(])*"/g, '0').replace(/\.[A-Za-z_]\w*/g, '.x0');
  const words = code.match(/(?<![.\w])[A-Za-z_]\w*/g) ?? [];
  if (/["*$@,]|\.\./.test(code.replace(/\[0\]/g, '')) || !words.every((word) => WORDS.has(word))) return undefined;
  let run: ReturnType<typeof compile>;
  try {
    // Argo CD passes over a path that is missing, as `?` does.
    run = compile(`path(${expression.replace(/\[\](?!\?)/g, '[]?')})`);
  } catch {
    return undefined;
  }
  try {
    const found = [...run(clone(document))].filter(isPointer);
    return found.filter((pointer) => at(document, ...pointer) !== undefined);
  } catch {
    return undefined;
  }
}

function isPointer(value: unknown): value is Pointer {
  return Array.isArray(value) && value.every((step) => typeof step === 'string' || typeof step === 'number');
}
