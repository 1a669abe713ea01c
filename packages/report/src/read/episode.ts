/** A row of `trajectories.jsonl`, cut down to what the page shows. */
import { TrajectoryRow } from "@effect-grpo/core/internal"
import { Schema, Struct } from "effect"
import type { EpisodeView, MessageView, Stretch } from "../contents.ts"

/** Checking each of a row's thousands of numbers would take most of the time. */
const Numbers = Schema.declare((value): value is ReadonlyArray<number> => Array.isArray(value))

export const Row = Schema.Struct({ ...Struct.omit(TrajectoryRow.fields, ["tokens"]), mask: Numbers, logprobs: Numbers })
export type Row = typeof Row.Type

export interface Training {
  readonly beta: number
  readonly masksTruncated: boolean
}

const longestText = 20_000

const cut = (text: string): string =>
  text.length > longestText
    ? `${text.slice(0, longestText).toWellFormed()}\n[${text.length - longestText} more characters are in trajectories.jsonl]`
    : text

const messageView = ({
  content,
  name,
  reasoning_content: reasoning,
  role,
  tool_calls: calls
}: Row["messages"][number]): MessageView => ({
  role,
  name: name ?? undefined,
  text: cut(content ?? ""),
  reasoning: reasoning ? cut(reasoning) : undefined,
  calls: calls?.map(({ function: call }) => cut(`${call.name}(${JSON.stringify(call.arguments)})`))
})

const stretchesOf = ({ logprobs, mask }: Pick<Row, "logprobs" | "mask">): ReadonlyArray<Stretch> => {
  const stretches: Array<Stretch> = []
  for (let start = 0, end = 0; start < mask.length; start = end) {
    let sum = 0
    do sum += logprobs[end++] ?? 0
    while (end < mask.length && mask[end] === mask[start])
    const tokens = end - start
    stretches.push(mask[start] === 1 ? { tokens, logprob: Math.round((1000 * sum) / tokens) / 1000 } : { tokens })
  }
  return stretches
}

const whyUntrained = (row: Row, { beta, masksTruncated }: Training): string | undefined => {
  if (row.evaluation !== undefined) return "it is an evaluation's"
  if (row.ending === "failed") return "it failed"
  if (row.dropped) return "dynamic sampling dropped its group"
  if (row.clipped && masksTruncated) return "it was cut short"
  return row.advantage === 0 && beta === 0 ? "its advantage is 0" : undefined
}

export const episodeView = (row: Row, training: Training): EpisodeView => ({
  ending: row.ending,
  outcome: row.outcome,
  reward: row.reward,
  rewards: row.rewards ?? {},
  advantage: row.advantage,
  error: row.error,
  untrained: whyUntrained(row, training),
  promptMessages: row.prompt_messages,
  messages: [
    ...row.messages.map(messageView),
    ...(row.automatic_calls ?? []).map(({ name, text }) => ({ role: "automatic call", name, text: cut(text) }))
  ],
  stretches: stretchesOf(row),
  earlierSequences: row.earlier_sequences?.map((sequence) => ({
    promptMessages: sequence.prompt_messages,
    messages: sequence.messages.map(messageView),
    stretches: stretchesOf(sequence)
  }))
})
