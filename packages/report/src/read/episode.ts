/** A row of `trajectories.jsonl` or `held_out.jsonl`, cut down to what the page shows. */
import { TrajectoryRow } from "@effect-grpo/core/internal"
import { Record, Schema } from "effect"
import type { EpisodeView, MessageView, When } from "../contents.ts"
import { cut } from "./text.ts"
import { type Decode, stretchesOf } from "./tokens.ts"

/** Checking each of a row's thousands of numbers would take most of the time. */
const Numbers = Schema.declare((value): value is ReadonlyArray<number> => Array.isArray(value))

export const Row = Schema.Struct({ ...TrajectoryRow.fields, tokens: Numbers, mask: Numbers, logprobs: Numbers })
/** With its place in its group, which a training row leaves to its order. */
export type Row = typeof Row.Type & { readonly episode: number }

export const whenOf = ({ evaluation, step }: Pick<Row, "evaluation" | "step">): When => evaluation ?? step

export interface Training {
  readonly beta: number
  readonly masksTruncated: boolean
}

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

/** The results after the prompt are those of the calls, in order. An agent's calls may be spread over its sequences. */
const withResults = ({
  calls = [],
  earlier_sequences: earlier,
  messages,
  prompt_messages: prompt = 1
}: Row): ReadonlyArray<MessageView> => {
  const waiting = earlier ? [] : [...calls]
  return messages.map((message, at) => {
    const call = message.role === "tool" && at >= prompt ? waiting.shift() : undefined
    return {
      ...messageView(message),
      reward: call?.reward ?? undefined,
      isError: call?.error !== undefined || undefined
    }
  })
}

const whyUntrained = (row: Row, { beta, masksTruncated }: Training): string | undefined => {
  if (row.evaluation !== undefined) return "it is an evaluation's"
  if (row.ending === "failed") return "it failed"
  if (row.dropped) return "dynamic sampling dropped its group"
  if (row.clipped && masksTruncated) return "it was cut short"
  return row.advantage === 0 && beta === 0 ? "its advantage is 0" : undefined
}

export const episodeView = (row: Row, training: Training, decode: Decode | undefined): EpisodeView => ({
  episode: row.episode,
  ending: row.ending,
  outcome: row.outcome,
  reward: row.reward,
  rewards: row.rewards ?? {},
  reasons: row.reasons && Record.map(row.reasons, cut),
  advantage: row.advantage,
  error: row.error && cut(row.error),
  untrained: whyUntrained(row, training),
  promptMessages: row.prompt_messages,
  messages: [
    ...withResults(row),
    ...(row.automatic_calls ?? []).map(({ name, reward, text }) => ({
      role: "automatic call",
      name,
      text: cut(text),
      reward: reward ?? undefined
    }))
  ],
  stretches: stretchesOf(row, decode),
  earlierSequences: row.earlier_sequences?.map((sequence) => ({
    promptMessages: sequence.prompt_messages,
    messages: sequence.messages.map(messageView),
    stretches: stretchesOf(sequence, decode)
  }))
})

const sizeOf = ({ mask, messages }: Pick<Row, "mask" | "messages">): number =>
  messages.reduce((sum, message) => sum + JSON.stringify(messageView(message)).length, 0) +
  mask.reduce((sum, bit) => sum + (bit === 1 ? 12 : 4), 0)

/** About the characters of its view, without decoding it. */
export const viewSize = (row: Row): number =>
  [row, ...(row.earlier_sequences ?? [])].reduce((sum, sequence) => sum + sizeOf(sequence), 200)
