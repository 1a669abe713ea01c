/** What a model would be shown, without its weights and without a run folder. */
import {
  Chat,
  type ChatError,
  Environment,
  type EnvironmentError,
  HeldOut,
  InputError,
  type Task,
  type ToolSpec
} from "@effect-grpo/core"
import { messagesOf } from "@effect-grpo/core/internal"
import { Array, Effect, Option, Stream } from "effect"
import * as Grpo from "./grpo/Grpo.ts"
import { chooseTasks, stepsFor } from "./grpo/taskSets.ts"
import type { Row } from "./sft/rows.ts"
import { hasTarget, tokenizeAll } from "./sft/tokenize.ts"

/** A GRPO run as it would begin. */
export interface Overview {
  /** With every default filled in. */
  readonly settings: Readonly<Record<string, unknown>>
  readonly training: ReadonlyArray<Task>
  readonly heldOut: ReadonlyArray<Task>
}

/** An episode's prompt. */
export interface Prompt {
  readonly tools: ReadonlyArray<ToolSpec>
  readonly tokens: ReadonlyArray<number>
  /** With the template's markers. */
  readonly text: string
}

/** Supervised rows in tokens. */
export interface Rows {
  /** Of the rows that have a target. */
  readonly rows: number
  readonly tokens: number
  readonly trainedTokens: number
  readonly longest: number
  /** Where the first such row is, and its text, cut wherever training starts or stops. */
  readonly source: string
  readonly parts: ReadonlyArray<{ readonly text: string; readonly tokens: number; readonly trained: boolean }>
}

const textOf = (chat: Chat["Service"], tokens: ReadonlyArray<number>): string =>
  chat.decode?.(tokens) ?? tokens.join(" ")

/** Checks the settings, and lists the tasks. */
export const overview = Effect.fn("DryRun.overview")(function* (
  settings: Grpo.Settings = {}
): Effect.fn.Return<Overview, EnvironmentError | InputError, Environment> {
  const resolved = yield* Grpo.validate(settings)
  const heldOutTasks = Option.getOrUndefined(yield* Effect.serviceOption(HeldOut))?.tasks
  const sets = yield* chooseTasks({ tasks: (yield* Environment).tasks, heldOutTasks }, resolved)
  return {
    settings: { ...resolved, maxSteps: stepsFor(sets, resolved) },
    training: sets.training,
    heldOut: sets.heldOut
  }
})

/** Opens an episode of the task, and closes it again without a call. */
export const prompt = (
  task: Task,
  system?: string
): Effect.Effect<Prompt, ChatError | EnvironmentError, Chat | Environment> =>
  Effect.gen(function* () {
    const chat = yield* Chat
    const episode = yield* (yield* Environment).open(task)
    const tokens = yield* chat.prompt(messagesOf(episode, system), episode.tools)
    return { tools: episode.tools, tokens, text: textOf(chat, tokens) }
  }).pipe(Effect.scoped)

/** Tokenizes every row, with the errors and warnings that `Sft.run` would give for that. */
export const rows = Effect.fn("DryRun.rows")(function* (
  given: Iterable<Row>
): Effect.fn.Return<Rows, ChatError | InputError, Chat> {
  const chat = yield* Chat
  const all = (yield* tokenizeAll(Stream.fromIterable(given), "rows")).filter(hasTarget)
  if (!Array.isArrayNonEmpty(all)) {
    return yield* new InputError({
      message: "No row has anything to train on.",
      remedy: "Give rows with an assistant message, or with a 1 in their mask."
    })
  }
  const [{ mask, source, tokens }] = all
  const starts = mask.flatMap((bit, at) => (bit === mask[at - 1] ? [] : [at]))
  return {
    rows: all.length,
    tokens: all.reduce((sum, row) => sum + row.tokens.length, 0),
    trainedTokens: all.reduce((sum, row) => sum + row.mask.filter(Boolean).length, 0),
    longest: all.reduce((most, row) => Math.max(most, row.tokens.length), 0),
    source,
    parts: starts.map((start, at) => {
      const own = tokens.slice(start, starts[at + 1])
      return { text: textOf(chat, own), tokens: own.length, trained: mask[start] === 1 }
    })
  }
})
