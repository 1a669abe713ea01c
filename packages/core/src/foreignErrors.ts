/** The words of errors that are not ours. */
import { Predicate } from "effect"

export const messageOf = (error: unknown): string =>
  Predicate.hasProperty(error, "message") && Predicate.isString(error.message) && error.message !== ""
    ? error.message
    : String(error)

/** The system's own words, such as "no space left on device", without Node's code and call around them. */
export const systemWords = (message: string): string | undefined => /^E[A-Z]+: ([^,]+)/.exec(message)?.[1]
