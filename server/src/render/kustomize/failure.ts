import { relative } from 'node:path';
import { at, stringAt } from '../../engine/json';
import { InputError } from '../../manifest/input-error';
import type { Location } from '../../manifest/manifest';
import { readYaml } from '../../manifest/yaml-document';
import { redact } from '../problem';
import type { Sources } from '../sources';
import type { Inputs } from './inputs';
import { everyKustomization, type Kustomization, placeOf } from './kustomization';
import { secretsOf } from './secrets';

/** Kustomize's complaint as one message, on the line that caused it where that can be told. */
export function buildFailure(stderr: string, top: Kustomization, inputs: Inputs, sources: Sources): InputError {
  const broken = inputs.parts.flatMap((part) => {
    const text = part.reference.inline ? part.reference.text : part.file && sources.text(part.file);
    const [problem] = readYaml(text ?? '', part.file ?? '').problems;
    return problem ? [new InputError(problem.message, part.file ? problem.location : placeOf(part))] : [];
  });
  if (broken[0]) return broken[0];
  const complaint = stderr
    .replace(/^# Warning.*\n/gm, '')
    .replace(/^[^]*?^error: /im, '')
    .replace(/[^\s"'[]*applylens-\w+[\\/]copy/g, '');
  // Each level of bases adds its own words in front of the cause.
  const cause = complaint
    .replace(/^[^]*(of path|for path|accumulating resources from) '[^']*': /, '')
    .replace(/^map\[string\]interface \{\}\(nil\): |( in object \{|': must build at directory)[^]*/g, '')
    .replace(/\[patch: "[^]*/, '…')
    .replace(/[^]*(literal source|env source file)[^]*/, 'a generator has a $1 that is not KEY=VALUE in UTF-8');
  const secrets = Object.values(secretsOf(top, inputs, sources)).flat();
  const message = `Kustomize cannot build this: ${redact(cause, secrets)}. Run \`kustomize build\` to see more.`;
  return new InputError(message, placeNamedIn(complaint, top, inputs));
}

function placeNamedIn(complaint: string, top: Kustomization, inputs: Inputs): Location {
  const all = everyKustomization(top);
  const paths = [...complaint.matchAll(/(?:of|for) path '([^']*)'/g)].map(([, path]) => path);
  const { document, parts, dir } = all.find(({ dir }) => dir === paths.at(-1)) ?? top;
  const key = /unknown field "([^"]+)"/.exec(complaint)?.[1];
  if (key !== undefined) return document.locate(at(document.value, key) === undefined ? [] : [key])[0];
  const named = parts.find((part) => {
    if (part.file !== undefined && complaint.includes(relative(dir, part.file))) return true;
    if (part.reference.role !== 'patch') return false;
    return inputs.of(part).some(({ value, path }) => {
      const name = stringAt(value, 'metadata', 'name');
      return path ? complaint.includes(`/${path.join('/')}`) : complaint.includes(`/${name}.`);
    });
  });
  return named?.owner.file ? placeOf(named) : document.locate([])[0];
}
