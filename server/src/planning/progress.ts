/** Counts the objects of a run. Their number grows as units are found. */
export class ObjectCounter {
  private done = 0;
  private total = 0;

  constructor(private readonly show?: (done: number, total: number) => void) {}

  /** Returns what to call when one of them is done. */
  expect(objects: number): (() => void) | undefined {
    this.total += objects;
    return this.show && (() => this.show?.(++this.done, this.total));
  }
}
