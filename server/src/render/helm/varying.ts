import { remembering } from '../../engine/remembering';
import { scalarsOf } from '../fields';
import type { ChartJob } from './run';
import { piecesOf } from './template';
import type { Values } from './values';

/** The template functions that can give another result each time: by chance, by the clock, or by the order of a map. */
const VARYING = new RegExp(
  [
    /(?<![\w.$])(rand[A-Z]\w*|uuidv4|shuffle|gen[A-Z]\w*|bcrypt|htpasswd|encryptAES|getHostByName|lookup)\b/,
    /(?<![\w.$])(now|ago|date|dateInZone|date_in_zone|htmlDate|htmlDateInZone|durationRound|keys|values)\b/,
    /\.As(Config|Secrets)\b/,
  ]
    .map(({ source }) => source)
    .join('|'),
);

const callsVarying = remembering((text) => piecesOf(text).some(({ code }) => VARYING.test(code)));

/** False only if a second render is certain to print the same. `tpl` can run any file or value, so all are searched. */
export function mayVary({ sources, request }: ChartJob, values: Values): boolean {
  if (sources.files.some((file) => file.endsWith('.tgz'))) return true;
  const given = [...values.documents.map(({ value }) => value), request.storedDefaults];
  const texts = [
    ...sources.files.filter((file) => sources.content(file).includes('{{')).map((file) => sources.text(file)),
    ...given.flatMap((value) => scalarsOf(value).flatMap(({ pointer, value }) => [...pointer, value].map(String))),
  ];
  return texts.some((text) => text.includes('{{') && callsVarying(text));
}
