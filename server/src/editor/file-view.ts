import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { grouped } from '../engine/maps';
import { identityKey, identityOf } from '../engine/object';
import { isLoud } from '../findings/finding';
import { type Location, type Manifest, type SourceProblem, startOf } from '../manifest/manifest';
import type { Step } from '../plan/step';
import { type Rendered, speaksForAll } from '../units/unit';
import type { Workspace } from '../units/workspace';
import { switchedOffAt, withOverride } from '../views/findings';
import type { ObjectView } from '../views/object';
import type { FindingReport } from '../views/report';
import type { FileSettings, Holder } from './file';

/** Cuts the reports on whole units down to what one file shows. */
export class FileView {
  /** The objects that have had a line in the file since it was opened. Their deletion is this file's doing. */
  private readonly written = new Set<string>();

  constructor(
    private readonly file: string,
    private readonly workspace: Workspace,
    private readonly settings: FileSettings,
  ) {}

  /** A choice is only a filter: if it would leave the file with no unit, all are shown. */
  holders(units: readonly Rendered[]): Holder[] {
    const { overlay, hiddenUnits = [] } = this.settings;
    const labels = units.map((rendered) => this.labelOf(rendered));
    const all = units.map(({ unit: { key, name, folder } }, i) => {
      const label = labels[i] ?? name;
      const id = createHash('sha256').update(key).digest('hex').slice(0, 12);
      return { id, key, folder, label: labels.indexOf(label) === labels.lastIndexOf(label) ? label : name };
    });
    const named = all.filter(({ folder }) => overlay && folder === resolve(this.workspace.cwd, overlay));
    const shown = named.length > 0 ? named : all.filter(({ id }) => !hiddenUnits.includes(id));
    return all.map((holder) => ({ ...holder, isShown: shown.length === 0 || shown.includes(holder) }));
  }

  /** The objects that this file has a part in, with their findings moved to its lines. The views are changed in place. */
  objects(views: ObjectView[]): ObjectView[] {
    const successorOf = this.successors(views);
    return views.filter((view) => {
      const { plan, step } = view.planned;
      const isAppliedAlone = plan.unit.folder === undefined && !plan.unit.deployedBy;
      return isAppliedAlone || this.place(view, isRemoval(step) ? successorOf(view) : undefined);
    });
  }

  /** A problem in another file stops the check of this one, so it is told here too. Units may share one. */
  problems(problems: readonly SourceProblem[]): SourceProblem[] {
    const { file, workspace } = this;
    const here = problems.map(({ location, message }) => {
      if (location.file === file) return { location, message };
      return { location: startOf(file), message: `${workspace.nameOf(location)}: ${message}` };
    });
    return [...new Map(here.map((problem) => [JSON.stringify(problem), problem])).values()];
  }

  /** Moves an object and its findings to lines of this file. False if the file has no part in what happens to it. */
  private place(view: ObjectView, successor: Manifest | undefined): boolean {
    const { file } = this;
    const { plan, manifest, step } = view.planned;
    const own = this.homeOf(manifest);
    if (own) this.written.add(identityKey(view));
    const definition = this.homeOf(plan.unit.deployedBy?.manifest);
    const wasHere =
      isRemoval(step) && [view, view.goesWith].some((each) => each && this.written.has(identityKey(each)));
    // The value that switches the object off, or else the name that takes its place.
    const causes = [switchedOffAt(view.planned), ...(successor?.locate(['metadata', 'name']) ?? [])];
    const cause = causes.find((each) => each?.file === file);
    const showsAll = wasHere || cause !== undefined || definition !== undefined || speaksForAll(file, plan);
    const isAboutUnit = !manifest && !isRemoval(step);
    if (!own && !showsAll && !isAboutUnit) return false;
    const home = own ?? definition ?? this.homeOf(successor) ?? cause;
    view.locations = home ? [home] : [];
    // The first line that feeds an object has nothing to do with a finding on another of its fields.
    const heading = manifest?.locate([]).find((each) => each.file === file) ?? definition ?? startOf(file);
    view.findings = view.findings.flatMap((finding) =>
      cause ? { ...finding, locations: [cause] } : this.placed(finding, view, heading, showsAll || isAboutUnit),
    );
    return true;
  }

  /** Where a unit loses an object and gains one of that kind from this file, the new name is taken to be the cause. */
  private successors(views: readonly ObjectView[]): (removed: ObjectView) => Manifest | undefined {
    const keyOf = (kind: string, { unit }: ObjectView): string => `${kind} ${unit.key}`;
    const isNewHere = ({ outcome, planned }: ObjectView): boolean =>
      outcome === 'create' && this.homeOf(planned.manifest) !== undefined;
    let created: Map<string, ObjectView[]> | undefined;
    return (removed) => {
      created ??= grouped(views.filter(isNewHere), (view) => keyOf(view.kind, view));
      const [only, another] = created.get(keyOf((removed.goesWith ?? removed).kind, removed)) ?? [];
      return another ? undefined : only?.planned.manifest;
    };
  }

  /** Its `kind` line, or else the first line that it has in this file. */
  private homeOf(manifest: Manifest | undefined): Location | undefined {
    const isHere = ({ file }: Location): boolean => file === this.file;
    const kind = manifest?.locate([]).find(isHere);
    const [first] = kind ? [] : (manifest?.fieldsIn(this.file) ?? []);
    return kind ?? (first && manifest?.locate(first.pointer).find(isHere));
  }

  /** A warning on a line of another file still shows in a file that stands for the whole unit. */
  private placed(finding: FindingReport, view: ObjectView, heading: Location, showsAll: boolean): FindingReport[] {
    const here = finding.locations.filter(({ file }) => file === this.file);
    const others = finding.locations.filter(({ file }) => file !== this.file);
    if (here.length > 0) return [{ ...finding, locations: [...here, ...others] }];
    const { override } = finding;
    const overridden = override?.overridden.find(({ file }) => file === this.file);
    if (override && overridden) {
      const message = override.isWritten ? withOverride(finding.message, override) : finding.message;
      return [{ ...finding, message, locations: [overridden, ...others] }];
    }
    if (finding.code !== 'not-checked' && !(showsAll && isLoud(finding))) return [];
    const message = finding.path === '' ? finding.message : `${view.kind} ${view.name}: ${finding.message}`;
    return [{ ...finding, message, locations: [heading, ...others] }];
  }

  private labelOf({ unit, contents }: Rendered): string {
    const definition = unit.deployedBy && identityOf(unit.deployedBy.object);
    if (definition) return `${definition.kind} ${definition.name}`;
    if (contents.chart) return `release ${contents.chart.name}`;
    return unit.folder === undefined ? unit.name : this.workspace.shorten(unit.folder);
  }
}

function isRemoval({ type }: Step): boolean {
  return type === 'delete' || type === 'orphan';
}
