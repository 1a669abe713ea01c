import type { Episode, ToolSpec } from "@effect-grpo/core"
import { Context, Layer } from "effect"
import type { Session } from "./OrsClient.ts"
import { guardCalls } from "@effect-grpo/core/internal"

/** Makes a session's tools callable. */
export class Binding extends Context.Service<
  Binding,
  { readonly bind: (session: Session, tools: ReadonlyArray<ToolSpec>) => Episode["call"] }
>()("effect-grpo/Binding") {
  /** Calls run in order, none is sent after `finished`, and a tool that was not offered gives an error result. */
  static readonly layer = (): Layer.Layer<Binding> =>
    Layer.succeed(Binding, { bind: (session, tools) => guardCalls(tools, session.call) })
}
