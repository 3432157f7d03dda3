// The one module that lsp/ and cli/ import.
export type * from './facade';
export type * from '../editor/file';
export type { Run } from '../planning/gather';
export type { PatchRequest } from '../tools/kubectl/named';
export type { Host, Settings } from '../units/workspace';
export type { Unverified } from '../engine/admission/unverified';
export type { Effect } from '../plan/step';
export type * from '../views/report';
export { createLens } from './lens';
export { type Json, stringifyJson } from '../engine/json';
export type { Manager } from '../engine/managed-fields';
export { type Code, CODES, descriptorOf } from '../findings/codes';
export { type Outcome, SEVERITIES, type Severity } from '../findings/finding';
export { InputError } from '../manifest/input-error';
export type { Location, Position, Range, SourceProblem, TextEdit } from '../manifest/manifest';
export { defineFlags, optionsFrom, prepareWords } from '../options/flags';
export type { Options } from '../options/options';
export { documentationUrl } from './lens';
