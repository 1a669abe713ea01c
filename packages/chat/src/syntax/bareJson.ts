/** Llama 3.x: the whole turn is one `{"name": …, "parameters": {…}}`, perhaps after `<|python_tag|>`. */
import { isJsonAnswer, malformed, objectEnd, readCall, type Syntax, toTurn } from "./call.ts"

export const bareJson: Syntax = (text) => {
  const body = text.replace(/^\s*<\|python_tag\|>/, "")
  const isAttempt = body !== text || (body.trimStart().startsWith("{") && !isJsonAnswer(body))
  if (!isAttempt) return toTurn(text, [])
  const hasMore = body.slice(objectEnd(body, 0) ?? body.length).trim() !== ""
  const call = hasMore
    ? malformed(body, "Make one call in a turn, with nothing after it.")
    : readCall(body, "parameters")
  return toTurn(text, [{ start: 0, end: text.length, call }])
}
