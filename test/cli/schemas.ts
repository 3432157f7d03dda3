import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import Ajv2020 from 'ajv/dist/2020';
import addFormats from 'ajv-formats';
import { expect } from 'vitest';
import { ROOT } from '../support/run';

/** Returns a parser that fails the test unless the text fits the schema. */
function parser(ajv: Ajv, file: string, change?: (key: string, value: any) => unknown) {
  let validate: ReturnType<Ajv['compile']> | undefined;
  return (text: string): any => {
    validate ??= addFormats(ajv).compile(JSON.parse(readFileSync(join(ROOT, file), 'utf8'), change));
    const value = JSON.parse(text);
    validate(value);
    expect(validate.errors ?? []).toEqual([]);
    return value;
  };
}

/** The published schema lets readers tolerate new keys. Ours must all be described. */
const closed = (_key: string, value: any) => (value?.properties ? { ...value, additionalProperties: false } : value);

export const parseReport = parser(new Ajv(), 'schemas/report.schema.json', closed);
export const parseSarif = parser(
  new Ajv2020({ strict: false, unicodeRegExp: false }),
  'node_modules/@microsoft/sarif-multitool-ts/assets/sarif-2.1.0.schema.json',
);
