/** A `Binding` that answers chosen tools itself. */
import type { Episode, ToolCall, ToolResult } from "@effect-grpo/core"
import { Binding } from "@effect-grpo/ors"
import { Context, Effect, Layer } from "effect"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** Which calls the mock answers. */
export interface Options<E = never> extends Script<Omit<Episode, "prompt">, E> {
  /** The result of a call, which then never reaches the session. Without one, the call is sent as usual. */
  readonly respond?: (call: ToolCall) => Partial<ToolResult> | undefined
}

/** The real Binding's rules still hold: calls run in order, for offered tools, until one finishes the episode. */
export const layer = <E = never>({ respond, ...script }: Options<E> = {}): Layer.Layer<Binding | Calls, E> =>
  scripted("Binding", script, (observe) =>
    Binding.useSync((real) => {
      const bind: Binding["Service"]["bind"] = (session, toolset) => {
        const call: typeof session.call = (call) => {
          const result = respond?.(call)
          return result === undefined
            ? session.call(call)
            : Effect.succeed({ text: "", reward: null, finished: false, isError: false, ...result })
        }
        return observe(real.bind({ ...session, call }, toolset))
      }
      return Context.make(Binding, observe({ bind }))
    })
  ).pipe(Layer.provide(Binding.layer()))
