import { isLoud } from '../findings/finding';
import { type Location, type SourceProblem, startOf } from '../manifest/manifest';
import { speaksForAll } from '../units/unit';
import type { ObjectView } from '../views/object';
import type { FindingReport } from '../views/report';

/** Cuts a report down to what one file shows. The views are changed in place. */
export function seenFrom(file: string, views: ObjectView[], overlay: ObjectView['overlay']): ObjectView[] {
  const causes = new Set<string>();
  const isFirstOfCause = ({ code, reason, message }: FindingReport): boolean => {
    if (code !== 'not-checked') return true;
    const cause = `${reason} ${message}`;
    return !causes.has(cause) && Boolean(causes.add(cause));
  };
  return views.filter((view) => {
    const { plan, manifest } = view.planned;
    if (plan.unit.folder !== undefined || plan.unit.deployedBy) {
      const isEntry = speaksForAll(file, plan);
      const own = view.locations.filter((location) => location.file === file);
      const [first] = own.length > 0 ? [] : (manifest?.fieldsIn(file) ?? []);
      const home = own[0] ?? (first && manifest?.locate(first.pointer).find((location) => location.file === file));
      if (!home && !isEntry && (manifest || view.outcome === 'delete')) return false;
      view.overlay = overlay;
      view.locations = home ? [home] : [];
      view.findings = view.findings.flatMap((finding) =>
        placed(finding, file, home, isEntry, `${view.kind} ${view.name}`, overlay?.name),
      );
    }
    if (view.findings.length > 0) view.findings = view.findings.filter(isFirstOfCause);
    return true;
  });
}

/** A warning on a line of another file still shows in the file that stands for the whole chart or overlay. */
function placed(
  finding: FindingReport,
  file: string,
  home: Location | undefined,
  isEntry: boolean,
  object: string,
  label: string | undefined,
): FindingReport[] {
  const here = finding.locations.filter((location) => location.file === file);
  if (here.length === 0 && finding.code !== 'not-checked' && !(isEntry && isLoud(finding))) return [];
  const others = finding.locations.filter((location) => location.file !== file);
  const about = here.length === 0 && finding.path !== '' ? `${object}: ` : '';
  const message = `${about}${finding.message}${label ? ` (Overlay ${label}.)` : ''}`;
  return [{ ...finding, message, locations: [...(here.length > 0 ? here : [home ?? startOf(file)]), ...others] }];
}

/** A problem in another file stops the check of this one, so it is told here too. */
export function problemsFrom(
  file: string,
  problems: readonly SourceProblem[],
  shorten: (path: string) => string,
): SourceProblem[] {
  return problems.map(({ location, message }) =>
    location.file === file
      ? { location, message }
      : { location: startOf(file), message: `${shorten(location.file)}:${location.range.start.line + 1}: ${message}` },
  );
}
