/** What the call syntaxes share. In most, a call is a JSON object with a name and arguments. */
import { Json, type MalformedCall, type ToolCall, type ToolSpec, type Turn } from "@effect-grpo/core"
import { Predicate, Result } from "effect"

/** Reads the text of a turn. The tools are there for a syntax that needs their schemas to type its values. */
export type Syntax = (text: string, tools: ReadonlyArray<ToolSpec>) => Turn

/** A stretch of a turn's text that tries to be a call. */
export interface Attempt {
  readonly start: number
  readonly end: number
  readonly call: ToolCall | MalformedCall
}

/** Malformed attempts stay in the content, so that a record of the episode shows what the model wrote. */
export const toTurn = (text: string, attempts: ReadonlyArray<Attempt>): Turn => {
  let content = ""
  let at = 0
  for (const { call, end, start } of attempts) {
    if ("problem" in call) continue
    content += text.slice(at, start)
    at = end
  }
  return { content: at === 0 ? text : (content + text.slice(at)).trimEnd(), calls: attempts.map(({ call }) => call) }
}

/** A turn in which each `open` outside an attempt starts one. */
export const readTagged = (text: string, open: string, attemptAt: (start: number) => Attempt): Turn => {
  const attempts: Array<Attempt> = []
  for (let start = text.indexOf(open); start >= 0; start = text.indexOf(open, attempts.at(-1)!.end))
    attempts.push(attemptAt(start))
  return toTurn(text, attempts)
}

/** The index after the brace that closes the first object from `start` on; undefined when it never closes. */
export const objectEnd = (text: string, start: number): number | undefined => {
  let depth = 0
  let inString = false
  for (let at = start; at < text.length; at++) {
    const character = text[at]
    if (character === '"') inString = !inString
    else if (inString) at += character === "\\" ? 1 : 0
    else if (character === "{") depth++
    else if (character === "}" && --depth === 0) return at + 1
  }
  return undefined
}

export const malformed = (body: string, problem: string): MalformedCall => ({
  name: /^\s*\{\s*"name"\s*:\s*"([^"\\]*)"/.exec(body)?.[1] ?? "",
  problem
})

/** Reads `{"name": …, <argumentsKey>: {…}}`. A name alone is a call without arguments. */
export const readCall = (body: string, argumentsKey: string): ToolCall | MalformedCall => {
  const parsed = Json.parse(body.trim())
  if (Result.isFailure(parsed)) {
    const isOpen = body.trimStart().startsWith("{") && objectEnd(body, 0) === undefined
    return malformed(body, isOpen ? "The call was cut off: its JSON object is not closed." : parsed.failure.message)
  }
  const fields = parsed.success
  if (!Json.isObject(fields)) return { name: "", problem: "A call must be a JSON object." }
  const name = fields.get("name")
  if (!Predicate.isString(name) || name === "") return { name: "", problem: 'A call needs a "name" that is a string.' }
  const values = fields.size === 1 ? new Map<string, Json.Json>() : fields.get(argumentsKey)
  if (!Json.isObject(values)) return { name, problem: `A call needs "${argumentsKey}" that is a JSON object.` }
  return { name, arguments: values }
}

/** Where no tag marks a call, an object with none of a call's keys is an answer in JSON. */
export const isJsonAnswer = (body: string): boolean => {
  const fields = Result.getOrNull(Json.parse(body))
  return Json.isObject(fields) && !["name", "arguments", "parameters"].some((key) => fields.has(key))
}
