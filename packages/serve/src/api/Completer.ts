/** What answers the requests that carry one key. */
import type { ToolCall } from "@effect-grpo/core"
import { isWellFormed, type SampledTurn, sha256, type TurnOptions } from "@effect-grpo/core/internal"
import type { Effect } from "effect"
import type { ApiError } from "./ApiError.ts"
import type { ChatRequest } from "./request.ts"

/** A turn, with the calls that the client is shown. */
export interface Choice extends SampledTurn {
  readonly shown: ReadonlyArray<ToolCall & { readonly id: string }>
}

export interface Completion {
  readonly promptTokens: number
  readonly sample: (choice: number, onDelta: TurnOptions["onDelta"]) => Effect.Effect<Choice, ApiError>
}

/** It finds what is wrong with a request before anything is streamed. */
export type Completer = (request: ChatRequest) => Effect.Effect<Completion, ApiError>

/** The calls' ids follow from `name`. A malformed call stays in the text. */
export const toChoice = (turn: SampledTurn, { parallelCalls }: ChatRequest, name: string): Choice => ({
  ...turn,
  shown: turn.calls
    .filter(isWellFormed)
    .slice(0, parallelCalls ? undefined : 1)
    .map((call, at) => ({ ...call, id: `call_${sha256(`${name} ${at}`).slice(0, 24)}` }))
})
