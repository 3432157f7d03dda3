import type { Json } from '../../engine/json';
import { remembering } from '../../engine/remembering';
import type { ChartJob } from './run';
import { bareCode, piecesOf } from './template';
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

const callsVarying = remembering((text) =>
  // A string is code only if it has an action of its own, for `tpl`.
  piecesOf(text).some((piece) => VARYING.test(piece.code.includes('{{') ? piece.code : bareCode(piece))),
);

/** False only if a second render is certain to print the same. `tpl` can run any file or value, so all are searched. */
export function mayVary({ sources, request }: ChartJob, values: Values): boolean {
  if (sources.files.some((file) => file.endsWith('.tgz'))) return true;
  const given = [...values.documents.map(({ value }) => value), request.storedDefaults];
  const inFile = (file: string): boolean => sources.content(file).includes('{{') && callsVarying(sources.text(file));
  return sources.files.some(inFile) || given.some(holdsVarying);
}

function holdsVarying(value: Json | undefined): boolean {
  if (typeof value === 'string') return value.includes('{{') && callsVarying(value);
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([key, child]) => holdsVarying(key) || holdsVarying(child));
}
