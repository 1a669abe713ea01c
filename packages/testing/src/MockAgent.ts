/** An `Agent` that follows a script and, like a hosted model, has no tokens. To train, use `MockPolicy` instead. */
import { Agent, type AgentTurn, Json, type Message, type SampleKey } from "@effect-grpo/core"
import { Effect, Layer, Option } from "effect"

/** A plain reply, or one call. */
export type Turn = string | { readonly name: string; readonly arguments?: Readonly<Record<string, unknown>> }

export interface Cue {
  readonly key: SampleKey
  /** How many turns came before this one. */
  readonly turn: number
  /** The prompt, the results of the last turn's calls, or a nudge. */
  readonly messages: ReadonlyArray<Message>
}

export interface Options {
  /** Past the end of a list comes an empty reply. By default, the answer that `MockEnvironment` rewards. */
  readonly turns?: ReadonlyArray<Turn> | ((cue: Cue) => Turn)
}

const toTurn = (turn: Turn): AgentTurn =>
  typeof turn === "string"
    ? { content: turn, calls: [], clipped: false }
    : { content: "", calls: [{ name: turn.name, arguments: Json.object(turn.arguments ?? {}) }], clipped: false }

export const layer = ({
  turns = [{ name: "answer", arguments: { value: "yes" } }]
}: Options = {}): Layer.Layer<Agent> =>
  Layer.succeed(Agent, {
    open: ({ key }) =>
      Effect.sync(() => {
        let turn = 0
        const say = (cue: Cue): Turn => (typeof turns === "function" ? turns(cue) : (turns[cue.turn] ?? ""))
        return {
          next: (messages) => Effect.sync(() => Option.some(toTurn(say({ key, turn: turn++, messages })))),
          transcript: Effect.succeed({ tokens: [], mask: [], logprobs: [] })
        }
      })
  })
