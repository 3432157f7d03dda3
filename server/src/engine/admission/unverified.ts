/** Something that could still refuse or change an object, and that was not evaluated. It is no finding. */
export interface Unverified {
  type: 'webhook' | 'policy' | 'rule' | 'admission' | 'version' | 'hook';
  name: string;
  /** Whole sentences. Equal for every object that has this cause, so that a report can say it once. */
  message: string;
}
