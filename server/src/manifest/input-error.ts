import type { Location } from './manifest';

/** Something that the user gave cannot be used. The message names the cause and the next step. */
export class InputError extends Error {
  constructor(
    message: string,
    readonly location?: Location,
  ) {
    super(message);
  }
}
