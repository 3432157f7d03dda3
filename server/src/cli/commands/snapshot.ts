import { inertJson, visible } from '../escape';
import { count } from '../names';
import { replaceFile } from '../replace-file';
import { resultsOf } from '../results';
import type { Session } from '../session';
import { stderr, stdout } from '../terminal';
import { problemLines } from '../text/findings';
import { uncheckedLines, unverifiedLines } from '../text/summary';
import { CLEAN, exitStatus, isUnchecked } from '../verdict';

export interface SnapshotFlags {
  outputFile?: string;
  allowUnchecked?: boolean;
}

/** Findings do not fail a recording. A gap does, and then an older snapshot is not replaced. */
export async function snapshot({ outputFile, allowUnchecked }: SnapshotFlags, session: Session): Promise<number> {
  const recording = await session.lens.snapshot(session.run);
  session.finish();
  const { objects, problems } = resultsOf(recording.report);
  const gaps = allowUnchecked ? [] : objects.filter(isUnchecked);
  const status = exitStatus({ objects: gaps, problems }, { failOn: 'never' });
  const text = inertJson(recording.text);
  await stderr.print([
    ...problems.flatMap((problem) => problemLines(problem, stderr)),
    ...uncheckedLines(objects, stderr),
    ...unverifiedLines(objects, stderr),
  ]);
  if (status !== CLEAN) {
    const advice = problems.length === 0 ? ' To record the rest, add --allow-unchecked.' : '';
    await stderr.print([`No snapshot was written, since it would be incomplete.${advice}`]);
  } else if (outputFile === undefined || outputFile === '-') {
    await stdout.write(text);
  } else {
    await replaceFile(outputFile, text);
    const recorded = objects.filter((object) => !isUnchecked(object)).length;
    await stderr.print([`Recorded what checking ${count(recorded, 'object')} needs in ${visible(outputFile)}.`]);
  }
  return status;
}
