/** An Effect AI `Toolkit` as the tools of a `Definition`. */
import { type Definition, Json, type ToolResult } from "@effect-grpo/core"
import { errorResult, messageOf, toResult } from "@effect-grpo/core/internal"
import { Cause, Context, Effect, Option, type Schema, Stream } from "effect"
import { AiError, type Tool, type Toolkit } from "effect/ai"
import { resultText } from "./prompt.ts"
import { specOf } from "./tools.ts"

/** A call that succeeded, with its handler's result. */
export type Success<Tools extends Record<string, Tool.Any>> = {
  [Name in keyof Tools]: { readonly name: Name; readonly result: Tool.Success<Tools[Name]> }
}[keyof Tools]

/** What a toolkit lacks to be an environment. */
export interface Options<Tools extends Record<string, Tool.Any>, Task, State> {
  /** Pays for a call, or ends the episode. Without it, or for undefined, a call does neither. */
  readonly grade?:
    | ((
        call: Success<Tools>,
        episode: Definition.ToolContext<Task, State>
      ) => { readonly reward?: number; readonly finished?: boolean } | undefined)
    | undefined
}

/** All episodes share a toolkit's handlers. One that keeps state finds the calling episode's here. */
export const CurrentEpisode: Context.Reference<Definition.ToolContext<unknown, unknown> | undefined> =
  Context.Reference<Definition.ToolContext<unknown, unknown> | undefined>("effect-grpo/ai/CurrentEpisode", {
    defaultValue: () => undefined
  })

const problemOf = (error: unknown): string => messageOf(AiError.isAiError(error) ? error.reason : error)

/** The model reads a result as text, or else as JSON. Bad arguments and a handler that fails go back to it too. */
export const make = Effect.fnUntraced(function* <
  Tools extends Record<string, Tool.Any>,
  Task = unknown,
  State = unknown
>(
  toolkit: Toolkit.Toolkit<Tools>,
  { grade }: Options<Tools, Task, State> = {}
): Effect.fn.Return<
  ReadonlyArray<Definition.Tool<Task, State>>,
  never,
  Tool.HandlersFor<Tools> | Tool.HandlerServices<Tools[keyof Tools]>
> {
  const { handle, tools } = yield* toolkit
  const services = yield* Effect.context<Tool.HandlerServices<Tools[keyof Tools]>>()

  const run = (
    name: keyof Tools,
    input: Json.JsonObject,
    episode: Definition.ToolContext<Task, State>
  ): Effect.Effect<ToolResult> =>
    Stream.unwrap(handle(name, Json.toPlain(input) as Schema.Json)).pipe(
      Stream.runLast,
      Effect.map((last) => {
        const { encodedResult, isFailure, modelOutput, result } = Option.getOrThrow(last)
        if (isFailure) return errorResult(AiError.isAiError(result) ? problemOf(result) : resultText(encodedResult))
        return toResult({
          ...grade?.({ name, result } as Success<Tools>, episode),
          text: resultText(encodedResult, modelOutput)
        })
      }),
      Effect.catchCause((cause) => Effect.succeed(errorResult(problemOf(Cause.squash(cause))))),
      Effect.provideService(CurrentEpisode, episode),
      Effect.provideContext(services)
    )

  return Object.entries(tools).map(([name, tool]) => ({
    spec: specOf(tool),
    run: (input, episode) => run(name, input, episode)
  }))
})
