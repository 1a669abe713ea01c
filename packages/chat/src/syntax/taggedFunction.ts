/**
 * Qwen3.5: any number of calls among the text, with each tag and each value on lines of its own:
 *
 *     <tool_call> <function=NAME> <parameter=KEY> value </parameter> … </function> </tool_call>
 *
 * Nothing in a value is escaped, so a tag counts as one only where the rest of the call goes on from it.
 */
import type { Json, MalformedCall, ToolCall, ToolSpec } from "@effect-grpo/core"
import { Result } from "effect"
import { type Attempt, readTagged, type Syntax } from "./call.ts"
import { isDeclared, readValue } from "./values.ts"

const open = "<tool_call>"
const close = "</tool_call>"
const closeValue = "</parameter>"

const header = /\s*<function=([^>\n]+)>/y
const parameter = /\s*<parameter=([^>\n]*)>/y
const footer = /\s*<\/function>\s*<\/tool_call>/y
const valueTags = /<parameter=([^>\n]*)>|<\/parameter>|<tool_call>\s*<function=/g
/** The end of a call as the template writes it, if that comes before the start of another. */
const laterEnding = /(?:(?!<tool_call>|<function=).)*?\n<\/parameter>\n<\/function>\n<\/tool_call>/sy

const matchAt = (pattern: RegExp, text: string, at: number): RegExpExecArray | null => {
  pattern.lastIndex = at
  return pattern.exec(text)
}

/** Whether what follows a `</parameter>` is the next parameter, or the true end of the call. */
const goesOn = (text: string, at: number): boolean => {
  const ending = matchAt(footer, text, at)
  return ending ? !matchAt(laterEnding, text, at + ending[0].length) : matchAt(parameter, text, at) !== null
}

/**
 * Where the value that starts at `from` is closed. Tags that pair up inside it, as in a quoted call, are its text. So
 * is a lone one, unless it starts a call or a parameter that `isAwaited`: then the value was left open, and taking it
 * further would swallow arguments.
 */
const valueEnd = (text: string, from: number, isAwaited: (key: string) => boolean): number | undefined => {
  const isBlock = text[from] === "\n"
  let depth = 0
  let hasOverrun = false
  let firstInForm: number | undefined
  let first: number | undefined
  for (let tag = matchAt(valueTags, text, from); tag !== null; tag = valueTags.exec(text)) {
    const [spelling, key] = tag
    // A value that starts on a line of its own has its tags at the start of a line too, if the model keeps to form.
    const isInForm = !isBlock || text[tag.index - 1] === "\n"
    if (spelling === closeValue) {
      if (goesOn(text, tag.index + spelling.length)) {
        if (isInForm && depth === 0) return tag.index
        if (!hasOverrun) first ??= tag.index
        if (!hasOverrun && isInForm) firstInForm ??= tag.index
      }
      if (isInForm && depth > 0) depth--
    } else if (key === undefined) hasOverrun = true
    else if (isInForm) {
      depth++
      hasOverrun ||= isAwaited(key)
    }
  }
  return firstInForm ?? first
}

const typed = (
  name: string,
  schema: Json.Json,
  texts: ReadonlyArray<readonly [key: string, text: string]>
): ToolCall | MalformedCall => {
  const values = new Map<string, Json.Json>()
  const problems = new Set<string>()
  for (const [key, text] of texts) {
    const value = values.has(key) ? Result.fail(`The parameter "${key}" is given twice.`) : readValue(schema, key, text)
    if (Result.isFailure(value)) problems.add(value.failure)
    values.set(key, Result.getOrNull(value))
  }
  return problems.size === 0 ? { name, arguments: values } : { name, problem: [...problems].join(" ") }
}

/** A broken call ends at its closing tag, or where the next call starts. */
const brokenEnd = (text: string, from: number): number => {
  const [closing = -1, reopening = -1] = [close, open].map((tag) => text.indexOf(tag, from))
  if (reopening >= 0 && (closing < 0 || reopening < closing)) return reopening
  return closing < 0 ? text.length : closing + close.length
}

const attemptAt = (text: string, start: number, tools: ReadonlyArray<ToolSpec>): Attempt => {
  let at = start + open.length
  const take = (pattern: RegExp): RegExpExecArray | null => {
    const found = matchAt(pattern, text, at)
    at += found?.[0].length ?? 0
    return found
  }
  const name = take(header)?.[1] ?? ""
  const broken = (expected: string, end = brokenEnd(text, at)): Attempt => ({
    start,
    end,
    call: { name, problem: `The call was cut off or is broken: ${expected}.` }
  })
  if (name === "") return broken(`${open} must be followed by <function=NAME>`)

  const schema = tools.find((tool) => tool.name === name)?.inputSchema ?? null
  const texts: Array<readonly [string, string]> = []
  for (let found = take(parameter); found !== null; found = take(parameter)) {
    const key = found[1]!
    const isAwaited = (other: string): boolean =>
      other !== key && isDeclared(schema, other) && !texts.some(([given]) => given === other)
    const end = valueEnd(text, at, isAwaited)
    if (end === undefined) {
      // What follows may be the value's text, so a call in it is not made.
      const expected = `"${key}" must end with ${closeValue}, and then the next parameter or </function> and ${close}`
      return broken(`${expected}. Nothing after it was run`, text.length)
    }
    texts.push([key, text.slice(at, end).replace(/^\n/, "").replace(/\n$/, "")])
    at = end + closeValue.length
  }
  if (!take(footer))
    return broken(`<function=${name}> must be followed by <parameter=NAME>, or </function> and ${close}`)
  return { start, end: at, call: typed(name, schema, texts) }
}

export const taggedFunction: Syntax = (text, tools) => readTagged(text, open, (start) => attemptAt(text, start, tools))
