import type { ObjectReport } from '../../analysis/index';
import { jsonReport } from '../formats/json';
import { fileName, someObjects } from '../names';
import { resultsOf } from '../results';
import type { Session } from '../session';
import { stderr, stdout, styleOf } from '../terminal';
import { blameLines, fileListings, filesOf, objectListings } from '../text/blame';
import { readSources } from '../text/excerpt';
import { problemLines } from '../text/findings';
import { paragraph } from '../text/prose';
import { recordingLines, uncheckedLines } from '../text/summary';
import { exitStatus, isUnchecked } from '../verdict';

export interface BlameFlags {
  output: 'text' | 'json';
  allowUnchecked?: boolean;
}

/** Prints the owners of the manifests' lines, or of the live object that `target` names. */
export async function blame(target: string | undefined, flags: BlameFlags, session: Session): Promise<number> {
  const { lens, run } = session;
  const results = resultsOf(await (target ? lens.inspect(target, run) : lens.check({ ...run, withEveryLine: true })));
  const { objects, problems } = results;
  const live = new Set(objects.filter((object) => object.ownership()));
  const missing = objects.filter((object) => !live.has(object));
  // Owners are known as soon as the live object is, even if the apply cannot be predicted.
  const [unread, absent] = [missing.filter(isUnchecked), missing.filter((object) => !isUnchecked(object))];
  const sources = await readSources(
    results,
    [...live].flatMap(({ locations }) => locations),
  );
  session.finish();

  if (flags.output === 'json') {
    const extra = (object: ObjectReport): object => ({ blame: live.has(object) ? blameJson(object) : undefined });
    await stdout.write(jsonReport({ objects, problems }, () => [], extra));
  } else {
    const listings = target ? objectListings([...live]) : fileListings([...live], sources);
    await stdout.print([
      ...blameLines(listings, styleOf(stdout)),
      ...(absent.length > 0 ? paragraph(`Not in the cluster, so without owners: ${someObjects(absent)}.`, stdout) : []),
      ...recordingLines(objects, stdout),
    ]);
  }
  await stderr.print([
    ...problems.flatMap((problem) => problemLines(problem, stderr)),
    ...uncheckedLines(unread, stderr),
  ]);
  return exitStatus({ objects: unread, problems }, { ...flags, failOn: 'never' });
}

function blameJson(object: ObjectReport): object[] {
  const files = filesOf(object);
  if (files.length > 0) {
    return files.flatMap((file) =>
      object.blame(file).map(({ line, owners }) => ({ file: fileName(file), line: line + 1, owners })),
    );
  }
  const lines = object.ownership()?.lines ?? [];
  return lines.flatMap(({ path, text, owners }, i) => (owners ? { line: i + 1, path, text, owners } : []));
}
