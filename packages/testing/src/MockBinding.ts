/** A `Binding` that answers chosen tools itself. */
import type { ToolCall, ToolResult } from "@effect-grpo/core"
import { Binding } from "@effect-grpo/ors"
import { Effect, Layer } from "effect"

export interface Options {
  /** The result of a call, which then never reaches the session. Without one, the call is sent as usual. */
  readonly respond?: (call: ToolCall) => Partial<ToolResult> | undefined
}

/** The real Binding's rules still hold: calls run in order, for offered tools, until one finishes the episode. */
export const layer = ({ respond }: Options = {}): Layer.Layer<Binding> =>
  Layer.effect(
    Binding,
    Binding.useSync((real) =>
      Binding.of({
        bind: (session, toolset) => {
          const call: typeof session.call = (call) => {
            const result = respond?.(call)
            return result === undefined
              ? session.call(call)
              : Effect.succeed({ text: "", reward: null, finished: false, isError: false, ...result })
          }
          return real.bind({ ...session, call }, toolset)
        }
      })
    )
  ).pipe(Layer.provide(Binding.layer()))
