import { expect, test } from 'vitest';
import { applyEdits } from '../../server/src/engine/edit';
import { pathKey } from '../../server/src/engine/path';
import { dropped, dropsNothing } from '../../server/src/findings/dropped';
import { findingsOf } from '../../server/src/findings/findings';
import { Trial } from '../../server/src/findings/fixes/trial';
import { overwritten } from '../live/cases/truth';
import { randomApplies } from './random-applies';

const related = (a: readonly string[], b: readonly string[]) =>
  a.every((segment, i) => i >= b.length || segment === b[i]);

test("in random histories, every loss of another manager's value is a warning, and no overwrite is invented", async () => {
  let losses = 0;
  for await (const assessment of randomApplies(200, 1)) {
    const { live, result, applier, situation } = assessment;
    const findings = findingsOf(assessment);
    const story = JSON.stringify([applier.subject, situation.manifest, live]);
    expect(new Set(findings.map(({ path }) => pathKey(path))).size, story).toBe(findings.length);
    if (!result) continue;
    const lost = overwritten(live, result, applier.manager);
    const names = (finding: (typeof findings)[number], field: (typeof lost)[number]) =>
      finding.managers.some(({ manager }) => manager === field.manager) && related(finding.path, field.segments);
    const theirs = lost.filter((field) => field.theirs);
    losses += theirs.length;
    const warnings = findings.filter(({ severity }) => severity === 'warning');
    expect(
      theirs.filter((field) => !warnings.some((finding) => names(finding, field))),
      story,
    ).toEqual([]);
    const alarms = findings.filter(({ code, managers }) => /overwrite|takeover/.test(code) && managers.length > 0);
    expect(
      alarms.filter((finding) => !lost.some((field) => names(finding, field))),
      story,
    ).toEqual([]);
  }
  expect(losses).toBeGreaterThan(100);
});

test('in random histories, an edit that is offered for a conflict ends that conflict', async () => {
  let offered = 0;
  for await (const assessment of randomApplies(60, 2)) {
    const trial = new Trial(assessment, findingsOf);
    for (const { path, fixes } of findingsOf(assessment).filter(({ code }) => code === 'ssa-conflict')) {
      for (const { edits, command } of fixes!(trial)) {
        if (!edits || command) continue;
        offered++;
        const after = findingsOf(assessment.with({ manifest: applyEdits(assessment.situation.manifest, edits) }));
        expect(after.filter((each) => each.severity === 'error' && pathKey(each.path) === pathKey(path))).toEqual([]);
      }
    }
  }
  expect(offered).toBeGreaterThan(20);
});

test('in random histories, no field is dropped where the search for dropped ones is left out', async () => {
  const partsOf = (part: any): any[] => [...part.children.values()].flatMap((child) => [child, ...partsOf(child)]);
  const seen = { leftOut: 0, needed: 0 };
  for await (const assessment of randomApplies(100, 3)) {
    if (!assessment.live || !assessment.result) continue;
    const found = partsOf(assessment.part('live')).filter((part) => dropped(assessment, part));
    if (found.length > 0) seen.needed++;
    if (!dropsNothing(assessment)) continue;
    seen.leftOut++;
    expect(found.map(({ path }) => path)).toEqual([]);
  }
  expect(Math.min(seen.leftOut, seen.needed)).toBeGreaterThan(10);
});
