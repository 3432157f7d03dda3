import { samePath } from '../engine/path';
import { type Assessment, REPLICAS } from './assessment';
import { dropped } from './dropped';
import type { Descriptor, Found } from './finding';
import { matchLive, putBack } from './fixes/contested';
import { handOver } from './fixes/hand-over';
import { managersOf } from './managers';
import { fieldName, sentences, showValue } from './wording';

/**
 * It is only information, unless the field is `replicas` or another manager set the value.
 *
 * > `kubectl apply` will reset replicas from 5 to its default, 1. The manifest no longer sets it, and last-applied
 * > does.
 *
 * Put the field back, or hand it over first. The hand-over is a command that makes the applier forget the field: it
 * takes the field out of last-applied, or, server-side, out of the applier's managedFields entry. The value stays the
 * same.
 */
export const FIELD_RESET: Descriptor<'field-reset'> = {
  code: 'field-reset',
  severity: 'warning',
  meaning: 'A field that the manifest dropped falls to a default that differs from its live value.',
  find: fieldResets,
  passing: true,
  hazard: 'resets',
};

function fieldResets(assessment: Assessment): Found[] {
  return assessment.changes.flatMap(({ type, path, before, after }): Found[] => {
    if (type !== 'modified' || after.value === null) return [];
    const isNulled = assessment.part('sent', path)?.value === null;
    if (!(isNulled || dropped(assessment, before))) return [];
    const others = managersOf(assessment.owners(before, 'other'));
    const [from, to] = [assessment.shown('live', path), assessment.shown('result', path)].map(showValue);
    const grave = others.length > 0 || samePath(path, REPLICAS);
    const message = sentences(
      `${willPrune(assessment)} reset ${fieldName(path)} from ${from} to its default, ${to}.`,
      isNulled ? 'The manifest sets it to null.' : whyPruned(assessment),
      others.length > 0 && `The ${from} was set by ${assessment.name(others)}.`,
    );
    return [
      {
        severity: grave ? 'warning' : 'information',
        path,
        message,
        managers: managersOf(assessment.owners(before, 'other', 'earlier', 'self')),
        fixes: (trial) => [...handOver(trial, [path]), ...(grave ? matchLive(trial, [path]) : putBack(trial, path))],
      },
    ];
  });
}

/** The start of a sentence on what the applier prunes, which is a guess if its record is one. */
export function willPrune({ applier }: Assessment): string {
  return `${applier.subject} will${applier.guessesRecord ? ' probably' : ''}`;
}

/** Why leaving a field out of the manifest takes it out of the object. */
export function whyPruned({ applier, migrates, prediction }: Assessment): string {
  if (migrates) {
    return `This apply adopts the fields of ${prediction.adopted?.join(' and ')}, and then prunes those that the manifest lacks.`;
  }
  if (applier.guessesRecord) {
    return 'The manifest does not set it, and Helm wrote it, so the release record is likely to have it.';
  }
  if (applier.serverSide) return `The manifest no longer sets it, and no other manager keeps it.`;
  return `The manifest no longer sets it, and ${applier.keepsRecord ? 'the release record' : 'last-applied'} does.`;
}
