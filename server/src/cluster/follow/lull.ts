/** Lets work that can wait do so until the work that someone is waiting for has paused. */
export class Lull {
  private next: { timer: NodeJS.Timeout; done: Promise<void> } | undefined;

  constructor(private readonly milliseconds: number) {}

  /** Resolves once nobody has called this for so many milliseconds. */
  wait(): Promise<void> {
    this.next?.timer.refresh();
    if (this.next) return this.next.done;
    let resolve: () => void;
    const done = new Promise<void>((settle) => (resolve = settle));
    const timer = setTimeout(() => {
      this.next = undefined;
      resolve();
    }, this.milliseconds);
    this.next = { timer, done };
    return done;
  }
}
