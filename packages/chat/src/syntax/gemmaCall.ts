/** Gemma 4: `<|tool_call>call:add{a:1,s:<|"|>x<|"|>}<tool_call|>`. Keys are bare, and strings have no escapes. */
import { Json, type MalformedCall, type ToolCall } from "@effect-grpo/core"
import { Result } from "effect"
import { type Attempt, readTagged, type Syntax } from "./call.ts"

export const gemmaOpen = "<|tool_call>"
const close = "<tool_call|>"
const quote = '<|"|>'

/** Some templates write a null as Python does. */
const keyOrNone = /(?<=[{,])([^{}[\],:]+):|\bNone\b/g

const asJson = (text: string): string =>
  text
    .split(quote)
    .map((piece, at) =>
      at % 2 === 1
        ? JSON.stringify(piece)
        : piece.replaceAll(keyOrNone, (_, key?: string) =>
            key ? `${JSON.stringify(key.trim().replace(/^"(.*)"$/s, "$1"))}:` : "null"
          )
    )
    .join("")

const readCall = (body: string, isClosed: boolean): ToolCall | MalformedCall => {
  const [, name = "", rest = ""] = /^\s*call:([^{]*)(.*)/s.exec(body) ?? []
  const malformed = (problem: string): MalformedCall => ({ name: name.trim(), problem })
  if (!isClosed) return malformed(`The call was cut off: ${close} is missing.`)
  if (name.trim() === "") return malformed("A call must begin with call: and the tool's name.")
  const values = Result.getOrNull(Json.parse(asJson(rest)))
  return Json.isObject(values)
    ? { name: name.trim(), arguments: values }
    : malformed("A call's arguments must be key:value pairs in braces, with each string between its two markers.")
}

/** A string may hold either tag. */
const attemptAt = (text: string, start: number): Attempt => {
  const from = start + gemmaOpen.length
  const markers = /<\|"\|>|<\|tool_call>|<tool_call\|>/g
  markers.lastIndex = from
  for (let inString = false, found; (found = markers.exec(text));) {
    if (found[0] === quote) inString = !inString
    else if (!inString) {
      const isClosed = found[0] === close
      return {
        start,
        end: isClosed ? markers.lastIndex : found.index,
        call: readCall(text.slice(from, found.index), isClosed)
      }
    }
  }
  return { start, end: text.length, call: readCall(text.slice(from), false) }
}

export const gemmaCall: Syntax = (text) => readTagged(text, gemmaOpen, (start) => attemptAt(text, start))
