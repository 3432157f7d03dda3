import { counted } from '../findings/wording';

const MOST_FINDINGS = 50;
/** In values that are read or compared again. An ordinary object has about 50. */
const MOST_WORK = 10_000;
/** Each try goes through all the findings of its object several times. */
const WORK_PER_FINDING = 10;
const MOST_RENDERS = 24;

/**
 * How much one report may spend on proving edits, so that a run with findings takes little longer than a clean one.
 * Commands are outside it. An edit that is not proved is left out, and never offered untried.
 */
export class FixBudget {
  private findings = 0;
  private work = 0;
  private renders = 0;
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

  /** For trying some edits together in the other units that hold their files. */
  allowsRenders(count: number, edits: number): boolean {
    const fits = this.renders + count <= MOST_RENDERS;
    if (fits) this.renders += count;
    else this.untried += edits;
    return fits;
  }

  /** Says what was left out, if anything was. */
  get note(): string | undefined {
    const parts = [
      this.withoutEdits > 0 && `the edits for ${counted(this.withoutEdits, 'finding')}`,
      this.untried > 0 && `${counted(this.untried, 'edit')} to files that other units share`,
    ].filter(Boolean);
    if (parts.length === 0) return undefined;
    return `Left out to save time: ${parts.join(', and ')}. Add --all-fixes to try them, or open the file in an editor.`;
  }
}
