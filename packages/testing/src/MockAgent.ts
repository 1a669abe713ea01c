/** An `Agent` that follows a script and, like a hosted model, has no tokens. To train, use `MockPolicy` instead. */
import { Agent, type AgentTurn, type Conversation, Json, type Message, type SampleKey } from "@effect-grpo/core"
import { Context, Effect, type Layer, Option } from "effect"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** A plain reply, or one call. */
export type Turn = string | { readonly name: string; readonly arguments?: Readonly<Record<string, unknown>> }

/** Where an episode stands when a turn is wanted. */
export interface Cue {
  readonly key: SampleKey
  /** How many turns came before this one. */
  readonly turn: number
  /** The prompt, the results of the last turn's calls, or a nudge. */
  readonly messages: ReadonlyArray<Message>
}

/** What the agent says. */
export interface Options<E = never> extends Script<Agent["Service"] & Conversation, E> {
  /** Past the end of a list comes an empty reply. By default, the answer that `MockEnvironment` rewards. */
  readonly turns?: ReadonlyArray<Turn> | ((cue: Cue) => Turn)
}

const toTurn = (turn: Turn): AgentTurn =>
  typeof turn === "string"
    ? { content: turn, calls: [], clipped: false }
    : { content: "", calls: [{ name: turn.name, arguments: Json.object(turn.arguments ?? {}) }], clipped: false }

/** It records `Agent.open`, `Agent.next` and `Agent.transcript`. */
export const layer = <E = never>({
  turns = [{ name: "answer", arguments: { value: "yes" } }],
  ...script
}: Options<E> = {}): Layer.Layer<Agent | Calls, E> =>
  scripted("Agent", script, (observe) => {
    const say = (cue: Cue): Turn => (typeof turns === "function" ? turns(cue) : (turns[cue.turn] ?? ""))
    const conversationOf = (key: SampleKey): Conversation => {
      let turn = 0
      return observe<Conversation>({
        next: (messages) => Effect.sync(() => Option.some(toTurn(say({ key, turn: turn++, messages })))),
        transcript: Effect.succeed({ tokens: [], mask: [], logprobs: [] })
      })
    }
    return Context.make(
      Agent,
      observe<Agent["Service"]>({ model: "mock", open: ({ key }) => Effect.sync(() => conversationOf(key)) })
    )
  })
