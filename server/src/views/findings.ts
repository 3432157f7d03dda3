import { at, type Pointer } from '../engine/json';
import { follow, formatPath, type Path } from '../engine/path';
import type { Assessment } from '../findings/assessment';
import { type Finding, isLoud } from '../findings/finding';
import { type Location, type Manifest, type Override, startOf, type TextEdit } from '../manifest/manifest';
import { lineBreakOf } from '../manifest/syntax/lines';
import { flagsOf } from '../options/comments';
import type { IgnoredCode } from '../options/options';
import type { Step } from '../plan/step';
import { isInCommit } from '../tree/checkout';
import type { Tree } from '../tree/tree';
import { type Elsewhere, elsewhereIn } from '../trials/elsewhere';
import { WholeDeploy } from '../trials/whole-deploy';
import type { Scene } from '../units/scene';
import { entryOf, type Plan, type Planned, type Rendered } from '../units/unit';
import { fixReports } from './fixes';
import type { FindingReport, FixReport } from './report';
import { notReached } from './summary';

/** What the views of one report share. */
export interface Viewer {
  /** In a run over several clusters, the one that these objects are for. */
  context?: string;
  cwd: string;
  /** The files that edits are for. */
  tree?: Tree;
  /** What these edits would do in the other units that hold their files. */
  elsewhere?: Elsewhere;
  /** What a fix would do in the whole deploy. */
  deploy?: WholeDeploy;
  /** In a review: whether the change brought a finding. */
  isIntroduced?: (step: Step, finding: Finding) => boolean;
}

/** For a report on the `plans` of these units. */
export function viewerOf(units: readonly Rendered[], plans: readonly Plan[], scene: Scene): Viewer {
  const { cwd, tree } = scene.workspace;
  return { cwd, tree, elsewhere: elsewhereIn(scene), deploy: new WholeDeploy(units, plans, scene) };
}

/** The findings of one object on their lines, without those that are ignored. */
export function findingReports(planned: Planned, viewer: Viewer): FindingReport[] {
  const { step, manifest, plan } = planned;
  const entry = step.findings.length > 0 && !manifest ? entryOf(plan) : '';
  const { assessment } = step;
  // A refused apply has no result, so there the value is the one that it asks for.
  const side = step.outcome === 'rejected' ? 'sent' : 'result';
  return step.findings.flatMap((finding, index): FindingReport[] => {
    const { code, severity, path, message, managers, reason } = finding;
    const pointer = manifest ? anchorOf(manifest, path, assessment) : [];
    if (isIgnored(finding, pointer, planned, viewer.cwd)) return [];
    const segments = assessment?.shownPath(path) ?? path;
    const valued = path.length > 0 ? assessment : undefined;
    const override = path.length > 0 && isLoud(finding) ? manifest?.overrideAt?.(pointer) : undefined;
    const told = override && !override.isWritten ? withOverride(message, override) : message;
    return [
      {
        code,
        severity,
        path: formatPath(segments),
        segments,
        locations: manifest?.locate(pointer) ?? (entry ? [homeOf(planned, entry)] : []),
        ...(override && { override }),
        message:
          step.blockedBy && severity === 'warning' && code !== 'not-deployed'
            ? `${told} ${notReached(step.blockedBy)}`
            : told,
        managers,
        reason,
        introduced: viewer.isIntroduced?.(step, finding),
        live: valued?.shown('live', path),
        predicted: code === 'not-checked' ? undefined : valued?.shown(side, path),
        fixes: async (budget) =>
          forDisk(await fixReports({ finding, index, pointer, planned, viewer }, budget), planned, viewer),
      },
    ];
  });
}

/** A controller's files are read as git stores them. An edit keeps the line endings of the disk, and none is for another revision. */
async function forDisk(fixes: FixReport[], { plan }: Planned, { tree }: Viewer): Promise<FixReport[]> {
  if (!plan.unit.deployedBy) return fixes;
  const converted = async (edit: TextEdit): Promise<TextEdit> => {
    const text = edit.newText.includes('\n') ? await tree?.read(edit.file).catch(() => undefined) : undefined;
    return text === undefined ? edit : { ...edit, newText: edit.newText.replace(/\r?\n/g, lineBreakOf(text)) };
  };
  const editable = fixes.filter(({ edits }) => !edits.some(({ file }) => isInCommit(file)));
  return Promise.all(editable.map(async (fix) => ({ ...fix, edits: await Promise.all(fix.edits.map(converted)) })));
}

/** The line that a reader has in front of them is not the one that decides. */
export function withOverride(message: string, { key, by }: Override): string {
  return `${message.replace('the manifest says', 'the chart renders')} The value ${key} is overridden by ${by}.`;
}

/** The line of the chart's value that turns an object off, if that is why its unit no longer has it. */
export function switchedOffAt({ step, manifest, plan }: Planned): Location | undefined {
  if (manifest || (step.type !== 'delete' && step.type !== 'orphan')) return undefined;
  return plan.contents.manifests.find((each) => each.switchOf !== undefined)?.switchOf?.(step.identity)[0];
}

/** For a step with no manifest: the value that turns it off, the definition of its unit, or the top of the unit's file. */
function homeOf(planned: Planned, entry: string): Location {
  const { plan } = planned;
  const definition = plan.unit.deployedBy?.manifest?.locate([]).find(({ file }) => file === entry);
  return switchedOffAt(planned) ?? definition ?? plan.unit.home ?? startOf(entry);
}

/** The field's own place, or the nearest parent key that is still there. */
function anchorOf({ object }: Manifest, path: Path, assessment: Assessment | undefined): Pointer {
  const alias = assessment?.alias(path);
  const [own, other] = [follow(object, path), alias ? follow(object, alias) : []];
  const pointer = other.length > own.length ? other : own;
  // Of items that share a key, the last is the one too many.
  const list = at(object, ...pointer.slice(0, -1));
  if (pointer.length < path.length || !Array.isArray(list) || path.at(-1)?.[0] !== 'k') return pointer;
  const elements = list.map((item) => assessment?.schema.at(path.slice(0, -1)).elementOf(item));
  return [...pointer.slice(0, -1), Math.max(elements.lastIndexOf(path.at(-1)), Number(pointer.at(-1)))];
}

function isIgnored(finding: Finding, pointer: Pointer, { options, manifest }: Planned, cwd: string): boolean {
  if (!options.ignore && !manifest?.directives.length) return false;
  const onLine = (manifest?.directives ?? []).filter(({ scope, location, pointer: place = [] }) => {
    if (scope !== 'field') return false;
    const covers = place.length === pointer.length && place.every((step, i) => step === pointer[i]);
    return (
      covers ||
      manifest
        ?.locate(pointer)
        .some(({ file, range }) => file === location.file && range.start.line === location.range.start.line)
    );
  });
  // A comment that cannot be read is itself a cause of `not-checked`.
  const commented =
    finding.code === 'not-checked' ? [] : onLine.flatMap((directive) => flagsOf(directive, cwd).ignore ?? []);
  return isIgnoredBy(finding, [...(options.ignore ?? []), ...commented]);
}

/** Whether these `--ignore` flags name a finding's code, and all its managers if they name any. */
export function isIgnoredBy({ code, managers }: Finding, all: readonly IgnoredCode[]): boolean {
  const rules = all.filter((rule) => rule.code === code);
  if (rules.some((rule) => rule.manager === undefined)) return true;
  return managers.length > 0 && managers.every(({ manager }) => rules.some((rule) => rule.manager === manager));
}
