import { isWithin, type Path, valueAt } from '../engine/path';
import type { Assessment } from './assessment';
import { isBulky } from './difference';
import type { Descriptor, Found } from './finding';
import { managersOf } from './managers';
import { fieldName, sentences, showValue } from './wording';

/**
 * It is reported in addition to any other finding on the field.
 *
 * > replicas differs from the cluster (live 5, this file 3), and is ignored by the rule `jsonPointers: /spec/replicas`
 * > of the Application shop. A sync still overwrites it, unless the Application has `RespectIgnoreDifferences=true`.
 *
 * Add that sync option, or remove the field.
 */
export const DRIFT_HIDDEN: Descriptor<'drift-hidden'> = {
  code: 'drift-hidden',
  severity: 'information',
  meaning: 'The field differs from the cluster, and an Argo CD ignore rule hides that.',
  find: hiddenDrift,
  standsBeside: true,
  followsFixes: true,
};

function hiddenDrift(assessment: Assessment): Found[] {
  const hidden = assessment.prediction.ignored?.filter(({ differs }) => differs) ?? [];
  return hidden.map(({ path, rule, certain, respected }): Found => {
    const live = assessment.part('live', path);
    const [inCluster, inFile] = [assessment.shown('live', path), valueAt(assessment.situation.manifest, path)];
    const plain = !assessment.isSecretAt(path) && !isBulky(inCluster) && !isBulky(inFile);
    const values = plain ? ` (live ${showValue(inCluster)}, this file ${showValue(inFile)})` : '';
    return {
      path,
      message: sentences(
        `${fieldName(path)} differs from the cluster${values}, and ${certain ? 'is' : 'may be'} ignored by ${rule}.`,
        respected
          ? 'A sync keeps the live value, so an edit to this field never lands.'
          : 'A sync still overwrites it, unless the Application has `RespectIgnoreDifferences=true`.',
      ),
      managers: live ? managersOf(assessment.owners(live, 'other')) : [],
    };
  });
}

/** Whether an ignore rule makes the tool send the live value of this field, whatever that becomes. */
export function isRespected({ prediction }: Assessment, path: Path): boolean {
  return prediction.ignored?.some((rule) => rule.respected && rule.certain && isWithin(path, rule.path)) ?? false;
}
