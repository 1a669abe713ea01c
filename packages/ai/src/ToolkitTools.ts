/** An Effect AI `Toolkit` as the tools of a `Definition`. */
import { type Definition, Json, type ToolResult } from "@effect-grpo/core"
import { errorResult, messageOf, toResult } from "@effect-grpo/core/internal"
import { Cause, Context, Effect, Exit, Option, type Schema, Stream } from "effect"
import { AiError, type Tool, type Toolkit } from "effect/ai"
import { resultText } from "./prompt.ts"
import { specOf } from "./tools.ts"

/** A call that succeeded: its arguments as the model wrote them, and its handler's result. */
export type Success<Tools extends Record<string, Tool.Any>> = {
  [Name in keyof Tools]: {
    readonly name: Name
    readonly input: Tool.ParametersEncoded<Tools[Name]>
    readonly result: Tool.Success<Tools[Name]>
  }
}[keyof Tools]

/** What a call earns, and whether it ends the episode. Undefined for neither. */
export type Grade = { readonly reward?: number; readonly finished?: boolean } | undefined

/** What a toolkit lacks to be an environment. */
export interface Options<Tools extends Record<string, Tool.Any>, Task, State> {
  /** If it throws, that is a defect, which the model never reads. */
  readonly grade?:
    | ((call: Success<Tools>, episode: Definition.ToolContext<Task, State>) => Grade | Effect.Effect<Grade>)
    | undefined
}

class Caller extends Context.Service<Caller, Definition.ToolContext<unknown, unknown>>()("effect-grpo/ai/Caller") {}

/** All episodes share a toolkit's handlers. One that keeps state finds the calling episode here; elsewhere it dies. */
export const currentEpisode = <Task, State = undefined>(): Effect.Effect<Definition.ToolContext<Task, State>> =>
  Effect.flatMap(
    Effect.serviceOption(Caller),
    Option.match({
      onSome: (episode) => Effect.succeed(episode as Definition.ToolContext<Task, State>),
      onNone: () => Effect.die(new Error("currentEpisode was used outside a call of an environment's tool."))
    })
  )

const refusal = (error: unknown): ToolResult => errorResult(messageOf(AiError.isAiError(error) ? error.reason : error))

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

  const run = Effect.fnUntraced(function* (
    name: keyof Tools,
    given: Json.JsonObject,
    episode: Definition.ToolContext<Task, State>
  ): Effect.fn.Return<ToolResult> {
    const input = Json.toPlain(given) as Schema.Json
    const handled = yield* Stream.runLast(Stream.unwrap(handle(name, input))).pipe(
      Effect.map(Option.getOrThrow),
      Effect.provideService(Caller, episode),
      Effect.provideContext(services),
      Effect.exit
    )
    if (Exit.isFailure(handled)) return refusal(Cause.squash(handled.cause))
    const { encodedResult, isFailure, modelOutput, result } = handled.value
    if (isFailure) return refusal(AiError.isAiError(result) ? result : encodedResult)
    const graded = grade?.({ name, input, result } as Success<Tools>, episode)
    return toResult({
      ...(Effect.isEffect(graded) ? yield* graded : graded),
      text: resultText(encodedResult, modelOutput)
    })
  })

  return Object.entries(tools).map(([name, tool]) => ({
    spec: specOf(tool),
    run: (input, episode) => run(name, input, episode)
  }))
})
