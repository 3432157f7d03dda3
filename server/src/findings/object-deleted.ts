import type { Identity } from '../engine/object';
import type { Assessment } from './assessment';
import type { Finding } from './finding';

/** For an object that the input no longer has. `keep` is the command that saves it. */
export function objectDeleted(subject: string, { kind, name }: Identity, keep: string): Finding {
  return {
    code: 'object-deleted',
    severity: 'warning',
    path: [],
    message: `${subject} will delete ${kind} ${name}: the release has it, and the chart no longer does.`,
    managers: [],
    advice: [{ title: 'Copy the command that makes Helm keep the object', preferred: false, command: keep }],
  };
}

/** For an object in Helm's record at a version that is gone. */
export function unservedInRecord(subject: string, { apiVersion, kind, name }: Identity): Finding {
  const cause = `The release record has ${kind} ${name} at ${apiVersion}, which the cluster no longer serves.`;
  const remedy = "Install its CRD again, or mend the record with Helm's mapkubeapis plugin.";
  const message = `${subject} will be refused. ${cause} ${remedy}`;
  return { code: 'apply-rejected', severity: 'error', path: [], message, managers: [] };
}

export function recreation({ applier, prediction, result }: Assessment): Finding[] {
  if (!result || !prediction.recreates) return [];
  const message = `${applier.subject} will delete the object and create it again, because ${prediction.recreates}.`;
  return [{ code: 'object-deleted', severity: 'warning', path: [], message, managers: [] }];
}
