import type { OwnerView } from '../../../server/src/lsp/protocol';
import { howWritten, lastWrite } from '../owners';
import { oneLine, shortened, withoutCodeMarks } from '../plain-text';

const WIDEST_COLUMN = 28;
const NOBODY = 'no owner';

/** The note at the end of the current line. */
export function lineNote(owners: OwnerView[], now: number): string {
  const [owner] = owners;
  if (!owner) return NOBODY;
  if (owners.length > 1) return oneLine(`shared by ${new Intl.ListFormat('en').format(distinctNames(owners))}`);
  return withoutCodeMarks(`${owner.manager} · ${lastWrite(owner, now) ?? owner.about}`);
}

/** A line's cell in the column of whole-file blame. `+1` marks a co-owner, and is never cut off. */
export function columnLabel([first, ...others]: OwnerView[]): string {
  if (!first) return NOBODY;
  const mark = others.length > 0 ? ` +${others.length}` : '';
  return shortened(oneLine(first.manager), WIDEST_COLUMN - mark.length) + mark;
}

/** One manager can own a field twice, by two ways of writing. */
function distinctNames(owners: OwnerView[]): string[] {
  const isRepeated = (owner: OwnerView): boolean => owners.some((o) => o !== owner && o.manager === owner.manager);
  return owners.map((owner) => (isRepeated(owner) ? `${owner.manager} (${howWritten(owner)})` : owner.manager));
}
