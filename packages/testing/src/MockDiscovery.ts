/** A `Discovery` of given tasks and tools, which asks no server. */
import { EnvironmentError, Json, type ToolSpec } from "@effect-grpo/core"
import { Discovery } from "@effect-grpo/ors"
import { Effect, Layer } from "effect"

export interface Options {
  readonly envName?: string
  readonly split?: string
  /** The tasks' own fields. Default: one task without any. */
  readonly tasks?: ReadonlyArray<Readonly<Record<string, unknown>>>
  readonly sharedTools?: ReadonlyArray<ToolSpec>
  /** Offered in every session, after the shared tools. */
  readonly taskTools?: ReadonlyArray<ToolSpec>
}

export const layer = (options: Options = {}): Layer.Layer<Discovery> => {
  const { envName = "mock", sharedTools = [], split = "train", taskTools = [] } = options
  const tasks = (options.tasks ?? [{}]).map((spec, index) => ({ index, spec: Json.object(spec) }))
  const tools = [...sharedTools, ...taskTools]
  const missing = (index: number): EnvironmentError =>
    new EnvironmentError({
      reason: "NotFound",
      message: `There is no task ${index}.`,
      remedy: "Give the mock more tasks."
    })
  return Layer.succeed(Discovery, {
    envName,
    split,
    description: { envName, split },
    tasks: Effect.succeed(tasks),
    task: (index) => Effect.mapError(Effect.fromNullishOr(tasks[index]), () => missing(index)),
    sharedTools: Effect.succeed(sharedTools),
    sessionTools: () => Effect.succeed({ tools }),
    fixedTools: Effect.undefined,
    report: Effect.succeed({ tools, failures: [], conflicts: [] }),
    tools: Effect.succeed(tools)
  })
}
