// The one module that lsp/ and cli/ import.
export type * from './facade';
export type * from './report';
export { createLens } from './lens';
export { type Json, stringifyJson } from '../engine/json';
export type { Manager } from '../engine/managed-fields';
export { type Code, CODES, type Outcome, SEVERITIES, type Severity } from '../findings/finding';
export { InputError } from '../manifest/input-error';
export type { Location, Position, Range, SourceProblem, TextEdit } from '../manifest/manifest';
export { defineFlags, optionsFrom, prepareWords } from '../options/flags';
export type { Options } from '../options/options';
export { documentationUrl, MEANINGS } from './documentation';
