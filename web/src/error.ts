import type { Failure } from "./names.js";

/** A call that failed. It has changed nothing. */
export class HandfastError extends Error {
  override readonly name = "HandfastError";

  constructor(
    readonly code: Failure,
    message: string,
  ) {
    super(message);
  }
}

export function invalid(message: string): HandfastError {
  return new HandfastError("invalidArgument", message);
}

/** The number by which the module knows `name`. */
export function numberOf<Name extends string>(names: readonly Name[], name: Name): number {
  const number = names.indexOf(name);
  if (number < 0) throw invalid(`"${name}" is not one of ${names.join(", ")}`);
  return number;
}
