import { relative } from 'node:path';
import { at, stringAt } from '../../engine/json';
import { SECRET_FIELDS } from '../../engine/secret';
import { InputError } from '../../manifest/input-error';
import type { Location } from '../../manifest/manifest';
import { readYaml } from '../../manifest/yaml-document';
import { scalarsOf } from '../fields';
import { redact } from '../problem';
import type { Sources } from '../sources';
import type { Inputs } from './inputs';
import { everyKustomization, type Kustomization, placeOf, placesOf } from './kustomization';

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
  const message = `Kustomize cannot build this: ${redact(cause, secretsOf(top, inputs, sources))}. Run \`kustomize build\` to see more.`;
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

/** The values of Secrets and of JSON patches, whose targets may be Secrets, and all that secret generators read. */
function secretsOf(top: Kustomization, inputs: Inputs, sources: Sources): string[] {
  const written = inputs.parts
    .flatMap((part) => inputs.of(part))
    .flatMap(({ value, path }) => {
      if (path) return SECRET_FIELDS.includes(path[0] ?? '') ? scalarsOf(value) : [];
      return at(value, 'kind') === 'Secret' ? SECRET_FIELDS.flatMap((key) => scalarsOf(at(value, key))) : [];
    });
  const generated = everyKustomization(top).flatMap(({ document: { value }, parts }) => [
    ...placesOf(value, 'secretGenerator.*.literals.*').map((place) => stringAt(value, ...place) ?? ''),
    ...parts.flatMap(({ file, reference }) =>
      file && reference.role === 'data' ? sources.text(file).split('\n') : [],
    ),
  ]);
  return [...written.map(({ value }) => String(value)), ...generated.map((line) => line.slice(line.indexOf('=') + 1))];
}
