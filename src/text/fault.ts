/** Why a piece of text could not be read. Parsers return it in place of a value. */
export class Fault {
  readonly cause: string;

  constructor(cause: string) {
    this.cause = cause;
  }
}
