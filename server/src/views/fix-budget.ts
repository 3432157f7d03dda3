import { counted } from '../findings/wording';

const MOST_FINDINGS = 50;
/** In values that are read or compared again. An ordinary object has about 50. */
const MOST_WORK = 10_000;
/** Each try goes through all the findings of its object several times. */
const WORK_PER_FINDING = 10;
const MOST_RUNS = 24;

/**
 * How much one report may spend on proving edits, so that a run with findings takes little longer than a clean one.
 * Trying a command on its own object is free. A fix that is not proved is left out, and never offered untried.
 */
export class FixBudget {
  private findings = 0;
  private work = 0;
  private runs = 0;
  private withoutEdits = 0;
  private untried = 0;

  /** For one finding. `proofSize` is its document's, and `findings` counts those of its object. */
  allowsEdits(proofSize: number, findings: number): boolean {
    const work = this.work + proofSize + findings * WORK_PER_FINDING;
    // A single finding in a large document is the common case, and one try of it is cheap enough.
    const fits =
      this.findings < MOST_FINDINGS && (work <= MOST_WORK || (this.findings === 0 && findings <= MOST_FINDINGS));
    if (fits) [this.findings, this.work] = [this.findings + 1, work];
    else this.withoutEdits++;
    return fits;
  }

  /** For trying some fixes together beyond their objects. Each render of another unit counts, and each rehearsal. */
  allowsRuns(count: number, fixes: number): boolean {
    const fits = this.runs + count <= MOST_RUNS;
    if (fits) this.runs += count;
    else this.untried += fixes;
    return fits;
  }

  /** Says what was left out, if anything was. */
  get note(): string | undefined {
    const parts = [
      this.withoutEdits > 0 && `the edits for ${counted(this.withoutEdits, 'finding')}`,
      this.untried > 0 && `${counted(this.untried, 'fix', 'fixes')} that other objects or units depend on`,
    ].filter(Boolean);
    if (parts.length === 0) return undefined;
    return `Left out to save time: ${parts.join(', and ')}. Add --all-fixes to try them, or open the file in an editor.`;
  }
}
