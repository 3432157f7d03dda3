import type { ObjectReport, Owner } from '../../analysis/index';
import { visible } from '../escape';
import { fileName, objectName } from '../names';
import type { Style } from '../terminal';
import { type SourceLines, sourceText } from './excerpt';
import { Legend, ownersLabel } from './owners';
import { columnWidth, padding } from './prose';

/** A file, or a live object, with the owners of each line. */
export interface Listing {
  title: string;
  lines: { text: string; owners?: Owner[] }[];
}

const WIDEST_LABEL = 48;

export function filesOf({ locations }: ObjectReport): string[] {
  return [...new Set(locations.map(({ file }) => file))];
}

export function fileListings(objects: ObjectReport[], sources: SourceLines): Listing[] {
  const listings = new Map<string, Listing>();
  for (const object of objects) {
    for (const file of filesOf(object)) {
      const listing = listings.get(file) ?? fileListing(file, sources(file));
      listings.set(file, listing);
      for (const { line, owners } of object.blame(file)) {
        // A line of a values file or a base may feed several objects.
        const target = listing.lines[line];
        if (target) target.owners = [...(target.owners ?? []), ...owners];
      }
    }
  }
  return [...listings.values()];
}

function fileListing(file: string, lines: string[]): Listing {
  return { title: fileName(file), lines: (lines.at(-1) === '' ? lines.slice(0, -1) : lines).map((text) => ({ text })) };
}

export function objectListings(objects: ObjectReport[]): Listing[] {
  return objects.map((object) => ({ title: objectName(object), lines: object.ownership()?.lines ?? [] }));
}

export function blameLines(listings: Listing[], style: Style): string[] {
  const legend = new Legend(style);
  const body = listings.flatMap((listing) => listingLines(listing, legend, style));
  return [...body, ...legend.lines()];
}

function listingLines({ title, lines }: Listing, legend: Legend, { colors }: Style): string[] {
  const labels = lines.map(({ owners }) => ownersLabel(owners));
  const [width, digits] = [columnWidth(labels, WIDEST_LABEL), String(lines.length).length];
  const rows = lines.map(({ text, owners }, i) => {
    const gutter = colors.dim(`${String(i + 1).padStart(digits)} |`);
    return `${legend.label(owners)}${padding(labels[i] ?? '', width)}  ${gutter} ${sourceText(text)}`.trimEnd();
  });
  return [colors.bold(visible(title)), ...rows, ''];
}
