import { identityKey } from '../engine/object';
import type { ObjectReport } from '../views/report';
import type { FileReport } from './file';

/**
 * What only the server's dry run refused. A change in the cluster does not ask the server again, so without this the
 * file would turn green while the apply still fails.
 */
export class Refusals {
  private objects = new Map<string, ObjectReport>();

  remember(confirmed: FileReport, local: FileReport): void {
    const known = new Set(local.objects.filter(isRejected).map(identityKey));
    const news = confirmed.objects.filter((object) => isRejected(object) && !known.has(identityKey(object)));
    this.objects = new Map(news.map((object) => [identityKey(object), object]));
  }

  forget(): void {
    this.objects.clear();
  }

  keptIn(report: FileReport): FileReport {
    if (this.objects.size === 0) return report;
    const objects = report.objects.map((object) =>
      isRejected(object) ? object : (this.objects.get(identityKey(object)) ?? object),
    );
    return { ...report, objects };
  }
}

function isRejected({ outcome }: ObjectReport): boolean {
  return outcome === 'rejected';
}
