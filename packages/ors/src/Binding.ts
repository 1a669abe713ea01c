import { type Episode, Json } from "@effect-grpo/core"
import { guardCalls } from "@effect-grpo/core/internal"
import { Context, Layer } from "effect"
import type { Toolset } from "./client/replies.ts"
import type { Session } from "./client/session.ts"

/** Makes a session's tools callable. */
export class Binding extends Context.Service<
  Binding,
  { readonly bind: (session: Session, toolset: Toolset) => Omit<Episode, "prompt"> }
>()("effect-grpo/Binding") {
  /**
   * Names, schemas and arguments pass through unchanged. Calls run in order, none is sent after `finished`, and a tool
   * that was not offered gives an error result.
   */
  static readonly layer = (): Layer.Layer<Binding> =>
    Layer.succeed(Binding, {
      bind: (session, { terminal, tools }) => {
        const { call, callUnlisted } = guardCalls(tools, session.call)
        if (terminal === undefined) return { tools, call }
        const { argument, name } = terminal
        return {
          tools,
          call,
          submit: (reply) =>
            callUnlisted({ name, arguments: Json.object(argument === null ? {} : { [argument]: reply }) })
        }
      }
    })
}
