/** Qwen2.5 and Qwen3: any number of `<tool_call>{"name": …, "arguments": {…}}</tool_call>` among the text. */
import { type Attempt, malformed, objectEnd, readCall, readTagged, type Syntax } from "./call.ts"

const open = "<tool_call>"
const close = "</tool_call>"

const attemptAt = (text: string, start: number): Attempt => {
  const from = start + open.length
  // A string argument may hold either tag, so the search for them starts after the object, when that is whole.
  const afterObject = objectEnd(text, from)
  const isWhole = afterObject !== undefined && !("problem" in readCall(text.slice(from, afterObject), "arguments"))
  const [closing = -1, reopening = -1] = [close, open].map((tag) => text.indexOf(tag, isWhole ? afterObject : from))
  if (closing >= 0 && (reopening < 0 || closing < reopening))
    return { start, end: closing + close.length, call: readCall(text.slice(from, closing), "arguments") }
  const end = reopening < 0 ? text.length : reopening
  return { start, end, call: malformed(text.slice(from, end), `The call was cut off: ${close} is missing.`) }
}

export const taggedJson: Syntax = (text) => readTagged(text, open, (start) => attemptAt(text, start))
