/** Rewards that compare a reply with the answer in its task. Each gives 1 or 0. */
import { Json, type RewardInput, type ToolCall } from "@effect-grpo/core"
import { quote } from "@effect-grpo/core/internal"
import { Predicate } from "effect"
import { BadRow, Field } from "../data/layouts/Field.ts"
import { readCall } from "../data/layouts/tools.ts"
import { lastNumber } from "./lastNumber.ts"

/** The ways to compare. `docs/tasks.md` describes each. */
export const kinds = ["exact", "contains", "number", "calls"] as const
/** One of `kinds`. */
export type Kind = (typeof kinds)[number]

/** A part of `Reward.layerWeighted`. */
export interface AnswerReward {
  readonly score: (episode: RewardInput) => number
  /** What is wrong with a task's answer, if anything. `Tasks.layer` takes it, to find that before a model is loaded. */
  readonly check: (row: Json.JsonObject) => string | undefined
}

const tidy = (text: string): string => text.normalize().replaceAll(/\r\n?/g, "\n").trim()

/** A list holds answers of which any is right. */
const textsOf = (answer: Field): ReadonlyArray<string> => {
  const texts = (Array.isArray(answer.value) ? answer.items() : [answer]).map((one) => {
    if (Json.isObject(one.value) || Array.isArray(one.value) || one.value === null)
      one.refuse("expected text or a number")
    return tidy(Predicate.isString(one.value) ? one.value : Json.stringify(one.value))
  })
  // `#DIV/0!` would pass for the number 0.
  const error = texts.find((text) => /^#(N\/A|DIV\/0!|[A-Z]+[!?])$/.test(text))
  if (error !== undefined) answer.refuse(`${error} is a spreadsheet's error`)
  return texts.length === 0 || texts.includes("") ? answer.refuse("the answer is empty") : texts
}

/** Key order, the spelling of numbers and null arguments make no difference. */
const canonical = (value: Json.Json): unknown => {
  if (value instanceof Json.Numeral) return /^-?\d{16,}$/.test(value.text) ? value : Number(value.text)
  if (Array.isArray(value)) return value.map(canonical)
  if (!Json.isObject(value)) return value
  const keys = [...value.keys()].filter((key) => value.get(key) !== null).sort()
  return new Map(keys.map((key) => [key, canonical(value.get(key)!)]))
}

const keyOf = (calls: ReadonlyArray<ToolCall>): string =>
  calls
    .map((call) => Json.stringify([call.name, canonical(call.arguments)]))
    .sort()
    .join()

/** Each reads an answer, and gives the test of an episode. */
const comparisons: Readonly<Record<Kind, (answer: Field) => (episode: RewardInput) => boolean>> = {
  exact: (answer) => {
    const texts = textsOf(answer)
    return ({ reply }) => texts.includes(tidy(reply))
  },
  contains: (answer) => {
    const texts = textsOf(answer)
    return ({ reply }) => texts.some((text) => tidy(reply).includes(text))
  },
  number: (answer) => {
    const numbers = textsOf(answer).map((text) => lastNumber(text) ?? answer.refuse(`"${quote(text)}" has no number`))
    return ({ reply }) => numbers.includes(lastNumber(reply) ?? "")
  },
  calls: (answer) => {
    const expected = keyOf((Json.isObject(answer.parsed()) ? [answer] : answer.items()).map(readCall))
    return ({ calls, clipped, messages, promptMessages = 1 }) => {
      const made = messages.slice(promptMessages).flatMap((one) => (one.role === "assistant" && one.toolCalls) || [])
      return !clipped && calls.length <= made.length && keyOf(made) === expected
    }
  }
}

/** `field` is the task's field that holds the answer. */
export const make = (kind: Kind, field = "answer"): AnswerReward => {
  const testFor = (spec: Json.JsonObject): ((episode: RewardInput) => boolean) => {
    const row = new Field(spec)
    if (row.peek(field) === null)
      row.refuse(`the row has no ${field}, only ${row.listKeys() || "no fields"}. Name its answer with --answer-field`)
    return comparisons[kind](row.get(field))
  }
  return {
    score: (episode) => Number(testFor(episode.task.spec)(episode)),
    check: (row) => {
      try {
        return void testFor(row)
      } catch (error) {
        if (error instanceof BadRow) return error.message
        throw error
      }
    }
  }
}
