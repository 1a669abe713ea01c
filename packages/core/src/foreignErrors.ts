/** The words of errors that are not ours. */
import { Formatter, Predicate } from "effect"

/** An error without a message, such as a tagged one with fields, is given as its fields. */
export const messageOf = (error: unknown): string => {
  if (Predicate.hasProperty(error, "message") && Predicate.isString(error.message) && error.message !== "")
    return error.message
  return Predicate.isObject(error) && Object.keys(error).length > 0 ? Formatter.formatJson({ ...error }) : String(error)
}

/** The system's own words, such as "no space left on device", without Node's code and call around them. */
export const systemWords = (message: string): string | undefined => /^E[A-Z]+: ([^,]+)/.exec(message)?.[1]
